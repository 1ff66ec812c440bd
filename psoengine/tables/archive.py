"""Checking an .xlsx archive before it is loaded, since a small one can fill the memory."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

from psoengine.errors import InputError
from psoengine.tables import limits

_BLOCK = 2**22
# Formatted but empty cells close themselves, and take no room.
_CELL = re.compile(rb"""r=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>/]*><(?!/)""")
# A cell need not give its place: then it follows the one before, in a row that may give its own.
_UNPLACED = re.compile(rb"""<c(?:>| (?!r=)(?![^<>]* r=))""")
_ROW = re.compile(rb"""<row [^<>]*?r=["'](\d{1,10})""")
_SHARED = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>(\d{1,10})<""")


def check_archive(path: Path) -> None:
    """Refuse what is too large by its packing, its far-flung cells or its repeats of long text."""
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
            if member in strings:
                continue
            rows = columns = 0
            for block in _blocks(archive, member):
                if places := _CELL.findall(block):
                    letters, numbers = map(set, zip(*places, strict=True))
                    rows, columns = max(rows, *map(int, numbers)), max(columns, *map(_column_number, letters))
                if _UNPLACED.search(block):
                    rows = max([rows + block.count(b"<row"), *map(int, _ROW.findall(block))])
                    columns = max(columns, *(len(_UNPLACED.findall(row)) for row in block.split(b"<row")))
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
