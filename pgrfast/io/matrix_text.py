"""Distance matrices as delimited tables and as PHYLIP.

A row of numbers is nearly a JSON array, and orjson converts those several times as fast as NumPy,
with the fewest digits that keep every bit.
"""

import csv
import io
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np
import orjson
from numpy.typing import NDArray

from pgrfast import progress
from pgrfast.errors import InputError, file_error, some_of
from pgrfast.io.spreadsheets import decode_text
from pgrfast.io.streams import open_stream, read_line

Distances = NDArray[np.floating]
Allocate = Callable[[int], Distances]
Line = tuple[int, str]  # its number, and its text

_LINES_TO_RECOGNIZE = 12  # room for a title above the header
_LONGEST_LINE = 1 << 23  # far more samples than fit in memory; genotype tables have longer
_SEPARATORS = "\t,; "
_UNDEFINED = {"", "NA", "N/A", "#N/A", "NULL"}
_ZERO = re.compile(r"-?0([.,]0*)?(e[+-]0+)?|nan?", re.IGNORECASE)  # NaN if it has no calls
_DOSAGE = re.compile(r"([012]|-[19])(\.0)?|nan?|", re.IGNORECASE)
_SQUARE = "Each sample needs one row and one column; check that the file is whole."


def write_table(
    file: BinaryIO,
    distances: Distances,
    row_names: Sequence[str],
    column_names: Sequence[str],
    separator: str,
) -> None:
    def joined(cells: Iterable[str]) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerow(cells)
        return text.getvalue().removesuffix("\r\n").encode()

    file.write(joined(["sample", *column_names]) + b"\n")
    _write_rows(file, distances, [joined([name]) for name in row_names], separator.encode())


def write_phylip(file: BinaryIO, distances: Distances, names: Sequence[str]) -> None:
    if spaced := [name for name in names if len(name.split()) > 1]:
        progress.note(f"Other programs may misread PHYLIP names with spaces: {some_of(spaced, 3)}.")
    file.write(b"%d\n" % len(names))
    _write_rows(file, distances, [name.encode().ljust(10) for name in names], b" ")


def _write_rows(file: BinaryIO, distances: Distances, names: list[bytes], separator: bytes) -> None:
    with progress.task("Writing distances", len(names)) as advance:
        for name, row in zip(names, distances, strict=True):
            text = orjson.dumps(np.ascontiguousarray(row), option=orjson.OPT_SERIALIZE_NUMPY)
            if b"n" in text:
                text = text.replace(b"null", b"NaN")
            file.write(name + separator + text[1:-1].replace(b",", separator) + b"\n")
            advance(1)


def read(path: Path, allocate: Allocate) -> tuple[Distances, list[str]] | None:
    """The matrix and its names, or None if the text does not begin as a matrix does."""
    with closing(_lines(path)) as lines:
        head = _head(lines)
        if _starts_phylip(head):
            return _read_phylip(path, chain(head[1:], lines), allocate(int(head[0][1])))
        for at, ((_, header), (_, row)) in enumerate(pairwise(head)):
            for separator in _SEPARATORS:
                if names := _column_names(header, row, separator):
                    rows, distances = chain(head[at + 1 :], lines), allocate(len(names))
                    return _read_table(path, rows, separator, names, distances), names
    return None


def _lines(path: Path) -> Generator[Line, None, None]:
    """The lines that hold anything."""
    with open_stream(path) as stream:
        if stream.peek(2)[:2] in (b"\xff\xfe", b"\xfe\xff"):
            texts = iter(decode_text(stream.read(), path).splitlines())
        else:
            raw = iter(lambda: read_line(stream), b"")
            texts = (line.decode() if line.isascii() else decode_text(line, path) for line in raw)
        for number, text in enumerate(texts, 1):
            if text.strip(_SEPARATORS + '"\r\n'):
                yield number, text.rstrip("\r\n")


def _head(lines: Iterator[Line]) -> list[Line]:
    """The first lines, or none if they cannot be those of a matrix."""
    head = []
    try:
        for line in islice(lines, _LINES_TO_RECOGNIZE):
            if len(line[1]) > _LONGEST_LINE:
                return []
            head.append(line)
    except InputError:  # not text, which is for the genotype readers to judge
        return []
    return head


def _first_cell(text: str, separator: str) -> tuple[str, str]:
    """A row's name, and the text after it."""
    cell = re.match(rf' *("(?:[^"]|"")*"|[^{separator}]*){separator}?', text)
    assert cell
    name = cell[1].strip()
    return name[1:-1].replace('""', '"').strip() if name[:1] == '"' else name, text[cell.end() :]


