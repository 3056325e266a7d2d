"""Distance matrices as delimited tables and as PHYLIP.

A row of numbers is nearly a JSON array, and orjson converts those several times as fast as NumPy,
with the fewest digits that keep every bit.
"""

import csv
import io
import struct
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import orjson
from numpy.typing import NDArray

from pgrfast import progress
from pgrfast.errors import InputError, file_error, some_of
from pgrfast.io.matrix_layout import (
    SEPARATORS,
    Layout,
    find_layout,
    first_cell,
    is_phylip,
    split_cells,
)
from pgrfast.io.spelling import match_ids
from pgrfast.io.streams import read_line
from pgrfast.io.text.document import Document

Distances = NDArray[np.floating]
Allocate = Callable[[int], Distances]
Line = tuple[int, str]  # its number, and its text

_LINES_TO_RECOGNIZE = 12  # room for a title above the header
_LONGEST_LINE = 1 << 23  # far more samples than fit in memory; genotype tables have longer
_UNDEFINED = {"", "NA", "N/A", "#N/A", "NULL"}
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


def read(path: Path, allocate: Allocate) -> tuple[Distances, list[str] | None] | None:
    """The matrix and its names, or None if the text does not begin as a matrix does."""
    with closing(_lines(path)) as lines:
        head = _head(lines)
        texts = [text for _, text in head]
        if is_phylip(texts):
            return _read_phylip(path, chain(head[1:], lines), allocate(int(texts[0])))
        margin = min((text[: -len(text.lstrip("\t,;"))] for text in texts[-3:]), default="")
        if (layout := find_layout([text.removeprefix(margin) for text in texts])) is None:
            return None
        body, distances = chain(head[layout.first_row :], lines), allocate(layout.size)
        rows = ((number, text.removeprefix(margin)) for number, text in body)
        _read_table(path, rows, layout, distances)
        return distances, layout.names


def _lines(path: Path) -> Generator[Line, None, None]:
    """The lines that hold anything."""
    document = Document(path)
    with document.open() as stream:
        for number, line in enumerate(iter(lambda: read_line(stream), b""), 1):
            text = document.decode(line)
            if text.strip(SEPARATORS + '"\r\n'):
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


def _read_table(path: Path, rows: Iterable[Line], layout: Layout, distances: Distances) -> None:
    """Named rows may come in any order, and their spelling replaces the header's."""
    names = layout.names or [str(row + 1) for row in range(layout.size)]
    unread = {name: index for index, name in enumerate(names)}
    if len(unread) < len(names):
        repeated = (name for index, name in enumerate(names) if unread[name] != index)
        raise file_error(path, f"the header repeats {some_of(repeated)}. {_SQUARE}")
    with progress.task(f"Reading {path.name}", len(names)) as advance:
        for number, text in rows:
            if not layout.named_rows and not unread:
                raise file_error(path, f"more rows than columns. {_SQUARE}", number)
            name, rest = next(iter(unread), ""), text
            if layout.named_rows:
                name, rest = first_cell(text, layout.separator)
            if name not in unread and (column := match_ids([name], unread).get(name)):
                unread[name] = unread.pop(column)
                names[unread[name]] = name
            if name not in unread:
                fault = "has a second row" if name in names else "is not among the columns"
                raise file_error(path, f"{name!r} {fault}. {_SQUARE}", number)
            distances[unread.pop(name)] = _numbers(path, number, rest, layout.separator, len(names))
            advance(1)
    if unread:
        raise file_error(path, f"there is no row for {some_of(unread)}. {_SQUARE}")


def _numbers(path: Path, number: int, text: str, separator: str, count: int) -> Distances:
    """Exactly `count` distances from the text of a row."""
    if separator != "," and "," in text:
        text = text.replace(",", ".")
    try:
        values = _json_numbers(text, separator)
    except (ValueError, TypeError, struct.error):  # spelt in a way that JSON lacks, or no number
        cells = [cell.replace(",", ".") for cell in split_cells(text, separator)]
        try:
            values = np.array(["nan" if c.upper() in _UNDEFINED else c for c in cells], np.float64)
        except ValueError as error:
            raise file_error(path, f"{error}. Distances must be numbers.", number) from error
    if values.shape != (count,):
        problem = f"{len(values):,} distances, where {count:,} belong. Fill in the whole matrix."
        raise file_error(path, problem, number)
    return values


def _json_numbers(text: str, separator: str) -> Distances:
    if separator == " " and "  " in text:  # aligned columns
        text = ",".join(text.split())
    else:
        text = text.strip(" ").rstrip(separator).replace(separator, ",")
    if "N" in text or "n" in text:
        for undefined in ("NaN", "nan", "NA"):
            text = text.replace(undefined, "null")
        return np.array(orjson.loads(f"[{text}]"), np.float64)
    numbers = orjson.loads(f"[{text}]")
    return np.frombuffer(struct.pack(f"{len(numbers)}d", *numbers))  # thrice as fast as np.array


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
