"""Tell whether a plain table's samples are its rows or its columns. Its shape is no evidence."""

import re
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from pgrfast.errors import file_error, some_of
from pgrfast.io.headings import ABOUT_MARKERS, ABOUT_SAMPLES, role
from pgrfast.io.options import ReadOptions
from pgrfast.io.spelling import fold_each
from pgrfast.io.text.layout import Layout

_PROBE = 2000
_MARKER_NAME = re.compile(r"(snp|rs|mk|marker|m|loc|locus|chr|ax-|s\d+_|band)[\W_]*\d", re.I)
_SAMPLE_NAME = re.compile(r"(sample|acc|accession|ind|line|plant|pi)[\W_]*\d", re.I)


def known_ids(options: ReadOptions) -> frozenset[str]:
    """The label table's IDs, folded."""
    given = () if options.known_samples is None else options.known_samples
    return frozenset(filter(None, fold_each(given)))


def known_share(names: Sequence[str], known: frozenset[str]) -> float:
    """The share of some names that are known samples."""
    return len(_known_among(names, known)) / len(names) if known else 0.0


def samples_are_rows(
    path: Path,
    layout: Layout,
    text: dict[int, list[str]],
    column_names: Sequence[str],
    known: frozenset[str],
) -> bool:
    """Judge by known samples, then by the headings of the text columns, which `text` holds."""
    roles = {role(layout.header[column]) for column in text}
    if roles >= {"chrom", "pos"}:
        return False
    row_names = next(iter(text.values()), [])
    if known:
        in_rows = max(
            (_known_among(names, known) for names in text.values()), key=_weight, default=[]
        )
        in_columns = _known_among(column_names, known)
        verdict = _by_matches(in_rows, len(row_names), in_columns, len(column_names))
        if verdict is not None:
            return verdict

    roles_above = {role(row.name) for row in layout.annotations}
    for_rows = bool(roles & ABOUT_SAMPLES or roles_above & ABOUT_MARKERS)
    for_columns = bool(roles & ABOUT_MARKERS or roles_above & ABOUT_SAMPLES)
    if for_rows != for_columns and ("marker" if for_rows else "sample") not in roles:
        return for_rows

    # A lone corner cell stays put when a spreadsheet transposes a table, so names must agree.
    rows_are_markers = _mostly(_MARKER_NAME, row_names) or _mostly(_SAMPLE_NAME, column_names)
    rows_are_samples = _mostly(_SAMPLE_NAME, row_names) or _mostly(_MARKER_NAME, column_names)
    if layout.header[0] == "<Marker>":  # TASSEL puts this before the markers' names
        return True
    if "marker" in roles and not (rows_are_samples or for_rows):
        return False
    if "sample" in roles and rows_are_samples and not rows_are_markers:
        return True
    hint = "The label table's IDs do not settle it. " if known else ""
    raise file_error(
        path,
        f"the samples could be the rows ({some_of(row_names, 3)}) or the columns "
        f"({some_of(column_names, 3)}). {hint}Say which with --samples-in rows or "
        "--samples-in columns (samples_in= in Python).",
    )


def _mostly(pattern: re.Pattern[str], names: Sequence[str]) -> bool:
    return 2 * sum(bool(pattern.match(name)) for name in names[:_PROBE]) > len(names[:_PROBE])


def _known_among(names: Sequence[str], known: frozenset[str]) -> list[str]:
    distinct = list(set(names))
    return list(compress(distinct, map(known.__contains__, fold_each(distinct))))


def _weight(matches: Sequence[str]) -> tuple[int, int]:
    """Numbers match by chance, so words count first."""
    return sum(not name.isdecimal() for name in matches), len(matches)


def _by_matches(
    in_rows: Sequence[str], n_rows: int, in_columns: Sequence[str], n_columns: int
) -> bool | None:
    """Whether known samples are clearly in the rows or the columns; None if they are not."""
    row_words, column_words = _weight(in_rows)[0], _weight(in_columns)[0]
    if max(row_words, column_words) > 3 * min(row_words, column_words):
        return row_words > column_words
    low, high = sorted([len(in_rows) / max(1, n_rows), len(in_columns) / n_columns])
    if (high > 0.9 and low < 0.5) or (high > 0.2 and low == 0):
        return high == len(in_rows) / max(1, n_rows)
    return None
