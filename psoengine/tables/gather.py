"""Collecting a file's batches into columns, without ever holding all of its text."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from psoengine.errors import InputError
from psoengine.tables import limits
from psoengine.tables.cells import Distinct, trimmed, without_gaps
from psoengine.tables.columns import Cells, Role
from psoengine.tables.dates import Dates
from psoengine.tables.native import as_text, native_values
from psoengine.tables.numbers import Numbers, mostly_numbers, plain_numbers, read_numbers
from psoengine.tables.spelling import Spelling

_MANY_ROWS = 2_000


class Collector:
    """One column. It keeps values while each batch gives them beyond doubt, and otherwise text."""

    def __init__(self, role: Role, spelling: Spelling, keep_text: bool = False) -> None:
        self.role = role
        self.spelling = spelling
        self.keep_text = keep_text or role.type not in (None, "number", "date")
        self._lost = False
        self._presumed: str | None = None
        self._chunks: list[pa.DictionaryArray] = []
        self._values = bytearray()  # grows in place, where joining arrays would need twice the memory
        self._dates = False
        self._mark: str | None = None
        self._unit: str | None = None
        self._integers = True

    @property
    def needs_text(self) -> bool:
        """Whether the text turned out to be needed after some was let go."""
        presumed = self._presumed
        return self._lost or bool(
            presumed and presumed != (self._mark or self.spelling.likely_mark(presumed))
        )

    def add(self, cells: pa.Array) -> None:
        if self._lost:
            return
        if pa.types.is_dictionary(cells.type):
            cells = cells.dictionary_decode()
        if not self.keep_text:
            if self._add_values(cells):
                return
            self.keep_text, self._lost = True, bool(self._values)
            self._values = bytearray()
        self._chunks.append(as_text(cells).dictionary_encode())

    def result(self) -> Cells:
        if self.keep_text:
            return Distinct.of(self._chunks)
        if self._dates:
            return Dates(np.frombuffer(self._values, "datetime64[us]"))
        return Numbers(np.frombuffer(self._values), self._mark, self._integers, unit=self._unit or "")

    def _add_values(self, cells: pa.Array) -> bool:
        read = self._read_text(cells) if pa.types.is_string(cells.type) else native_values(cells)
        if isinstance(read, Dates) and self.role.type != "number":
            self._dates = True
        elif isinstance(read, Numbers) and not read.codes and self._unit in (None, read.unit):
            self._mark, self._unit = self._mark or read.mark, read.unit
            self._integers &= read.integers
            if read.mark:
                self.spelling.seen_marks.add(read.mark)
        else:
            return False
        self._values += np.ascontiguousarray(read.values).view(np.uint8).data
        return True

    def _read_text(self, cells: pa.Array) -> Numbers | None:
        if self.role.type == "date":
            return None
        marks = [self._mark] if self._mark else self.spelling.marks
        if plain := plain_numbers(cells, marks):
            return plain
        # Thousands of cells like 1.234 are slow to keep as text, so presume a decimal mark and check later.
        for mark in marks if len(cells) > _MANY_ROWS else ():
            if self._presumed in (None, mark) and (plain := plain_numbers(cells, [mark])):
                self._presumed = mark
                return replace(plain, mark=None)
        cells = without_gaps(trimmed(cells))
        # Among the target's numbers, a word such as "none" may be a class.
        if self.role.is_target:
            return None
        if not self._values and (cells.null_count == len(cells) or not mostly_numbers(cells)):
            return None
        first, *others = read_numbers(cells, marks)
        return None if others or first.strays is not None else first


def gather(
    batches: Callable[[], Iterator[pa.Table]], roles: dict[int, Role], spelling: Spelling
) -> list[Cells]:
    """The cells of the columns at the positions in `roles`."""
    collectors = {position: Collector(role, spelling) for position, role in roles.items()}
    _feed(batches(), collectors)
    again = {at: Collector(roles[at], spelling, keep_text=True) for at in roles if collectors[at].needs_text}
    if again:
        _feed(batches(), again)
    collectors |= again
    return [collectors.pop(position).result() for position in roles]


def _feed(batches: Iterator[pa.Table], collectors: dict[int, Collector]) -> None:
    rows = 0
    for batch in batches:
        rows += batch.num_rows
        limits.check_shape(rows, batch.num_columns)
        for position, collector in collectors.items():
            column = batch.column(position)
            collector.add(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())
    if not rows:
        raise InputError("the table has a header but no rows of data")
