"""Giving each column its type, and asking where the cells allow more than one reading."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from psoengine.errors import InputError
from psoengine.tables import dates, labels, numbers
from psoengine.tables.cells import Distinct, Mask, present, without_gaps
from psoengine.tables.names import fold, quoted
from psoengine.tables.native import as_text
from psoengine.tables.source import Request
from psoengine.tables.spelling import Spelling, UnsettledError
from psoengine.tables.table import Record

Cells = Distinct | numbers.Numbers | dates.Dates
"""A column as gathered: its text, or its values where those were beyond doubt."""

_FEW_VALUES = 10
_DATE_WORDS = re.compile(r"\b(?:date|datetime|day|datum|fecha|dob)\b")


@dataclass(frozen=True)
class Role:
    """What is known of a column before its cells are seen."""

    name: str
    given: str | None = None
    """The type in the user's options, or `as typed` for a column that training did not use."""
    known: Record | None = None
    is_target: bool = False

    @property
    def type(self) -> str | None:
        return self.known["type"] if self.known else self.given

    @property
    def forgiving(self) -> bool:
        """Whether the user has said that a cell which does not fit the type is missing."""
        return self.given is not None or bool(self.known and self.known.get("forgiving"))

    @property
    def may_be_unused(self) -> bool:
        """In new rows, ids and the target may hold anything."""
        return bool(self.known and (self.known.get("unique") or self.is_target))


@dataclass
class Typed:
    values: Any
    type: str
    details: Record = field(default_factory=dict)


def type_columns(roles: list[Role], cells: list[Cells], spelling: Spelling) -> list[tuple[Any, Record]]:
    """Each column's values and record. Empties `cells` as it goes, to hold one copy of the table."""
    typed: dict[int, Typed] = {}
    waiting = dict(enumerate(cells))
    cells.clear()
    # A column in doubt waits for the others, which may show how the file spells numbers and dates.
    for spelling.last_chance in (False, True):
        for position in list(waiting):
            try:
                typed[position] = _Typist(roles[position], spelling).type(waiting[position])
            except UnsettledError:
                continue
            del waiting[position]
    return [
        (typed[at].values, {"name": role.name, "type": typed[at].type, **typed[at].details})
        for at, role in enumerate(roles)
    ]


