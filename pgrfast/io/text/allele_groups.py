"""Plain tables that give each allele of a call its own column or row, as for microsatellites."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pgrfast.errors import file_error
from pgrfast.io.options import ReadOptions
from pgrfast.io.spelling import fold
from pgrfast.io.text.calls import shape, tidy
from pgrfast.io.text.chunks import Chunk, join_rows, whole_groups
from pgrfast.io.text.document import Document
from pgrfast.io.text.layout import Layout

_COPY_SUFFIX = re.compile(r"[\W_]*(allele[\W_]*)?[0-9a-f]$", re.IGNORECASE)
_SIZES = (2, 3, 4, 6, 8)
_TELLING_GROUPS = 3  # fewer groups of similar names, such as A1 A2 B1 B2, may be chance


def cells_per_call(
    path: Path, layout: Layout, options: ReadOptions, known: frozenset[str]
) -> tuple[int, int]:
    """The rows and the columns that the alleles of one call take."""
    cells = {tidy(cell) for cell in layout.some_calls if shape(cell)}
    if any(shape(cell) in ("numbers", "letters", "split letters") for cell in cells):
        return 1, 1
    if options.ploidy == 1 or any(len(cell) > 4 and cell.isdigit() for cell in cells):
        return 1, 1  # 120124 is a whole call
    size = group_size(layout.header[layout.lead : layout.stop])
    if size == 1 and (depth := _rows_per_call(layout, cells, options)) > 1:
        return depth, 1
    return 1, _columns_per_call(path, layout, cells, size, options, known)


def _columns_per_call(
    path: Path,
    layout: Layout,
    cells: set[str],
    size: int,
    options: ReadOptions,
    known: frozenset[str],
) -> int:
    """1, unless the header, whose names come in groups of `size`, and the cells show otherwise."""
    names = layout.header[layout.lead : layout.stop]
    if "size" in layout.shapes or options.coding == "alleles":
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


def _rows_per_call(layout: Layout, cells: set[str], options: ReadOptions) -> int:
    """1, unless the names of the rows come in groups, as those of a header may."""
    names = layout.some_names
    if "letter" in layout.shapes:
        # Letters are whole calls of inbred lines too, so L1a and L1b may be two markers.
        may_be_alleles = cells <= set("ACGT0") and names[1:2] in ([""], names[:1])
    else:
        may_be_alleles = "size" in layout.shapes or options.coding == "alleles"
    for size in _SIZES if may_be_alleles else ():
        if len(names) >= 2 * size and _are_grouped(names[: len(names) // size * size], size):
            return size
    return 1


def join_allele_rows(
    document: Document, chunks: Iterable[Chunk], size: int, name_column: int | None
) -> Iterator[Chunk]:
    """Make one row of every `size`, which must have one name."""
    for chunk in whole_groups(document, chunks, size):
        joined = join_rows(chunk, size)
        if name_column is not None:
            names = chunk.text[name_column]
            for first in range(0, len(names), size):
                if (name := _common_name(names[first : first + size])) is None:
                    problem = f"{names[first]!r} should have {size} rows, one for each allele."
                    remedy = "Add the missing one, or use --ploidy."
                    raise file_error(
                        document.path, f"{problem} {remedy}", int(chunk.lines[first + 1])
                    )
                joined.text[name_column][first // size] = name
        yield joined


def group_size(names: Sequence[str]) -> int:
    """Count the columns per name in a header such as `L1,,L2,` or `L1a,L1b,L2a,L2b`."""
    return next((n for n in _SIZES if len(names) % n == 0 and _are_grouped(names, n)), 1)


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
