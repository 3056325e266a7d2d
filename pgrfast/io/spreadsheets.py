"""Workbooks as rows of text, and bytes as text."""

import datetime
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pgrfast.errors import file_error

# xlsx and ods are ZIP archives; xls is an OLE compound file.
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")

# The first that fits is taken. Tables are mostly codes, on which guessing by language goes wrong.
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252", "latin_1"]


class Sheet(NamedTuple):
    """One worksheet; ``rows[i]`` is the row that a spreadsheet numbers ``i + 1``."""

    name: str
    rows: list[list[str]]


def decode_text(data: bytes, path: Path) -> str:
    """Return a file's bytes as text, without any byte-order mark."""
    from charset_normalizer import from_bytes

    fits = from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    text = str(min(fits, key=lambda fit: _ENCODINGS.index(fit.encoding), default="\0"))
    if "\0" in text:
        raise file_error(
            path, "this is neither text nor a workbook. Save the table as CSV (UTF-8) or xlsx."
        )
    return text


def is_workbook(head: bytes) -> bool:
    """Tell whether a file's first bytes are those of an xlsx, xls or ods workbook."""
    return head.startswith(_WORKBOOK_SIGNATURES)


def read_sheets(path: Path, fill_merged: bool = False) -> Iterator[Sheet]:
    """Yield the visible worksheets that hold anything, reading each only when it is asked for.

    With `fill_merged`, a cell that is merged down a column stands in each of its rows.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        # Given a path, calamine would trust its extension.
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
                if rows := _rows(workbook, sheet.name, fill_merged):
                    yield Sheet(sheet.name, rows)
    except CalamineError as error:
        raise file_error(
            path,
            f"this is not a readable workbook ({error}). "
            "Unpack it if it is a ZIP archive; otherwise save it again as xlsx, with no password.",
        ) from error


def _rows(workbook: Any, name: str, fill_merged: bool) -> list[list[str]]:
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=fill_merged)
    except MergedCellsNotSupported:  # in ods
        return _rows(workbook, name, fill_merged=False)
    rows = [list(map(cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if fill_merged else ():
        for row in rows[top + 1 : bottom + 1]:
            if left == right < len(row):
                row[left] = rows[top][left]
    return rows


def cell_text(value: object) -> str:
    """Return a cell as it was typed: spreadsheets and pandas keep the ID 12 as 12.0.

    >>> cell_text(12.0), cell_text(0.5), cell_text("012")
    ('12', '0.5', '012')
    """
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    return str(value)
