"""How one file spells its numbers and dates, for the cells that do not show it themselves."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from psoengine.tables.cells import Distinct
from psoengine.tables.dates import ORDERS, Dates
from psoengine.tables.names import quoted
from psoengine.tables.numbers import Numbers
from psoengine.tables.source import Request


class UnsettledError(Exception):
    """The column's reading depends on columns that have not been read yet."""


class Spelling:
    def __init__(self, request: Request, separator: str | None = None) -> None:
        self.request = request
        self.separator = separator
        options = request.options
        self.marks: Sequence[str] = [options.decimal] if options.decimal else [".", ","]
        self.orders: Sequence[str] = [options.date_order] if options.date_order else ORDERS
        self.seen_marks: set[str] = set()
        self.seen_orders: set[str] = set()
        self.last_chance = False

    def facts(self) -> dict[str, Any]:
        options = self.request.options
        return {
            "decimal": options.decimal or _only(self.seen_marks),
            "date_order": options.date_order or _only(self.seen_orders),
        }

    def choose_numbers(self, readings: list[Numbers], column: Distinct, name: str) -> Numbers:
        chosen = readings[0]
        if len(readings) > 1:
            cell, row = self._example(column, readings[0].values, readings[1].values)
            mark = self.likely_mark("," if "," in cell else ".")
            if mark is None:
                self.request.doubt(
                    f"in column {quoted(name)}, {quoted(cell)} (data row {row:,}) is ambiguous: it could "
                    "have a decimal mark or a thousands separator; set decimal (--decimal) to '.' or ','"
                )
            chosen = readings[mark == ","]
        if chosen.mark:
            self.seen_marks.add(chosen.mark)
        return chosen

    def choose_dates(self, readings: list[Dates], column: Distinct, name: str, trained: str | None) -> Dates:
        trained = trained or self.request.trained.get("date_order")
        # Most dates with two-digit years also read year first. That is rare, so it takes evidence:
        # training had it, or the other readings scatter the dates over decades.
        *others, last = readings
        scattered = others and 0 < 8 * last.days_spanned < min(each.days_spanned for each in others)
        if others and last.order == "ymd" != trained and not scattered:
            readings = others
        by_order = {each.order: each for each in readings}
        if len(readings) == 1:
            self.seen_orders.update(filter(None, by_order))
            return readings[0]
        if all(np.array_equal(each.values, readings[0].values, equal_nan=True) for each in readings):
            return Dates(readings[0].values, None, readings[0].strays)
        cell, row = self._example(column, readings[0].values, readings[-1].values)
        # Nobody writes the month first with dots.
        dotted = "dmy" if re.match(r"\d+\.", cell) and "ymd" not in by_order else None
        for order in (_only(self.seen_orders), dotted, trained):
            if order in by_order:
                return by_order[order]
        self.request.doubt(
            f"in column {quoted(name)}, the date {quoted(cell)} (data row {row:,}) is ambiguous: no cell "
            "shows which part is the day and which the month; set date_order (--date-order) to "
            + " or ".join(map(str, by_order))
        )
        return readings[0]

    def _example(self, column: Distinct, one: Any, other: Any) -> tuple[str, int]:
        """A cell that two readings disagree on."""
        if not self.last_chance:
            raise UnsettledError
        return column.first((one != other) & ((one == one) | (other == other)))

    def likely_mark(self, written: str) -> str | None:
        """The decimal mark to assume where every number looks like 1.234, or every one like 1,234."""
        if len(self.seen_marks) == 1:
            return _only(self.seen_marks)
        trained = self.request.trained
        mark: str | None = trained.get("decimal")
        if mark and (mark == written or self.separator in (None, trained.get("separator"))):
            return mark
        # Programs that write decimal commas separate fields with something else, mostly semicolons.
        return "." if self.separator == "," or (written == "." and self.separator != ";") else None


def _only(seen: set[str]) -> str | None:
    return next(iter(seen)) if len(seen) == 1 else None
