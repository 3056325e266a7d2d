"""Plain tables that give each allele of a call its own column, as microsatellite tables do."""

import re
from collections.abc import Sequence
from pathlib import Path

from pgrfast.errors import file_error
from pgrfast.io.options import ReadOptions
from pgrfast.io.text.calls import shape, tidy
from pgrfast.io.text.headings import fold
from pgrfast.io.text.layout import Layout

_COPY_SUFFIX = re.compile(r"[\W_]*(allele[\W_]*)?[0-9a-f]$", re.IGNORECASE)
_TELLING_GROUPS = 3  # fewer groups of similar names, such as A1 A2 B1 B2, may be chance


def columns_per_call(
    path: Path, layout: Layout, options: ReadOptions, known: frozenset[str]
) -> int:
    """1, unless the header, the cells and the options together show otherwise."""
    names = layout.header[layout.lead : layout.stop]
    cells = {tidy(cell) for cell in layout.some_calls if shape(cell)}
    size = group_size(names)
    if any(shape(cell) in ("numbers", "letters", "split letters") for cell in cells):
        return 1
    if "size" in layout.shapes or options.coding == "alleles":
        if any(len(cell) > 4 and cell.isdigit() for cell in cells) or options.ploidy == 1:
            return 1  # 120124 is a whole call
        size = size if size > 1 else options.ploidy or 1
    elif size == 1 or options.coding:
        return 1
    elif names[1] in ("", names[0]):
        return size if len(names) > size else 1
    elif len(names) < _TELLING_GROUPS * size or fold(names[1]) in known:
        return 1
    elif "letter" in layout.shapes:
        return size if cells <= set("ACGT0") and options.ploidy in (None, size) else 1
    elif cells <= {"0", "1"}:
        return 1
    else:
        raise file_error(
            path,
            f"the columns {names[0]!r} and {names[1]!r} may be the alleles of one call, or two "
            "dosages. Say which with --coding alleles or --coding dosage.",
        )
    if len(names) % size:
        problem = f"{len(names):,} columns of alleles do not divide into calls of {size}."
        raise file_error(path, f"{problem} Check --ploidy and --first-call-column.")
    return size


def group_size(names: Sequence[str]) -> int:
    """Count the columns per name in a header such as `L1,,L2,` or `L1a,L1b,L2a,L2b`."""
    return next((n for n in (2, 3, 4, 6, 8) if len(names) % n == 0 and _are_grouped(names, n)), 1)


def group_names(names: list[str], size: int) -> list[str]:
    """The name of each `size` columns."""
    if size == 1:
        return names
    return [_common_name(names[k : k + size]) or names[k] for k in range(0, len(names), size)]


def _are_grouped(names: Sequence[str], size: int) -> bool:
    stems = set()
    for start in range(0, len(names), size):
        stem = _common_name(names[start : start + size])
        if stem is None or stem in stems:
            return False
        stems.add(stem)
    # L1 L2 L3 L4 are four loci and not the four alleles of L.
    return len(stems) > 1 or size == 2


def _common_name(names: Sequence[str]) -> str | None:
    first, *rest = names
    if all(name in ("", first) or _COPY_SUFFIX.sub("", name) == first for name in rest):
        return first or None
    stem = _COPY_SUFFIX.sub("", first)
    return stem if stem and all(_COPY_SUFFIX.sub("", name) == stem for name in rest) else None