class _Typist:
    def __init__(self, role: Role, spelling: Spelling) -> None:
        self.role = role
        self.spelling = spelling
        self.request: Request = spelling.request

    def type(self, cells: Cells) -> Typed:
        if isinstance(cells, dates.Dates):
            return Typed(cells.values, "date")
        if isinstance(cells, numbers.Numbers):
            return self._finish_numbers(cells)
        wanted = self.role.type
        if wanted == "as typed":
            return Typed(labels.as_typed(cells), "text")
        if wanted in ("category", "text"):
            return self._labels(cells)
        values = without_gaps(cells.cells)
        if wanted is None and values.null_count == len(values):
            named = self._labels(cells)
            return named if len(named.values.categories) else self._finish_numbers(_no_numbers(cells))
        typed = None
        if wanted == "number" or (wanted is None and numbers.mostly_numbers(values)):
            typed = self._numbers(cells, values)
        if wanted == "date" or (wanted is None and not typed and dates.mostly_dates(values)):
            typed = self._dates(cells, values)
        return typed or (Typed(labels.as_typed(cells), "text") if wanted else self._labels(cells))

    def _numbers(self, column: Distinct, cells: pa.Array) -> Typed | None:
        role = self.role
        readings = numbers.read_numbers(cells, self.spelling.marks)
        first = readings[0]
        distinct = len(cells) - cells.null_count
        few = distinct <= _FEW_VALUES and 2 * distinct <= len(column.codes)
        if first.codes and (role.type is None or role.may_be_unused):
            return None
        if role.type is None and role.is_target and few and (first.unit.isalpha() or _has_none(column)):
            return None  # classes such as "36 months", or 1, 2 and "none"
        if first.strays is not None:
            # Doors of 2, 4 or "5more" are categories, and so are tickets such as 1601 and "PC 17599".
            grades = first.integers and (few or first.strays.sum() > 2 * _FEW_VALUES)
            if grades and role.type is None:
                return None
            if not self._accept_strays(column, cells, first.strays, "number", sure=first.mark is not None):
                return None
        chosen = self.spelling.choose_numbers(readings, column, role.name)
        return self._finish_numbers(replace(chosen, values=chosen.values[column.codes]))

    def _finish_numbers(self, read: numbers.Numbers) -> Typed:
        role, values = self.role, read.values
        trained = (role.known or {}).get("unit", read.unit)
        if read.unit not in ("", trained):
            raise InputError(
                f"column {quoted(role.name)} is in {read.unit}, but was in {trained} in training"
            )
        if (infinite := np.isinf(values)).any():
            values = np.where(infinite, np.nan, values)
            self.request.note(f"Column {quoted(role.name)}: {infinite.sum():,} infinite values are missing.")
        if role.type == "date":
            return self._dates_from_numbers(values)
        if role.type is None and not role.is_target and _holds_dates(role.name, values):
            self.request.note(f"Column {quoted(role.name)} holds dates written as numbers.")
            return self._dates_from_numbers(values)
        details: Record = {"unit": read.unit} if read.unit else {}
        if role.forgiving:
            details["forgiving"] = True
        gaps = np.isnan(values)
        if not numbers.is_whole(values) or (role.is_target and not read.integers):
            return Typed(values, "number", details)
        if gaps.any():
            return Typed(
                pd.Series(values).astype("Int64").array if role.is_target else values, "number", details
            )
        if not role.known and all(len(pd.unique(some)) == len(some) for some in (values[:256], values)):
            details["unique"] = True
        return Typed(values.astype(np.int64), "number", details)

    def _dates_from_numbers(self, values: Any) -> Typed:
        moments = dates.from_numbers(values)
        strays = np.isnat(moments) & ~np.isnan(values)
        if strays.any():
            column = Distinct.of([as_text(pa.array(values, from_pandas=True)).dictionary_encode()])
            chosen = np.zeros(len(column.cells), bool)
            chosen[column.codes[strays]] = True
            self._accept_strays(column, column.cells, chosen, "date")
        return Typed(moments, "date")

    def _dates(self, column: Distinct, cells: pa.Array) -> Typed | None:
        role = self.role
        readings = dates.read_dates(cells, self.spelling.orders)
        if readings[0].strays is not None and role.type == "date":
            counted = dates.from_numbers(numbers.read_numbers(cells, ".")[0].values)
            filled = [np.where(np.isnat(each.values), counted, each.values) for each in readings]
            readings = [
                dates.Dates(values, each.order, present(cells) & np.isnat(values))
                for each, values in zip(readings, filled, strict=True)
            ]
        strays = readings[0].strays
        if strays is not None and strays.any():
            # Days first in some rows and months first in others.
            mixed = dates.mostly_dates(cells.filter(strays)) and 2 * strays.sum() <= len(cells)
            if not self._accept_strays(column, cells, strays, "date", sure=mixed):
                return None
        chosen = self.spelling.choose_dates(readings, column, role.name, (role.known or {}).get("order"))
        details: Record = {"order": chosen.order} if chosen.order else {}
        return Typed(
            chosen.values[column.codes], "date", details | ({"forgiving": True} if role.forgiving else {})
        )

    def _accept_strays(
        self, column: Distinct, cells: pa.Array, strays: Mask, kind: str, sure: bool = False
    ) -> bool:
        """Whether the column has this type although some cells do not fit it.

        Unless the others make it `sure`, a column with many strays is taken for categories or text.
        """
        role = self.role
        count, filled = column.rows(strays), column.rows(present(cells))
        cell, row = column.first(strays)
        name, example = quoted(role.name), f"{quoted(cell)} in data row {row:,}"
        if role.forgiving and (count < filled or role.known):
            self.request.note(
                f"Column {name}: {count:,} cells are no {kind}s and are missing, such as {example}."
            )
            return True
        if role.given:
            raise InputError(
                f"column {name} cannot be read as {kind}s: none of its cells is one, such as {example}"
            )
        if role.may_be_unused:
            return False
        others = f" (and {count - 1:,} more such cells)" if count > 1 else ""
        setting = quoted(f"{role.name}={kind}")
        fix = f"correct the file, or set columns (--type {setting}) to take such cells as missing"
        if role.known:
            raise InputError(f"column {name} held {kind}s in training, but has {example}{others}; {fix}")
        if count > max(1, filled // 5) and not sure:
            return False
        self.request.doubt(
            f"column {name} holds {kind}s, but also {example}{others}; {fix}, or make it a category"
            + ("; if a title stands above the header, set header_row (--header-row)" if row == 1 else "")
        )
        return True

    def _labels(self, column: Distinct) -> Typed:
        role = self.role
        column = labels.read_labels(column, role.known)
        if not role.is_target and (role.type == "text" or (role.type is None and labels.is_text(column))):
            return Typed(labels.as_typed(column), "text")
        if role.type is None:
            column, example = labels.unify_spellings(column)
            if example:
                self.request.note(
                    f"Column {quoted(role.name)}: spellings such as {example} are one category."
                )
        values = labels.as_categories(column, role.known)
        details = labels.describe_levels(values)
        if role.is_target and details.get("levels") == ["False", "True"]:
            values = values.rename_categories({"False": False, "True": True})
        return Typed(values, "category", details)


def _no_numbers(column: Distinct) -> numbers.Numbers:
    return numbers.Numbers(np.full(len(column.codes), np.nan))


def _has_none(column: Distinct) -> bool:
    return bool(pc.any(pc.is_in(pc.ascii_lower(column.cells), pa.array(["none", "nil"]))).as_py())


def _holds_dates(name: str, values: Any) -> bool:
    """Whether a column named as a date holds day counts from 1982 to 2050, or numbers like 20240131."""
    if not _DATE_WORDS.search(fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))) or re.search(r"per|/", name):
        return False
    values = values[~np.isnan(values)]
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    likely = (low >= 30_000 and high < 55_000) or (low > 19_000_000 and high < 21_000_000)
    return bool(likely and not np.isnat(dates.from_numbers(values)).any())
