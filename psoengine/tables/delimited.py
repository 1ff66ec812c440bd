"""CSV, TSV and their kin."""

import codecs
import csv
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from psoengine.errors import InputError
from psoengine.tables import layout, limits
from psoengine.tables.margins import data_rows
from psoengine.tables.records import Records, csv_reader
from psoengine.tables.source import Request, Source

_SEPARATORS = "\t;|,"  # rarest inside cells first, which settles a tie
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WINDOWS_PAGES = (*(f"cp{page}" for page in range(1250, 1259)), "cp874", "cp932", "cp949", "gb18030", "big5")
_NOT_A_TABLE = "the file is not a table: CSV, TSV, Excel (.xlsx, .xls) and Parquet files can be read"


@contextmanager
def open_delimited(path: Path, request: Request) -> Iterator[Source]:
    encoding = codecs.lookup(request.options.encoding or _detect_encoding(path, request)).name
    encoding = "utf-8" if encoding == "ascii" else encoding
    try:
        if encoding in ("utf-8", "utf-8-sig"):
            yield _open_utf8(path, encoding, request)
            return
        with TemporaryDirectory() as folder:
            copy = Path(folder, "table")
            with (
                path.open(encoding=encoding, newline="") as text,
                copy.open("w", encoding="utf-8", newline="") as out,
            ):
                shutil.copyfileobj(text, out)
            yield _open_utf8(copy, encoding, request)
    except UnicodeError:
        raise InputError(
            f"the file is not all {encoding} text; save it as UTF-8, or set encoding (--encoding)"
        ) from None


def _detect_encoding(path: Path, request: Request) -> str:
    with path.open("rb") as file:
        # ASCII fits nearly every encoding, so the sample is the first stretch that has anything else.
        blocks = iter(lambda: file.read(2**16) + file.readline(2**16), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), None)
    if sample is None:
        return "ascii"
    import chardet

    encoding = chardet.detect(
        sample,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        include_encodings=_fitting_encodings(request),
    )["encoding"]
    if encoding is None:
        raise InputError(f"{_NOT_A_TABLE}; if it is text, set encoding (--encoding)")
    return encoding


def _fitting_encodings(request: Request) -> list[str] | None:
    """A few new rows are too little to judge by, but their encoding can write training's categories."""
    words = "".join(name + "".join(record.get("levels", ())) for name, record in request.known.items())
    if words.isascii():
        return None
    pages = [page for page in _WINDOWS_PAGES if words.encode(page, "replace").decode(page) == words]
    trained = request.trained.get("encoding")
    return [*_UNICODE, *([trained] if trained in pages else pages[:1])] if pages else None


def _open_utf8(path: Path, encoding: str, request: Request) -> Source:
    lines = _top_lines(path, layout.TOP_ROWS + (request.options.header_row or 0))
    offset = 0
    if lines and lines[0].startswith("\ufeff"):
        offset, lines[0] = len(codecs.BOM_UTF8), lines[0][1:]
    if re.match(r'\s*(?:\{\s*"|\[\s*[{[]|<[!?]|<html|<table|%PDF)', "".join(lines[:3]), re.IGNORECASE):
        raise InputError(f"{_NOT_A_TABLE}, and this looks like JSON, XML, HTML or PDF")
    declared = re.fullmatch(r'"?sep=([ -~\t])"?\s*', lines[0], re.IGNORECASE) if lines else None
    if declared:
        offset, lines[0] = offset + len(lines[0].encode()) - 1, "\n"
    separator = request.options.separator or (declared[1] if declared else _find_separator(lines, request))
    rows, ends = _parse(lines, separator)
    found = layout.find_layout(rows, request)
    lengths = Counter(len(row) for row in rows[found.start :] if layout.filled(row))
    width = lengths.most_common(1)[0][0] if lengths else len(found.header)
    named = layout.extent(found.header)
    # Rows may end in a separator that the header lacks, or the other way round.
    if width < named or any(layout.extent(row) > len(found.header) for row in rows[found.start :]):
        width = len(found.header)
    limits.check_shape(0, width)
    header = (found.header + [""] * width)[:width]
    skipped = ends[found.start - 1] if found.start else 0
    offset += len("".join(lines[:skipped]).encode())
    padded_quotes = bool(re.search(f'{re.escape(separator)} +"', "".join(lines)))
    records = Records(path, offset, skipped, separator, header, request, padded_quotes)
    file = {"format": "csv", "encoding": encoding, "separator": separator, "header_row": found.header_row}
    return Source(header, lambda: data_rows(records.batches(), header, request), file)


def _top_lines(path: Path, count: int) -> list[str]:
    lines: list[str] = []
    size = 0
    with path.open(encoding="utf-8", newline="") as text:
        while len(lines) < count and size < 2 * limits.MAX_ROW_BYTES:
            line = text.readline(limits.MAX_ROW_BYTES)
            if len(line) == limits.MAX_ROW_BYTES:
                most = f"1 MiB a row and {limits.MAX_COLUMNS:,} columns"
                raise InputError(f"line {len(lines) + 1} is too long; the limits are {most}")
            if not line:
                break
            lines.append(line)
            size += len(line)
    return lines


def _parse(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line on which each ends."""
    reader = csv_reader(lines, separator)
    rows, ends = [], []
    try:
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        pass  # a quote that never closes, which the full reading reports
    return rows, ends


def _find_separator(lines: list[str], request: Request) -> str:
    text = "".join(lines)
    if not text.strip(f"{_SEPARATORS} \r\n"):
        raise InputError("the file is empty")

    def score(separator: str) -> tuple[bool, int]:
        rows = [row for row in _parse(lines, separator)[0] if layout.filled(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return False, 0
        width, count = widths.most_common(1)[0]
        named = any(len(row) > 1 and layout.names_found(row, request) for row in rows[:20])
        # Without a header of its own, a comma that splits the rows is a decimal comma.
        headed = any(abs(len(row) - width) <= 1 < len(row) and not re.match(r"\d+$", row[1]) for row in rows)
        return named, count if named or headed or len(rows[0]) > 1 or separator != "," else 0

    scores = {separator: score(separator) for separator in _SEPARATORS if separator in text}
    best = max(scores, key=scores.__getitem__, default=",")
    used = sum(1 for line in lines if line.strip() and not line.startswith("#"))
    named, count = scores.get(best, (False, 0))
    # Quoted cells may span many lines.
    if named or 4 * count > used or (count and '"' in text):
        return best
    whole_line_named = any(layout.names_found([line], request) for line in lines[:20])
    if not whole_line_named and score(" ")[1] >= max(2, 0.9 * used):
        return " "
    # One column. Its commas, unless quoted, are part of the cells.
    return ";" if scores.get(",") and any(len(row) > 1 for row in _parse(lines, ",")[0]) else ","
