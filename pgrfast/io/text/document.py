"""A text file or a worksheet as lines that end in a line feed, with its first rows at hand."""

import csv
import io
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, NamedTuple

from pgrfast.errors import file_error, some_of
from pgrfast.io import decoding, spreadsheets, streams
from pgrfast.io.text.calls import shape

BLANKS = " "  # as a separator, any run of spaces and tabs

_SEPARATORS = ("\t", ";", ",", BLANKS, "|")  # a later one may occur inside an earlier one's cells
_SAMPLE_BYTES = 1 << 19
_SAMPLE_LINES = 300
_LONG_LINES = 6  # sampled whatever their size, which shows a header and some rows below it
_COMMENTS = (b"#%", b"##")  # Axiom and TASSEL write one or more for each sample


class Row(NamedTuple):
    line: int  # from 1
    cells: list[str]

    @property
    def name(self) -> str:
        return next(filter(None, self.cells))


def filled(cells: Sequence[str]) -> Sequence[str]:
    """The cells up to the last that holds anything."""
    end = len(cells)
    while end and not cells[end - 1]:
        end -= 1
    return cells[:end]


class Document:
    """Hides compression, UTF-16, the line ends of old Macs, and the workbook around a sheet."""

    def __init__(self, path: Path, sheet: str | None = None) -> None:
        self.path, self.decode = path, decoding.Decoder(path)
        is_workbook = spreadsheets.is_workbook(path)
        self._sheet_text = _as_text(_choose_sheet(path, sheet)) if is_workbook else None

    def has_suffix(self, *suffixes: str) -> bool:
        """Whether the name has one of these, perhaps before that of its compression."""
        return any(suffix.lower() in suffixes for suffix in self.path.suffixes)

    def open(self, first_line: int = 1) -> BinaryIO:
        """The content from a line on. The caller closes it."""
        text = self._sheet_text
        stream = decoding.open_lines(self.path) if text is None else io.BytesIO(text)
        for _ in range(first_line - 1):
            streams.read_line(stream)
        return stream

    def numbered_lines(self) -> Iterator[tuple[int, bytes]]:
        """Every line that is not blank, trimmed."""
        with self.open() as stream:
            for number, line in enumerate(iter(lambda: streams.read_line(stream), b""), 1):
                if trimmed := line.strip():
                    yield number, trimmed

    def decode_each(self, names: Sequence[bytes]) -> list[str]:
        return self.decode(b"\n".join(names)).split("\n")

    @cached_property
    def lines(self) -> list[str]:
        """The first lines, with long-winded comments left blank."""
        lines: list[bytes] = []
        sizes: list[int] = []
        with self.open() as stream:
            while _wants_more(sizes) and (line := streams.read_line(stream)):
                is_comment = line.startswith(_COMMENTS) and not sizes
                lines.append(b"\n" if is_comment else line)
                sizes += [] if is_comment else [len(line)]
        return [line.strip("\r") for line in self.decode(b"".join(lines)).split("\n")]

    @cached_property
    def separator(self) -> str:
        """The first separator that cuts the ends of lines into about as many calls as any does."""
        ends = [line[-600:].replace('"', "") for line in self.lines[-20:]]
        scores = [
            sum(
                shape(cell) is not None for end in ends for cell in end.split(separator)[1:] if cell
            )
            for separator in _SEPARATORS
        ]
        if not any(scores):  # no calls, but the message should be about a table
            scores = [sum(end.count(separator) for end in ends) for separator in _SEPARATORS]
        return next(s for s, n in zip(_SEPARATORS, scores, strict=True) if 4 * n >= max(scores))

    @cached_property
    def rows(self) -> list[Row]:
        """The first rows that hold anything, their cells trimmed."""
        return self._split(self.separator)

    @cached_property
    def words(self) -> list[Row]:
        """The same rows, split at blanks; none if commas or the like separate the cells."""
        if self.separator == "\t" and any(" " in line for line in self.lines):
            return self._split(BLANKS)
        return self.rows if self.separator in ("\t", BLANKS) else []

    def _split(self, separator: str) -> list[Row]:
        lines = self.lines
        if separator == BLANKS:
            lines = [line.replace("\t", " ").strip() for line in lines]
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows, line = [], 1
        try:
            for cells in reader:
                if any(trimmed := list(map(str.strip, cells))):
                    rows.append(Row(line, trimmed))
                line = reader.line_num + 1
        except csv.Error as error:
            problem = f"cannot be split into cells ({error}). Check that this is the right file."
            raise file_error(self.path, problem, line) from error
        return rows


def _wants_more(sizes: Sequence[int]) -> bool:
    if len(sizes) < _SAMPLE_LINES and sum(sizes) < _SAMPLE_BYTES:
        return True
    longest = max(sizes)
    n_long = sum(32 * size >= longest for size in sizes)
    return n_long < _LONG_LINES and len(sizes) < 2 * _SAMPLE_LINES


def _choose_sheet(path: Path, wanted: str | None) -> spreadsheets.Sheet:
    sheets = spreadsheets.read_sheets(path, wanted, "--genotype-sheet")
    if not sheets:
        raise file_error(path, "the workbook is empty. Copy or export it again.")
    chosen = [sheet for sheet in sheets if _holds_calls(sheet)] or sheets
    if len(chosen) != 1:
        names = some_of(sheet.name for sheet in sheets)
        problem = f"the sheets are {names}. Name the one with the genotypes by --genotype-sheet."
        raise file_error(path, problem)
    return chosen[0]


def _holds_calls(sheet: spreadsheets.Sheet) -> bool:
    shapes = [shape(cell) for row in sheet.rows[-20:] for cell in row[1:][-200:] if cell]
    return 3 * shapes.count(None) < len(shapes) and sheet.rows[-1][2:] != []


def _as_text(sheet: spreadsheets.Sheet) -> bytes:
    lines = []
    for row in sheet.rows:
        line = "\t".join(row)
        if '"' in line or "\n" in line or "\r" in line or line.count("\t") >= len(row):
            line = "\t".join('"' + " ".join(cell.split()).replace('"', '""') + '"' for cell in row)
        lines.append(line)
    return "\n".join([*lines, ""]).encode()
