"""A passport file as numbered rows of cells, whichever its separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from pgrfast import memory
from pgrfast.errors import file_error
from pgrfast.io.decoding import Decoder, open_lines
from pgrfast.io.passport.header import header_score

Rows = Iterator[tuple[int, list[str]]]  # each with its line number


HEAD_ROWS = 500  # how many rows the layout is judged by
MOST_TITLE_ROWS = 100

_SEPARATORS = "\t;,|"
_MOST_BYTES = 1 << 31
_MEMORY_PER_BYTE = 5
_KEEP_LESS = "Keep only the rows and columns needed."


def sheet_rows(rows: list[list[str]], asked: Sequence[str], path: Path) -> Callable[[], Rows]:
    """Excel puts a CSV into one column if its locale has another separator."""
    if len(rows[0]) == 1 and any(separator in rows[-1][0] for separator in _SEPARATORS):
        return text_rows("\n".join(cell for (cell,) in rows).encode(), asked, path)
    return partial(enumerate, rows, 1)


def read_text(path: Path) -> bytes:
    """Return the content in UTF-8. A genotype file given by mistake is refused early."""
    data = bytearray()
    with open_lines(path) as stream:
        while more := stream.read(1 << 24):
            data += more
            size = max(len(data), path.stat().st_size)
            if size > _MOST_BYTES:
                problem = f"a table of labels may have at most {_MOST_BYTES >> 30} GiB."
                raise file_error(path, f"{problem} {_KEEP_LESS}")
            memory.require(_MEMORY_PER_BYTE * size, f"Reading {path}", _KEEP_LESS)
    return Decoder(path)(bytes(data)).encode()


def _lines(text: bytes) -> io.TextIOWrapper:
    # StringIO would hold four bytes for each character.
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")


def text_rows(text: bytes, asked: Sequence[str], path: Path) -> Callable[[], Rows]:
    """Pick the separator that reveals a header or, failing that, the most even rows."""

    def fit(separator: str) -> tuple[int, int, bool, int]:
        rows = [row for line in head for row in _split([line], separator)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if 2 * widths.total() <= len(rows) - _title_allowance(rows):
            return 0, 0, False, 0
        width, even = widths.most_common(1)[0]
        score = max(header_score(row, asked) for row in rows[:MOST_TITLE_ROWS])
        return score, widths.total() + even, separator == "\t", width

    head = [line[:50_000] for line in islice(filter(str.strip, _lines(text)), HEAD_ROWS)]
    separator = max(_SEPARATORS, key=fit)
    if any(fit(separator)):
        return partial(_delimited_rows, text, separator, path)
    if any('"' in line for line in head):
        return partial(_delimited_rows, text, " ", path)
    # Two columns set apart by spaces may have more spaces within the label.
    most_splits = 1 if min((len(line.split()) for line in head), default=0) == 2 else -1
    return lambda: enumerate((line.split(None, most_splits) for line in _lines(text)), 1)


def _title_allowance(rows: list[list[str]]) -> int:
    """Count the unsplit rows on top, if some split rows follow: they may be titles."""
    first = next((at for at, row in enumerate(rows) if len(row) > 1), len(rows))
    return first if first < min(len(rows) - 1, MOST_TITLE_ROWS) else 0


def _split(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _delimited_rows(text: bytes, separator: str, path: Path) -> Rows:
    reader = _split(_lines(text), separator)
    line = 1
    try:
        for row in reader:
            if reader.line_num > line:
                _check_quotes(row, separator)
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise file_error(
            path,
            "a quotation mark opens here and is not closed, or a cell is absurdly long. "
            "Remove the mark, or save the table again from a spreadsheet.",
            line,
        ) from error


def _check_quotes(row: list[str], separator: str) -> None:
    """Refuse a cell of several lines if they look like rows that a stray quote has swallowed."""
    for cell in row:
        later = re.split(r"\r\n|\r|\n", cell.rstrip())[1:]
        per_row = max(len(row) - 1, 1)
        # A quote that closes by chance in the same column has swallowed whole rows.
        is_closed = per_row > 1 and cell.count(separator) == per_row * len(later)
        if later and (is_closed or all(line.count(separator) >= per_row for line in later if line)):
            raise csv.Error
