"""A table that has been read, and the record of how."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from psoengine.errors import InputError
from psoengine.spec.table import ColumnType
from psoengine.tables import names

READING_VERSION = 1

Reading = Mapping[str, Any]
Record = dict[str, Any]
"""One column's entry in a reading: its `name` and `type`, and what it takes to read new cells alike."""


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    missing: int


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame
    """Numbers are int64 or float64, dates datetime64[us], categories `category` and text `str`."""
    reading: dict[str, Any]
    """How the file and each column were read, as JSON. `read_table(like=)` and `conform` take it."""
    notes: list[str] = field(default_factory=list)
    """What was left out or assumed, as sentences."""

    @property
    def target(self) -> str | None:
        target: str | None = self.reading["target"]
        return target

    @cached_property
    def columns(self) -> list[Column]:
        return [
            Column(record["name"], record["type"], int(self.frame[record["name"]].isna().sum()))
            for record in self.reading["columns"]
        ]

    def find(self, name: str, field: str = "") -> str:
        """The column that a user means by `name`. `field` says where they typed it, for the error."""
        return names.find(name, list(self.frame.columns), field)

    def summary(self) -> dict[str, Any]:
        columns = [{"name": c.name, "type": c.type, "missing": c.missing} for c in self.columns]
        about = {"target": self.target, **self.reading["file"], "notes": self.notes}
        return {"rows": len(self.frame), "columns": columns, **about}


def make_reading(records: list[Record], target: str | None, file: dict[str, Any]) -> dict[str, Any]:
    return {"version": READING_VERSION, "target": target, "file": file, "columns": records}


def records_of(reading: Reading) -> dict[str, Record]:
    if reading.get("version") != READING_VERSION:
        raise InputError(
            f"the model's record of its table has version {reading.get('version')}, and this psoengine "
            f"reads version {READING_VERSION}; use the release that trained the model"
        )
    return {record["name"]: record for record in reading["columns"]}


def narrow(reading: Reading, columns: Iterable[str]) -> dict[str, Any]:
    """The reading of these columns alone, in this order."""
    records = records_of(reading)
    return {**reading, "columns": [records[name] for name in columns]}
