"""Excel workbooks."""

import datetime
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from psoengine.errors import InputError
from psoengine.tables import layout, limits
from psoengine.tables.cells import VALUE_GAPS
from psoengine.tables.names import fold, listed, quoted
from psoengine.tables.native import cell_text, text_array
from psoengine.tables.numbers import LARGEST_EXACT
from psoengine.tables.source import Request, Source, as_batch

_BLOCK = 2**22
# Formatted but empty cells close themselves, and take no room.
_CELL = re.compile(rb'\br=["\']([A-Za-z]{1,7})(\d{1,10})["\'][^<>]*(?<!/)><(?!/)')
_SHARED = re.compile(rb'\bt=["\']s["\'][^<>]*>\s*<(?:\w+:)?v>(\d{1,10})<')


def open_workbook(path: Path, request: Request, packed: bool) -> Source:
    try:
        if packed:
            _check_archive(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _choose_sheet(book, request)
            limits.check_shape(sheet.height, sheet.width, limits.MAX_WORKBOOK_CELLS)
            rows: list[list[Any]] = sheet.to_python()
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(
            "the workbook cannot be opened: it is damaged, cut short or has a password"
        ) from None
    above = sheet.start[0] if sheet.start else 0
    found = layout.find_layout(_top(sheet, request), request)
    columns = list(zip(*rows[found.start - above :], strict=True)) or [()] * sheet.width
    del rows
    header = (found.header + [""] * len(columns))[: len(columns)]
    batch = as_batch([_column(columns.pop(0)) for _ in header])
    file_facts = {"format": "excel", "sheet": sheet.name, "header_row": found.header_row}
    return Source(header, lambda: layout.data_rows(iter([batch]), header, request), file_facts)


def _top(sheet: CalamineSheet, request: Request) -> list[list[str]]:
    rows = sheet.to_python(nrows=layout.TOP_ROWS + (request.options.header_row or 0))
    above: list[list[str]] = [[]] * (sheet.start[0] if sheet.start else 0)
    return above + [[cell_text(cell) for cell in row] for row in rows]


def _choose_sheet(book: CalamineWorkbook, request: Request) -> CalamineSheet:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    given = request.options.sheet
    if given is not None:
        by_position = {str(number): name for number, name in enumerate(names, 1)}
        name = (by_position | {fold(name): name for name in names}).get(fold(given))
        if name is None:
            raise InputError(f"there is no sheet {given!r}; the sheets are {listed(names)}", "sheet")
        return book.get_sheet_by_name(name)
    best: CalamineSheet | None = None
    best_score, rivals = (0, False), []
    for name in (sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible):
        sheet = book.get_sheet_by_name(name)
        if not sheet.height:
            continue
        top = _top(sheet, request) if request.expected and len(names) > 1 else []
        # A sheet that describes the columns names them too, but never beside numbers' worth of rows.
        score = (
            max((layout.names_found(row, request) for row in top[:30]), default=0),
            min(sheet.width, sheet.height) > 1,
        )
        if best is None or score > best_score:
            best, best_score, rivals = sheet, score, [name]
        elif score == best_score:
            rivals.append(name)
    if best is None:
        raise InputError("the workbook is empty")
    if len(rivals) > 1:
        request.doubt(
            f"the sheets {listed(rivals)} could each be the table; set sheet (--sheet) to one of them"
        )
    elif len(names) > 1:
        request.note(f"Of {len(names)} sheets, {quoted(best.name)} is read.")
    return best


def _column(cells: Sequence[Any]) -> pa.Array:
    """Numbers stay numbers, so that no decimal mark is ever in doubt. All else is read as text."""
    kinds = set(map(type, cells))
    words = {cell.strip().lower() for cell in cells if isinstance(cell, str)} if str in kinds else set()
    if words <= VALUE_GAPS - {"none", "nil"} and kinds - {str}:
        values = [None if isinstance(cell, str) else cell for cell in cells] if words else cells
        if kinds <= {str, int, float}:
            numbers = pa.array([None if value is None else float(value) for value in values], pa.float64())
            whole = all(value is None or (value % 1 == 0 and abs(value) < LARGEST_EXACT) for value in values)
            return numbers.cast(pa.int64()) if whole else numbers
        if kinds <= {str, datetime.timedelta}:
            return pa.array(values)
    return text_array(cells)


def _check_archive(path: Path) -> None:
    """Refuse a small file that would fill the memory: by its packing, its far-flung cells or its repeats."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if not any(member.filename.lower() == "xl/workbook.xml" for member in members):
            raise InputError(
                "the file is a ZIP archive but no .xlsx workbook; unpack it, or save it as .xlsx or CSV"
            )
        size = sum(member.file_size for member in members)
        limits.check_bytes(size, limits.MAX_WORKBOOK_BYTES, "the workbook unpacks to")
        strings = [member for member in members if member.filename.lower().endswith("sharedstrings.xml")]
        lengths = [
            len(text) for member in strings for text in re.split(rb"</(?:\w+:)?si>", archive.read(member))
        ]
        for member in members:
            if member in strings or not member.filename.lower().endswith(".xml"):
                continue
            rows = columns = 0
            for block in _blocks(archive, member):
                if places := _CELL.findall(block):
                    letters, numbers = map(set, zip(*places, strict=True))
                    rows, columns = max(rows, *map(int, numbers)), max(columns, *map(_column_number, letters))
                    limits.check_shape(rows, columns, limits.MAX_WORKBOOK_CELLS)
                size += sum(lengths[at] for at in map(int, _SHARED.findall(block)) if at < len(lengths))
                limits.check_bytes(size, limits.MAX_WORKBOOK_BYTES, "the workbook unpacks to over")


def _blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """The member's content, with enough overlap that no cell is missed at a cut."""
    with archive.open(member) as content:
        tail = b""
        while block := content.read(_BLOCK):
            yield tail + block
            tail = block[-200:]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))