def _cells(text: str, separator: str) -> list[str]:
    cells = next(csv.reader([text.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def _column_names(header: str, row: str, separator: str) -> list[str] | None:
    """The header's names, if the row under it belongs to one of them and is 0 from itself."""
    name, rest = _first_cell(row, separator)
    if not rest or name.replace('"', "") not in header.replace('"', ""):
        return None
    try:
        names, cells = _cells(header, separator), _cells(rest, separator)
    except csv.Error:
        return None
    if len(names) != len(cells):  # R writes no heading above the row names
        names = names[1:]
    if not cells or name not in names or 2 * len(set(names)) <= len(names):
        return None
    if len(names) > 10 and "".join(names).isdigit() and all(map(_DOSAGE.fullmatch, set(cells))):
        return None  # genotypes with numbered samples and markers
    own = cells[min(names.index(name), len(cells) - 1)]
    return names if _ZERO.fullmatch(own) else None


def _read_table(
    path: Path, rows: Iterable[Line], separator: str, names: list[str], distances: Distances
) -> Distances:
    unread = {name: index for index, name in enumerate(names)}
    with progress.task(f"Reading {path.name}", len(names)) as advance:
        for number, text in rows:
            name, rest = _first_cell(text, separator)
            if name not in unread:
                fault = "has a second row" if name in names else "is not among the columns"
                raise file_error(path, f"{name!r} {fault}. {_SQUARE}", number)
            distances[unread.pop(name)] = _numbers(path, number, rest, separator, len(names))
            advance(1)
    if unread:
        raise file_error(path, f"there is no row for {some_of(unread)}. {_SQUARE}")
    return distances


def _numbers(path: Path, number: int, text: str, separator: str, count: int) -> Distances:
    """Exactly `count` distances from the text of a row."""
    if separator != "," and "," in text:
        text = text.replace(",", ".")
    try:
        values = np.array(orjson.loads(f"[{text.replace(separator, ',')}]"), np.float64)
    except (ValueError, TypeError):  # spelt in a way that JSON lacks, or not a number
        cells = [cell.replace(",", ".") for cell in _cells(text, separator)]
        try:
            values = np.array(["nan" if c.upper() in _UNDEFINED else c for c in cells], np.float64)
        except ValueError as error:
            raise file_error(path, f"{error}. Distances must be numbers.", number) from error
    if values.shape != (count,):
        problem = f"{len(values):,} distances, where {count:,} belong. Fill in the whole matrix."
        raise file_error(path, problem, number)
    return values


def _starts_phylip(head: list[Line]) -> bool:
    """A count of samples, then a name with a 0 or, in a lower triangle, with nothing."""
    if len(head) < 2 or not re.fullmatch(r"\s*\d{1,7}\s*", head[0][1]):
        return False
    _, *rest = head[1][1].split()
    return not rest or any(map(_ZERO.fullmatch, rest))


def _read_phylip(
    path: Path, lines: Iterable[Line], distances: Distances
) -> tuple[Distances, list[str]]:
    n, names, lower = len(distances), [], False
    with progress.task(f"Reading {path.name}", n) as advance:
        for index, (number, text) in enumerate(_unwrapped(lines)):
            if index == n:
                raise file_error(path, f"more than the {n:,} rows declared. {_SQUARE}", number)
            lower = lower or (index == 0 and len(text.split()) == 1)
            name, values = _phylip_row(path, number, text, index if lower else n)
            names.append(name)
            distances[index, : len(values)] = values
            if lower:
                distances[:index, index], distances[index, index] = values, 0
            advance(1)
    if len(names) < n:
        raise file_error(path, f"{len(names):,} rows, but {n:,} are declared. {_SQUARE}")
    return distances, names


def _unwrapped(lines: Iterable[Line]) -> Iterator[Line]:
    """PHYLIP's own programs continue a long row on indented lines."""
    (number, text), parts = next(lines := iter(lines)), []
    indented = text[0].isspace()
    for next_number, next_text in lines:
        if next_text[0].isspace() and not indented:
            parts.append(next_text)
        else:
            yield number, "".join([text, *parts])
            number, text, parts = next_number, next_text, []
    yield number, "".join([text, *parts])


def _phylip_row(path: Path, number: int, text: str, count: int) -> tuple[str, Distances]:
    name, *rest = text.replace("\t", " ").split(None, 1)
    try:
        return name, _numbers(path, number, "".join(rest), " ", count)
    except InputError:
        name, *cells = text.strip().rsplit(None, count)  # the name may hold spaces
        return name, _numbers(path, number, " ".join(cells), " ", count)
