"""Result tables as CSV files that are safe to open in a spreadsheet."""

import codecs
import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from types import NoneType
from typing import Any, Protocol

import numpy as np

# Where a formula could begin: at the start of a cell, or after what another locale splits cells
# at. A signed number and a lone sign are no formulas.
_FORMULA = re.compile(
    r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*(?:[=@]|[+-](?![\d.,]*(?:[eE][+-]?\d+)?%?\s*(?:;|\Z))))"""
)
_SIGNS = re.compile(r"[=@+-]")


class Columns(Protocol):
    """A DataFrame, or a dict of heading to column."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


def values_of(column: Any) -> list[Any]:
    """A list, array or Series as plain Python values, with None for every kind of missing."""
    if hasattr(column, "isna"):
        gaps = column.isna().tolist()
        return [None if gap else value for value, gap in zip(column.tolist(), gaps, strict=True)]
    values = column.tolist() if isinstance(column, np.ndarray) else column
    kinds = set(map(type, values))
    if any(issubclass(kind, np.generic) for kind in kinds):
        return values_of([v.item() if isinstance(v, np.generic) else v for v in values])
    return [v if v == v else None for v in values] if float in kinds else list(values)


def write_csv(path: Path, table: Columns) -> None:
    """Write UTF-8 CSV, with missing values empty and an apostrophe before any would-be formula.

    Excel needs a byte-order mark to read UTF-8. An ASCII file gets none, as it trips scripts.
    """
    write_csv_parts(path, [table])


def write_csv_parts(path: Path, parts: Iterable[Columns]) -> None:
    """`write_csv` for a long table, of which only a part at a time becomes Python objects."""
    is_ascii = True
    with path.open("w+b") as file:
        for number, part in enumerate(parts):
            text = _lines(part, with_headings=number == 0)
            if is_ascii and not text.isascii():
                is_ascii = False
                file.seek(0)
                so_far = file.read()
                file.seek(0)
                file.writelines([codecs.BOM_UTF8, so_far])
            file.write(text.encode(errors="backslashreplace"))


def _lines(table: Columns, with_headings: bool) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    if with_headings:
        writer.writerow(as_text(str(heading)) for heading, _ in table.items())
    writer.writerows(zip(*(_cells(column) for _, column in table.items()), strict=True))
    return buffer.getvalue()


def as_text(text: str) -> str:
    """Keep a spreadsheet from running text as a formula. Ordinary IDs and numbers are untouched.

    >>> [as_text(text) for text in ("=1+1", "-A1", "33-16", "-0.5", "+")]
    ["'=1+1", "'-A1", '33-16', '-0.5', '+']
    """
    return _FORMULA.sub("'", text) if _SIGNS.search(text) else text


def _cells(column: Any) -> Iterable[object]:
    values = values_of(column)
    digits = ".7g" if getattr(column, "dtype", None) == np.float32 else ".12g"
    if not set(map(type, values)) <= {str, NoneType}:
        return [_cell(value, digits) for value in values]
    # Text columns repeat a few names.
    return map({value: _cell(value, digits) for value in set(values)}.__getitem__, values)


def _cell(value: object, digits: str) -> object:
    if isinstance(value, float):
        return float(format(value, digits))  # hides rounding noise, and keeps 1.0 a float
    if value is None or isinstance(value, int):
        return value
    return as_text(str(value).replace("\r\n", "\n").replace("\r", "\n"))
