"""What the reader asks of a file format, and what it tells one."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa

from psoengine.errors import InputError
from psoengine.spec.table import TableOptions
from psoengine.tables.names import fold
from psoengine.tables.table import Reading, Record, records_of

BATCH_CELLS = 1_000_000
"""Enough to spread the cost of each call into Arrow, and small beside a table that is large."""


@dataclass
class Request:
    """One call to the reader: what the caller knows, and what they will be told."""

    options: TableOptions
    target: str | None = None
    like: Reading | None = None
    provisional: bool = False
    notes: list[str] = field(default_factory=list)

    @cached_property
    def known(self) -> dict[str, Record]:
        return records_of(self.like) if self.like else {}

    @cached_property
    def expected(self) -> set[str]:
        """Folded names that the header should hold."""
        return set(map(fold, [self.target] if self.target else self.known))

    @property
    def trained(self) -> Mapping[str, Any]:
        """How the training file was saved."""
        file: Mapping[str, Any] = self.like["file"] if self.like else {}
        return file

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes.append(sentence)

    def doubt(self, message: str) -> None:
        """Stop at something that only the user can settle. A provisional reading notes it and goes on."""
        if not self.provisional:
            raise InputError(message)
        self.note(f"{message[0].upper()}{message[1:]}.")


@dataclass
class Source:
    header: list[str]
    batches: Callable[[], Iterator[pa.Table]]
    """The rows under the header, from the top on each call. Cells are text unless the format types them."""
    file: dict[str, Any]
    """`format`, and whichever of `encoding`, `separator`, `sheet` and `header_row` it has."""


def as_batch(columns: list[Any]) -> pa.Table:
    return pa.table(columns, names=[str(position) for position in range(len(columns))])
