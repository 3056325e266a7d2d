"""Workbooks as rows of text."""

import datetime
import io
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from pgrfast import progress
from pgrfast.errors import file_error, some_of
from pgrfast.io import streams
from pgrfast.io.headings import plain
from pgrfast.parallel import abandonable

# xlsx and ods are ZIP archives; xls is an OLE compound file.
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")


class Sheet(NamedTuple):
    """One worksheet; ``rows[i]`` is the row that a spreadsheet numbers ``i + 1``."""

    name: str
    rows: list[list[str]]


def is_workbook(path: Path) -> bool:
    """Tell whether a file starts as an xlsx, xls or ods workbook does."""
    return streams.read_head(path, 8).startswith(_WORKBOOK_SIGNATURES)


def read_sheets(
    path: Path, wanted: str | None, option: str, fill_merged: bool = False
) -> list[Sheet]:
    """Return the visible worksheets that hold anything, or the one that `option` has named.

    With `fill_merged`, a cell that is merged down a column stands in each of its rows.
    """
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with progress.task(f"Reading {path.name} (CSV is many times as fast)", None):
            # Given a path, calamine would trust its extension.
            with streams.open_stream(path) as stream:
                content = io.BytesIO(stream.read())
            workbook = abandonable(partial(CalamineWorkbook.from_filelike, content))
            sheets = [s for s in workbook.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
            if wanted is None:
                names = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
            else:
                names = [_named(path, [s.name for s in sheets], wanted, option)]
            read = (Sheet(name, _rows(workbook, name, fill_merged)) for name in names)
            return [sheet for sheet in read if sheet.rows]
    except CalamineError as error:
        raise file_error(
            path,
            f"this is not a readable workbook ({error}). "
            "Unpack it if it is a ZIP archive; otherwise save it again as xlsx, with no password.",
        ) from error


def _named(path: Path, names: list[str], wanted: str, option: str) -> str:
    for same in (str, plain):
        if found := [name for name in names if same(name) == same(wanted)]:
            return found[0]
    raise file_error(
        path, f"it has no sheet {wanted!r}. Give {option} one of {some_of(names, 30)}."
    )


def _rows(workbook: Any, name: str, fill_merged: bool) -> list[list[str]]:
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = abandonable(
            partial(workbook.get_sheet_by_name, name, load_merged_cells=fill_merged)
        )
    except MergedCellsNotSupported:  # in ods
        return _rows(workbook, name, fill_merged=False)
    # A sheet of calls has millions of cells and few values. True equals 1, so types count.
    text_of = lru_cache(maxsize=1 << 12, typed=True)(cell_text)
    margin = [""] * (sheet.start or (0, 0))[1]  # empty rows on top are given, empty columns not
    rows = [[*margin, *map(text_of, row)] for row in sheet.iter_rows()]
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
