"""CSV, TSV and their kin."""

import codecs
import csv
import io
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import chardet
import pyarrow as pa
import pyarrow.csv

from psoengine.errors import InputError
from psoengine.tables import layout, limits
from psoengine.tables.cells import joined
from psoengine.tables.names import quoted
from psoengine.tables.source import Request, Source, as_batch

_SEPARATORS = "\t;|,"  # rarest inside cells first, which settles a tie
_BATCH_CELLS = 1_000_000
_NOT_A_TABLE = "the file is not a table: CSV, TSV, Excel (.xlsx, .xls) and Parquet files can be read"


@contextmanager
def open_delimited(path: Path, request: Request) -> Iterator[Source]:
    encoding = codecs.lookup(request.options.encoding or _detect_encoding(path)).name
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
            f"the file is not all {encoding} text; save it as UTF-8, or set encoding (--encoding), such as cp1252"
        ) from None


def _detect_encoding(path: Path) -> str:
    with path.open("rb") as file:
        # ASCII fits nearly every encoding, so the sample is the first stretch that has anything else.
        blocks = iter(lambda: file.read(2**16) + file.readline(2**16), b"")
        sample = next((block for block in blocks if not block.isascii() or b"\0" in block), None)
    if sample is None:
        return "ascii"
    encoding = chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)[
        "encoding"
    ]
    if encoding is None:
        raise InputError(f"{_NOT_A_TABLE}. If it is text, set encoding (--encoding)")
    return encoding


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
    body = _Body(path, offset + len("".join(lines[:skipped]).encode()), skipped, separator, header, request)
    # Arrow cannot skip the spaces before a quote, nor take a run of them as one separator.
    quick = separator != " " and not re.search(f'{re.escape(separator)} +"', "".join(lines))
    file = {"format": "csv", "encoding": encoding, "separator": separator, "header_row": found.header_row}
    return Source(header, lambda: layout.data_rows(body.batches(quick), header, request), file)


def _top_lines(path: Path, count: int) -> list[str]:
    lines: list[str] = []
    size = 0
    with path.open(encoding="utf-8", newline="") as text:
        while len(lines) < count and size < 2 * limits.MAX_ROW_BYTES:
            line = text.readline(limits.MAX_ROW_BYTES)
            if len(line) == limits.MAX_ROW_BYTES:
                raise InputError(
                    f"line {len(lines) + 1} is too long; the limits are 1 MiB a row and {limits.MAX_COLUMNS:,} columns"
                )
            if not line:
                break
            lines.append(line)
            size += len(line)
    return lines


def _csv_reader(lines: Any, separator: str) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_BYTES))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _parse(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The rows, and the line on which each ends."""
    reader = _csv_reader(lines, separator)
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

    def score(separator: str) -> tuple[bool, int]:
        rows = [row for row in _parse(lines, separator)[0] if layout.filled(row)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths:
            return False, 0
        width, count = widths.most_common(1)[0]
        named = any(len(row) > 1 and layout.names_found(row, request) for row in rows[:20])
        # Without a header of its own, a comma that splits the rows is a decimal comma.
        headed = any(abs(len(row) - width) <= 1 < len(row) and not re.match(r"\d+$", row[1]) for row in rows)
        return named, count if named or headed or len(rows[0]) > 1 else 0

    scores = {separator: score(separator) for separator in _SEPARATORS if separator in text}
    best = max(scores, key=scores.__getitem__, default=",")
    used = sum(1 for line in lines if line.strip())
    if best in scores and (scores[best][0] or 4 * scores[best][1] > used or '"' in text and scores[best][1]):
        return best
    whole_line_named = any(layout.names_found([line], request) for line in lines[:20])
    if not whole_line_named and score(" ")[1] >= max(2, 0.9 * used):
        return " "
    return next((separator for separator in ",;\t" if separator not in text), ",")


@dataclass(frozen=True)
class _Body:
    """The rows under the header."""

    path: Path
    offset: int
    lines_above: int
    separator: str
    header: list[str]
    request: Request

    def batches(self, quick: bool) -> Iterator[pa.Table]:
        """Arrow reads while the rows are regular; the csv module goes on from where it gives up."""
        done = 0
        try:
            for batch in self._regular_batches() if quick else ():
                done += batch.num_rows
                yield self._checked(batch)
        except pa.ArrowInvalid:
            quick = False
        rows = iter(()) if quick else self._rows(done)
        while some := list(islice(rows, _BATCH_CELLS // 4 // len(self.header))):
            columns = [
                pa.array([cell or None for cell in cells], pa.string()) for cells in zip(*some, strict=True)
            ]
            yield self._checked(as_batch(columns))

    def _regular_batches(self) -> Iterator[pa.Table]:
        names = [str(position) for position in range(len(self.header))]
        with pa.OSFile(str(self.path)) as file:
            file.seek(self.offset)
            reader = pyarrow.csv.open_csv(
                file,
                pyarrow.csv.ReadOptions(
                    column_names=names, block_size=limits.MAX_ROW_BYTES, use_threads=False
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
                ),
            )
            held: list[pa.RecordBatch] = []
            for block in reader:
                held.append(block)
                if sum(each.num_rows for each in held) * len(names) >= _BATCH_CELLS or len(held) == 16:
                    yield pa.Table.from_batches(held)
                    held = []
            if held:
                yield pa.Table.from_batches(held)

    def _rows(self, done: int) -> Iterator[list[str]]:
        width = len(self.header)
        with self.path.open("rb") as file:
            file.seek(self.offset)
            text = io.TextIOWrapper(file, encoding="utf-8", newline="")
            reader = _csv_reader(iter(partial(text.readline, 2 * limits.MAX_ROW_BYTES), ""), self.separator)
            remark = None
            line = self.lines_above
            try:
                for row in islice(filter(None, reader), done, None):
                    line = self.lines_above + reader.line_num
                    if len(row) != width and not "".join(row).strip(" \t\x1a\0"):
                        continue
                    if len(row) < width and layout.extent(row) == 1 and layout.is_remark(row[0]):
                        if not row[0].startswith("#"):
                            remark = remark or (row, line)
                        continue
                    if remark and layout.filled(row):
                        self._refuse_row(*remark)
                    if len(row) != width:
                        if not layout.extent(self.header) <= len(row) or layout.extent(row) > width:
                            self._refuse_row(row, line)
                        row = (row + [""] * width)[:width]
                    yield row
            except csv.Error:
                raise InputError(
                    f"a quote opens after line {line:,} and never closes, or a cell is over 1 MiB"
                ) from None
            if remark:
                self.request.note(f"The row {quoted(remark[0][0])} under the table is left out.")

    def _refuse_row(self, row: list[str], line: int) -> None:
        cause = (
            "a cell with the separator in it needs quotes"
            if len(row) > len(self.header)
            else "it may be cut short"
        )
        if any("\n" in cell for cell in row):
            cause = "a quote above it may not be closed"
        self.request.doubt(
            f"line {line:,} has {len(row):,} fields where the header has {len(self.header):,}, with "
            f"{self.separator!r} as the separator ({cause}): {quoted(self.separator.join(row))}; correct it, "
            "or set separator (--separator) or header_row (--header-row)"
        ) if not self.request.provisional or not any(
            "fields where" in note for note in self.request.notes
        ) else None

    def _checked(self, batch: pa.Table) -> pa.Table:
        return batch
