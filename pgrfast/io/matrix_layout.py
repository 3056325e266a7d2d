"""Tell a table of distances from a table of genotypes by its first lines.

In a matrix the rows bear the names of the columns or, without names, its corner is symmetric.
"""

import csv
import re
from collections.abc import Sequence
from typing import NamedTuple

from pgrfast.io.spelling import fold

SEPARATORS = "\t,; "

_ZERO = re.compile(r"-?0([.,]0*)?(e[+-]?\d+)?|nan?", re.IGNORECASE)  # NaN if it has no calls
_DOSAGE = re.compile(r"([012]|-[19])(\.0)?|nan?|", re.IGNORECASE)
_NUMBER = re.compile(r"[-+.,\de]*\d", re.IGNORECASE)


class Layout(NamedTuple):
    first_row: int  # among the lines given
    separator: str
    size: int
    names: list[str] | None  # of the columns
    named_rows: bool


def is_phylip(lines: Sequence[str]) -> bool:
    """A count of samples, then a name with a 0 or, in a lower triangle, with nothing."""
    if len(lines) < 2 or not re.fullmatch(r"\s*\d{1,7}\s*", lines[0]):
        return False
    _, *rest = lines[1].split()
    return not rest or any(map(_ZERO.fullmatch, rest))


def find_layout(lines: Sequence[str]) -> Layout | None:
    """Where the matrix starts, under any title, or None if there is none."""
    for separator in SEPARATORS:
        firsts = [first_cell(line, separator)[0] for line in lines]
        try:
            for at in range(len(lines) - 1):
                if found := _bare(lines, at, separator) or _named(lines, firsts, at, separator):
                    return found
        except csv.Error:
            continue
    return None


def first_cell(text: str, separator: str) -> tuple[str, str]:
    """A row's name, and the text after it."""
    cell = re.match(rf' *("(?:[^"]|"")*"|[^{separator}]*){separator}?', text)
    assert cell
    name = cell[1].strip()
    return name[1:-1].replace('""', '"').strip() if name[:1] == '"' else name, text[cell.end() :]


def split_cells(text: str, separator: str) -> list[str]:
    """A row's cells, trimmed, without the empty ones at its end."""
    cells = next(csv.reader([text.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def _bare(lines: Sequence[str], at: int, separator: str) -> Layout | None:
    """Rows of numbers alone, as NumPy and PLINK write them, perhaps under a line of names."""
    corner = [split_cells(line[:200], separator)[:3] for line in lines[at : at + 3]]
    if list(map(len, corner)) != [3, 3, 3] or corner != list(map(list, zip(*corner, strict=True))):
        return None
    cells = split_cells(lines[at], separator)
    if not all(_ZERO.fullmatch(corner[k][k]) for k in range(3)) or _is_dosage(cells):
        return None
    above = split_cells(lines[at - 1], separator) if at else []
    return Layout(at, separator, len(cells), above if len(above) == len(cells) else None, False)


def _named(lines: Sequence[str], firsts: Sequence[str], at: int, separator: str) -> Layout | None:
    """Line `at` as a header that holds the names of most rows under it."""
    if separator not in lines[at]:
        return None
    text, below = fold(lines[at]).replace('"', ""), range(at + 1, len(lines))
    if 2 * sum(fold(firsts[row]).replace('"', "") in text for row in below) <= len(below):
        return None  # without splitting a header of many markers
    names = split_cells(lines[at], separator)
    known = set(map(fold, names)) - {""}
    rows = [row for row in below if fold(firsts[row]) in known]
    distinct = {fold(firsts[row]) for row in rows}
    if len(distinct) < 2 or 2 * len(distinct) <= len(below) or 2 * len(known) <= len(names):
        return None
    name, *cells = split_cells(lines[rows[0]], separator)
    if len(names) != len(cells):  # R writes no heading above the row names
        names = names[1:]
    if 2 * sum(bool(_NUMBER.fullmatch(cell) or _ZERO.fullmatch(cell)) for cell in cells) < len(
        cells
    ):
        return None
    if _NUMBER.fullmatch(name):  # numbered samples and numbered markers match by chance
        own = dict(zip(names, cells, strict=False)).get(name, "")
        if not _ZERO.fullmatch(own) or _is_dosage(cells):
            return None
    return Layout(at + 1, separator, len(names), names, True)


def _is_dosage(cells: Sequence[str]) -> bool:
    return all(map(_DOSAGE.fullmatch, set(cells)))
