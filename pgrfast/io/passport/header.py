"""Finding the header of a passport or trait table, and the columns under certain headings."""

import re
from collections.abc import Sequence

from pgrfast.io.headings import GENUS, GROUP, ID, TAXON, TRAIT, plain

LABEL = ("label", "labels", *TAXON, *GROUP, "taxa", *TRAIT)
TRAIT_LABEL = (*TRAIT, "label", "labels", "class")

_TAXON_WORD = re.compile(
    r"(?<![a-z])(species|taxon|(scientific|botanical|latin)[\W_]*name)(?![a-z])", re.I
)
_BESIDE_TAXON = re.compile(r"(?<![a-z])(author\w*|id|key|rank|no|number|remarks?)(?![a-z])", re.I)
_ID_PARTS = (
    ("accessionprefix", "accessionnumberpart1", "acp"),
    ("accessionnumber", "accessionnumberpart2", "acno"),
    ("accessionsuffix", "accessionnumberpart3", "acs"),
)


def find(header: Sequence[str], names: Sequence[str]) -> list[int]:
    """Return the columns headed by the first of the names that the header holds."""
    headings = [plain(heading) for heading in header]
    best = next((name for name in names if name in headings), None)
    return [column for column, heading in enumerate(headings) if heading == best]


def find_taxon(header: Sequence[str]) -> list[int]:
    """Return the columns whose heading mentions a taxon, as "Species (passport)" does."""
    return [
        at
        for at, heading in enumerate(header)
        if _TAXON_WORD.search(heading) and not _BESIDE_TAXON.search(heading)
    ]


def id_parts(header: Sequence[str]) -> list[int]:
    """Return the columns of prefix, number and any suffix, in which GRIN-Global keeps one ID."""
    prefix, number, suffix = (find(header, names)[:1] for names in _ID_PARTS)
    return prefix + number + suffix if prefix and number else []


def id_rank(heading: str) -> int:
    """Rank a heading as that of the IDs; lower is likelier, and above ``len(ID)`` is no sign."""
    name = plain(heading)
    if name in ID:
        return ID.index(name)
    return len(ID) if re.search(r"(?:ID|[\W_][Ii]d)$", heading.strip()) else len(ID) + 1


def header_score(row: Sequence[str], asked: Sequence[str]) -> int:
    """Count the signs that a row is a header; the headings that the user named weigh most."""
    names = {plain(cell) for cell in row} - {""}
    if len(row) < 2 or len(names) < min(2, len(row) - 1):
        return 0
    known = sum(not names.isdisjoint(kind) for kind in (ID, LABEL, GENUS))
    if known < 2 and len(names) < 2 and row[0].strip():
        return 0  # a one-word title, padded by a spreadsheet
    return known + 4 * sum(plain(name) in names for name in asked if not name.isdigit())
