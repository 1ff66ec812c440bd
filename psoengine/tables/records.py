"""The rows of a delimited file, under its header."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv

from psoengine.errors import InputError
from psoengine.tables import layout, limits
from psoengine.tables.cells import joined, matches
from psoengine.tables.names import quoted
from psoengine.tables.source import BATCH_CELLS, Request, as_batch

_MOST_BLOCKS = 16


def csv_reader(lines: Iterable[str], separator: str) -> Any:
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_BYTES))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


@dataclass(frozen=True)
class Records:
    path: Path
    """A UTF-8 file."""
    offset: int
    lines_above: int
    separator: str
    header: list[str]
    request: Request
    padded_quotes: bool
    """Whether spaces come before opening quotes, which Arrow would take for text."""

    def batches(self) -> Iterator[pa.Table]:
        """Arrow reads while the rows are regular; the csv module goes on from where it gives up."""
        done = 0
        if self.separator != " " and not self.padded_quotes:
            try:
                for batch in self._regular_batches():
                    done += batch.num_rows
                    yield self._check_quotes(batch)
                return
            except pa.ArrowInvalid:
                pass
        rows = self._rows(done)
        while some := list(islice(rows, BATCH_CELLS // 4 // len(self.header))):
            columns = zip(*some, strict=True)
            yield self._check_quotes(
                as_batch([pa.array([cell or None for cell in cells], pa.string()) for cells in columns])
            )

    def _regular_batches(self) -> Iterator[pa.Table]:
        names = [str(position) for position in range(len(self.header))]
        with pa.OSFile(str(self.path)) as file:
            file.seek(self.offset)
            blocks = pyarrow.csv.open_csv(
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
            for block in blocks:
                held.append(block)
                if sum(map(len, held)) * len(names) >= BATCH_CELLS or len(held) == _MOST_BLOCKS:
                    yield pa.Table.from_batches(held).combine_chunks()
                    held = []
            if held:
                yield pa.Table.from_batches(held).combine_chunks()

    def _rows(self, done: int) -> Iterator[list[str]]:
        width, named = len(self.header), layout.extent(self.header)
        remark = None
        for line, row in self._numbered_rows(done):
            if len(row) != width and not "".join(row).strip(" \t\x1a\0"):
                continue
            if len(row) < width and layout.extent(row) == 1 and layout.is_remark(row[0]):
                # A comment may stand anywhere. Other remarks among the rows are more likely broken rows.
                if not row[0].startswith("#"):
                    remark = remark or (line, row)
                continue
            if remark and layout.filled(row):
                raise self._misfit(*remark)
            if len(row) != width:
                if len(row) < named or layout.extent(row) > width:
                    raise self._misfit(line, row)
                row = (row + [""] * width)[:width]
            yield row
        if remark:
            if "\n" in remark[1][0]:
                raise self._misfit(*remark)
            self.request.note(f"The row {quoted(remark[1][0])} under the table is left out.")

    def _numbered_rows(self, done: int) -> Iterator[tuple[int, list[str]]]:
        """The rows after the first `done`, each with the line on which it starts."""
        with self.path.open("rb") as file:
            file.seek(self.offset)
            with io.TextIOWrapper(file, encoding="utf-8", newline="") as text:
                reader = csv_reader(iter(partial(_read_line, text), ""), self.separator)
                line = self.lines_above + 1
                try:
                    for row in reader:
                        if row and (done := done - 1) < 0:
                            yield line, row
                        line = self.lines_above + reader.line_num + 1
                except csv.Error:
                    raise InputError(
                        f"line {line:,} has a quote that never closes, or is over 1 MiB long"
                    ) from None

    def _misfit(self, line: int, row: list[str]) -> InputError:
        if any("\n" in cell for cell in row):
            cause = "a quote in it may not be closed"
        elif len(row) > len(self.header):
            cause = f"a cell that holds {self.separator!r} needs quotes"
        else:
            cause = "it may be cut short"
        return InputError(
            f"line {line:,} has {len(row):,} field{'s' * (len(row) > 1)} where the header has "
            f"{len(self.header):,} ({cause}): {quoted(self.separator.join(row))}; correct it, or set "
            f"separator (--separator) if that is not {self.separator!r}, or header_row (--header-row)"
        )

    def _check_quotes(self, batch: pa.Table) -> pa.Table:
        """A stray quote swallows the rows after it, and can leave the right number of fields."""
        width, sign = len(self.header), re.escape(self.separator)
        for position, column in enumerate(batch.columns):
            cells = column.chunk(0)
            if width < 2 or b"\n" not in joined(cells)[0]:
                continue
            field = rf"[^{sign}\n]*"
            # Arrow's patterns count to 1,000 at most.
            rest, whole, start = (
                rf"{field}(?:{sign}{field}){{{count}}}" if count <= 1000 else r"[^\n]*"
                for count in (width - 1 - position, width - 1, position)
            )
            # With two columns, prose often has one comma a line; there it takes the file's end to tell.
            ending = rf"(?:{start}|{whole})?\s*" if width > 2 else r"\s*"
            inner = "*" if width > 3 else "+"
            swallowed = matches(cells, rf"^{rest}\n(?:{whole}\n){inner}{ending}$") & matches(
                cells, rf"\n.*{sign}"
            )
            if swallowed.any():
                cell = cells[int(swallowed.argmax())].as_py()
                raise InputError(
                    f"column {quoted(self.header[position])} has a quote that is not closed, so the rows "
                    f"after it run into one cell: {quoted(cell)}; remove the quote or close it"
                )
        return batch


def _read_line(text: io.TextIOWrapper) -> str:
    line = text.readline(limits.MAX_ROW_BYTES)
    if len(line) == limits.MAX_ROW_BYTES:
        raise csv.Error
    return line
