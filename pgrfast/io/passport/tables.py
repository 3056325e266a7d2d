"""Finding the table among a passport file's rows: its titles, its header and its columns."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from pathlib import Path

from pgrfast.errors import InputError, file_error
from pgrfast.io.headings import plain
from pgrfast.io.passport.header import header_score, id_parts
from pgrfast.io.passport.rows import (
    HEAD_ROWS,
    MOST_TITLE_ROWS,
    Rows,
    read_text,
    sheet_rows,
    text_rows,
)
from pgrfast.io.spreadsheets import is_workbook, read_sheets

_MOST_COLUMNS = 16_384  # as in Excel


class Table:
    """One table of a file. Only the columns asked for are kept, since passports are wide."""

    def __init__(
        self, path: Path, sheet: str | None, rows: Callable[[], Rows], asked: Sequence[str]
    ) -> None:
        self.path = path
        self.sheet = sheet
        self._rows = rows
        self._columns: dict[int, list[str]] = {}
        self.lines: list[int] = []
        self.short_lines: set[int] = set()  # with fewer cells than the header

        head = []
        for line, row in islice(_filled(rows()), HEAD_ROWS):
            if len(row) > _MOST_COLUMNS:
                cause = f"{len(row):,} columns are more than the limit of {_MOST_COLUMNS:,}"
                raise self.error(cause, "Give a table of just the IDs and labels.", line)
            head.append((line, row))
        start, self.has_header = _find_start([row for _, row in head], asked)
        cells = [row for _, row in head[start:]]
        self._written_header = cells[0] if self.has_header else None
        header, n_header_rows = _join_header(cells) if self.has_header else (None, 0)
        lines = [line for line, _ in head[start:]]
        self._first_line = lines[n_header_rows] if len(lines) > n_header_rows else sys.maxsize
        self.head = cells[n_header_rows:]
        self.header = _fit_header(header, self.head)
        self._width = len(self.header)
        self._id_parts = id_parts(self.header)
        if self._id_parts:
            self.header.append("accession prefix + number")
            self.head = list(map(self._completed, self.head))

    def describe(self, column: int) -> str:
        """Name a column for a message."""
        return repr(self.header[column]) if self.header[column] else f"number {column + 1}"

    def column_named(self, name: str, option: str) -> int:
        """Find a column by its heading, or else by its number counted from 1."""
        for same in (str.strip, plain):
            found = [at for at, heading in enumerate(self.header) if same(heading) == same(name)]
            if len(found) == 1:
                return found[0]
            if found:
                numbers = " or ".join(str(at + 1) for at in found)
                raise self.error(f"several columns are {name!r}", f"Give {option} {numbers}.")
        if name.isdecimal() and 1 <= int(name) <= len(self.header):
            return int(name) - 1
        raise self.error(f"there is no column {name!r}", self.choices(option))

    def choices(self, option: str, columns: Sequence[int] | None = None) -> str:
        """Tell the user how to pick a column, among all or among some."""
        if not self.has_header:
            return f"It has no header, so give {option} a number from 1 to {len(self.header)}."
        headings = self.header if columns is None else [self.header[at] for at in columns]
        names = [repr(heading) for heading in headings if heading]
        return f"Give {option} one of: {', '.join(names[:60])}{' ...' * (len(names) > 60)}"

    def error(self, cause: str, remedy: str, line: int | None = None) -> InputError:
        """Make an error that names this file and sheet."""
        place = f"in sheet {self.sheet!r}, " if self.sheet else ""
        return file_error(self.path, f"{place}{cause}. {remedy}", line)

    def filled_in_head(self, column: int) -> list[str]:
        """Return the cells of a column's first rows that hold anything."""
        return [cell for row in self.head if column < len(row) and (cell := row[column].strip())]

    def columns(self, wanted: Collection[int]) -> list[list[str]]:
        """Return whole columns, with one pass over the file for those not yet read."""
        new: dict[int, list[str]] = {at: [] for at in wanted if at not in self._columns}
        if new:
            self.lines = []
            appends = [(at, cells.append) for at, cells in new.items()]
            for line, row in self._body():
                self.lines.append(line)
                for at, append in appends:
                    append(row[at].strip())
            self._columns |= new
        return [self._columns[at] for at in wanted]

    def _completed(self, row: list[str]) -> list[str]:
        """Give a row the table's width, and the ID whose parts it holds."""
        row = row[: self._width] + [""] * (self._width - len(row))
        return [*row, " ".join(row[at] for at in self._id_parts)] if self._id_parts else row

    def _body(self) -> Rows:
        width = self._width
        for line, row in self._rows():
            # Files that were pasted together repeat their header.
            if line < self._first_line or row == self._written_header:
                continue
            if len(row) == width and not self._id_parts:
                yield line, row
            elif not "".join(row[width:]).strip():
                if len(row) < width and any(row):
                    self.short_lines.add(line)
                yield line, self._completed(row)
            elif not row[0].startswith("#"):
                raise self.error(
                    f"this row has {len(row)} cells, but the table has {width} columns",
                    "Put quotes around any cell that holds the separator.",
                    line,
                )


