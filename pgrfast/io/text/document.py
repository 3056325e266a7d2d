"""A text file or a worksheet as lines that end in a line feed, with its first rows at hand."""

import codecs
import csv
import io
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from pgrfast.errors import file_error, some_of
from pgrfast.io import spreadsheets, streams
from pgrfast.io.text.calls import shape

BLANKS = " "  # as a separator, any run of spaces and tabs

_SEPARATORS = ("\t", ";", ",", BLANKS, "|")  # a later one may occur inside an earlier one's cells
_SAMPLE_BYTES = 1 << 19
_SAMPLE_LINES = 300
_LONG_LINES = 6  # sampled whatever their size, which shows a header and some rows below it
_LINE_END_WINDOW = 1 << 16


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
        self.path = path
        head = streams.read_head(path, 8)
        self._is_utf16 = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        is_workbook = spreadsheets.is_workbook(head)
        self._sheet_text = _as_text(_choose_sheet(path, sheet)) if is_workbook else None

    def open(self, first_line: int = 1) -> BinaryIO:
        """The content from a line on. The caller closes it."""
        if self._sheet_text is not None:
            stream: BinaryIO = io.BytesIO(self._sheet_text)
        elif self._is_utf16:
            stream = io.BufferedReader(_Recoded(self.path, "utf-16", "utf-8"))
        elif self._has_bare_returns:
            stream = io.BufferedReader(_Recoded(self.path, "latin-1", "latin-1"))
        else:
            stream = streams.open_stream(self.path)
        if isinstance(stream, io.BufferedReader) and stream.peek(3).startswith(codecs.BOM_UTF8):
            stream.read(3)
        for _ in range(first_line - 1):
            streams.read_line(stream)
        return stream

    def numbered_lines(self) -> Iterator[tuple[int, bytes]]:
        """Every line that is not blank, trimmed."""
        with self.open() as stream:
            for number, line in enumerate(iter(lambda: streams.read_line(stream), b""), 1):
                if trimmed := line.strip():
                    yield number, trimmed

    def decode(self, data: bytes) -> str:
        return spreadsheets.decode_text(data, self.path)

    def decode_each(self, names: Sequence[bytes]) -> list[str]:
        return self.decode(b"\n".join(names)).split("\n")

    @cached_property
    def lines(self) -> list[str]:
        """The first lines."""
        lines: list[bytes] = []
        with self.open() as stream:
            while _wants_more(lines) and (line := streams.read_line(stream)):
                lines.append(line)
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

    @cached_property
    def _has_bare_returns(self) -> bool:
        n_returns = n_feeds = 0
        with streams.open_stream(self.path) as stream:
            while n_returns < 3 and not n_feeds and stream.tell() < streams.MAX_LINE_BYTES:
                if not (window := stream.read(_LINE_END_WINDOW)):
                    break
                n_returns += window.count(b"\r")
                n_feeds += window.count(b"\n")
        return n_returns > 2 * n_feeds


class _Recoded(io.RawIOBase):
    """A file's text with plain line feeds, in another encoding."""

    def __init__(self, path: Path, stored_as: str, wanted: str) -> None:
        self.name = str(path)
        self._text = io.TextIOWrapper(streams.open_stream(path), stored_as, "backslashreplace")
        self._wanted = wanted

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._text.read(len(buffer) // 4).encode(self._wanted)  # up to 4 bytes a character
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._text.close()
        super().close()


def _wants_more(lines: Sequence[bytes]) -> bool:
    sizes = list(map(len, lines))
    if len(lines) < _SAMPLE_LINES and sum(sizes) < _SAMPLE_BYTES:
        return True
    longest = max(sizes)
    n_long = sum(32 * size >= longest for size in sizes)
    return n_long < _LONG_LINES and len(lines) < 2 * _SAMPLE_LINES


def _choose_sheet(path: Path, wanted: str | None) -> spreadsheets.Sheet:
    sheets = list(spreadsheets.read_sheets(path))
    if not sheets:
        raise file_error(path, "the workbook is empty.")
    if wanted is not None:
        chosen = [sheet for sheet in sheets if sheet.name.casefold() == wanted.casefold()]
    else:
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
