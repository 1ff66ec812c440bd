"""Excel workbooks."""

import datetime
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from psoengine.errors import InputError
from psoengine.spec.table import TableOptions
from psoengine.tables import layout, limits
from psoengine.tables.archive import check_archive
from psoengine.tables.cells import VALUE_GAPS
from psoengine.tables.margins import data_rows
from psoengine.tables.names import fold, listed, quoted
from psoengine.tables.native import cell_text, text_array
from psoengine.tables.numbers import is_number, is_whole
from psoengine.tables.source import Request, Source, as_batch


def open_workbook(path: Path, request: Request, packed: bool) -> Source:
    try:
        if packed:
            check_archive(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _choose_sheet(book, request)
            limits.check_shape(sheet.height, sheet.width, limits.MAX_WORKBOOK_CELLS)
            rows: list[list[Any]] = sheet.to_python()
            _fill_merged(rows, sheet)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, UnicodeError):
        raise InputError(
            "the workbook cannot be opened: it is damaged, cut short or has a password"
        ) from None
    above = sheet.start[0] if sheet.start else 0
    found = layout.find_layout([[]] * above + _top(rows, request), request)
    columns = list(zip(*rows[found.start - above :], strict=True)) or [()] * sheet.width
    del rows
    header = (found.header + [""] * len(columns))[: len(columns)]
    batch = as_batch([_column(columns.pop(0)) for _ in header])
    file_facts = {"format": "excel", "sheet": sheet.name, "header_row": found.header_row}
    return Source(header, lambda: data_rows(iter([batch]), header, request), file_facts)


def _top(rows: list[list[Any]], request: Request) -> list[list[str]]:
    count = layout.TOP_ROWS + (request.options.header_row or 0)
    return [[cell_text(cell) for cell in row] for row in rows[:count]]


def _fill_merged(rows: list[list[Any]], sheet: CalamineSheet) -> None:
    """A cell merged down over several rows holds for each of them."""
    top, left = sheet.start or (0, 0)
    for (first, column), (last, _) in sheet.merged_cell_ranges:
        first, column = first - top, column - left
        if 0 <= first < len(rows) and 0 <= column < sheet.width:
            for below in range(first + 1, min(last - top + 1, len(rows))):
                if rows[below][column] != "" or rows[first][column] == "":
                    break
                rows[below][column] = rows[first][column]


def _choose_sheet(book: CalamineWorkbook, request: Request) -> CalamineSheet:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    given = request.options.sheet
    if given is not None:
        by_position = {str(number): name for number, name in enumerate(names, 1)}
        name = (by_position | {fold(name): name for name in names}).get(fold(given))
        if name is None:
            raise InputError(f"there is no sheet {given!r}; the sheets are {listed(names)}", "sheet")
        return book.get_sheet_by_name(name, load_merged_cells=True)
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if len(visible) != 1:
        visible = [_likeliest_sheet(book, visible, request)]
    return book.get_sheet_by_name(visible[0], load_merged_cells=True)


def _likeliest_sheet(book: CalamineWorkbook, names: list[str], request: Request) -> str:
    fits, sizes = {}, {}
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        top = [row for row in _top(sheet.to_python(nrows=30), request) if layout.filled(row)]
        if top:
            # A sheet that describes the columns names them too, but not in its own header.
            header = layout.find_layout(top, Request(TableOptions(), provisional=True)).header
            fits[name] = (
                layout.names_found(header, request),
                max(layout.names_found(row, request) for row in top),
            )
            sizes[name] = (sheet.height - 1) * (sheet.width - 1)
    if not fits:
        raise InputError("the workbook is empty")
    best = max(fits, key=lambda name: (fits[name], sizes[name]))
    rivals = [
        name
        for name in fits
        if fits[name] == fits[best] and (any(fits[best]) or 5 * sizes[name] > sizes[best])
    ]
    if len(rivals) > 1 and not (request.expected and not any(fits[best])):
        request.doubt(f"the sheets {listed(rivals)} could each be the table; set sheet (--sheet) to one")
    elif len(fits) > 1:
        request.note(f"Of the sheets {listed(list(fits))}, {quoted(best)} is read.")
    return best


def _column(cells: Sequence[Any]) -> pa.Array:
    """Numbers stay numbers, so that no decimal mark is ever in doubt. All else is read as text."""
    kinds = set(map(type, cells))
    words = {cell.strip().lower() for cell in cells if isinstance(cell, str)} if str in kinds else set()
    if words <= VALUE_GAPS - {"none", "nil"} and kinds - {str}:
        values = [None if isinstance(cell, str) else cell for cell in cells] if words else cells
        if kinds <= {str, int, float}:
            numbers = pa.array(np.array(values, dtype=float), from_pandas=True)
            return numbers.cast(pa.int64()) if is_whole(numbers.to_numpy(zero_copy_only=False)) else numbers
        if kinds <= {str, datetime.timedelta}:
            return pa.array(values)
    typed = words - VALUE_GAPS
    if float in kinds and all(map(is_number, typed)) and not all(map(str.isdigit, typed)):
        # Beside numbers typed as text, whose decimal mark may be either, write the others without one.
        cells = [_without_point(cell) if isinstance(cell, float) and cell % 1 else cell for cell in cells]
    return text_array(cells)


def _without_point(number: float) -> str:
    mantissa, _, exponent = repr(number).partition("e")
    whole, _, fraction = mantissa.partition(".")
    return f"{whole}{fraction}e{int(exponent or 0) - len(fraction)}"