def open_tables(path: Path, asked: Sequence[str] = (), sheet: str | None = None) -> list[Table]:
    """Return the table of a text file, or one for each sheet of a workbook.

    ``asked`` holds the headings that the user named, which help to find the header.
    """
    if is_workbook(path):
        sheets = read_sheets(path, sheet, "--sheet", fill_merged=True)
        tables = [Table(path, name, sheet_rows(rows, asked, path), asked) for name, rows in sheets]
    else:
        tables = [Table(path, None, text_rows(read_text(path), asked, path), asked)]
    tables = [table for table in tables if table.head]
    if not tables:
        raise file_error(path, "it has no rows of data. Give a table of IDs and their labels.")
    return tables


def _filled(rows: Rows) -> Rows:
    return ((line, row) for line, row in rows if "".join(row).strip())


def _find_start(rows: list[list[str]], asked: Sequence[str]) -> tuple[int, bool]:
    """Return where the table starts below any titles, and whether that row is a header."""
    if not rows:
        return 0, False
    filled = [sum(1 for cell in row if cell.strip()) for row in rows]
    usual = sorted(filled)[len(filled) // 2]
    starts = [at for at in range(min(len(rows), MOST_TITLE_ROWS)) if 2 * filled[at] >= usual]
    # "Species: tomato" above the header is narrower than it, or less like a header.
    named = max(starts, key=lambda at: (header_score(rows[at], asked), filled[at]), default=0)
    if header_score(rows[named], asked) and not _recurs(rows[named], rows[named + 1 :]):
        return named, True
    starts = [at for at in starts if filled[at] > 1 and not _is_comment(rows[at : at + 2])]
    first = starts[0] if starts else 0
    return first, _stands_out(rows[first], rows[first + 1 :])


def _join_header(rows: list[list[str]]) -> tuple[list[str], int]:
    """Return the headings and their rows: two if "Taxonomy" stands above "Genus" and "Species"."""
    upper, lower = rows[0], rows[1] if rows[1:] else []
    if header_score(lower, ()) < 2 or len(lower) != len(upper) or _recurs(lower, rows[2:]):
        return upper, 1
    return [below.strip() or above for above, below in zip(upper, lower, strict=True)], 2


def _is_comment(row_and_next: list[list[str]]) -> bool:
    return row_and_next[0][0].startswith("#") and len(row_and_next[0]) != len(row_and_next[-1])


def _recurs(row: list[str], below: list[list[str]]) -> bool:
    """Tell whether a supposed heading is also a value in its column, like the label "Line"."""
    return any(
        cell == above and header_score(["", cell], ())
        for other in below
        if other != row and header_score(other, ()) < 2
        for above, cell in zip(row, other, strict=False)
    )


def _stands_out(row: list[str], below: list[list[str]]) -> bool:
    """Tell a header of unknown words from data: no digit over a column of codes or numbers.

    In doubt it is data, which costs one unmatched ID, whereas the other mistake loses a label.
    """
    if all(re.fullmatch(r"(?:V|X|Column ?)\d+|", cell) for cell in row):
        return True
    headings = 0
    for at, cell in enumerate(row):
        column = [other[at] for other in below if at < len(other) and other[at].strip()]
        if cell.strip() and cell in column and row not in below:
            return False
        if plain(cell) not in ("", "na") and column:
            coded = sum(bool(re.search(r"\d", value)) for value in column)
            headings += coded == len(column) and not re.search(r"\d", cell)
    return headings > 0


def _fit_header(written: list[str] | None, body: list[list[str]]) -> list[str]:
    widths = [len(row) for row in body]
    if written is None:
        return [""] * max(Counter(widths).most_common(1), default=(0, 0))[0]
    header = [heading.strip() for heading in written]
    # R writes row names under no heading at all.
    if set(widths) == {len(header) + 1} and any(row[-1].strip() for row in body):
        return ["", *header]
    return header
