"""Values while an expression runs, and what running it may cost.

Every value is an array whose first axis runs over the points, or has length 1 when they share it. The other
axes make it a scalar, a vector or a matrix. Numbers are floats, so no power can grow without bound.
"""

import math
import reprlib
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psoengine.errors import InputError

Value = NDArray[Any]

BASE_COST = 1_000_000
"""Elements that one point may compute, and `COST_PER_CELL` more for each shared element, to `MOST_COST`."""
COST_PER_CELL = 200
MOST_COST = 100_000_000
_BATCH_COST = 8_000_000


class SplitBatchError(Exception):
    """These points cannot be evaluated together, though fewer might."""


class Scope:
    """The names and the running cost of one batch."""

    __slots__ = ("_count", "_limit", "_spent", "_values")

    def __init__(self, values: Mapping[str, Value], count: int, limit: int) -> None:
        self._values, self._count, self._limit, self._spent = values, count, limit, 0

    def look_up(self, name: str) -> Value:
        if name not in self._values:
            raise InputError(f"{name!r} has no value")
        return self._values[name]

    def spend(self, elements: int) -> None:
        """Charge for one point's share of a step, before the step takes any memory."""
        self._spent += elements
        if self._spent > self._limit:
            raise InputError(f"too costly: one evaluation may compute at most {self._limit:,} numbers")
        if self._count > 1 and self._spent * self._count > _BATCH_COST:
            raise SplitBatchError

    def align(self, *values: Value) -> list[Value]:
        """Make values fit element by element: a scalar fits anything, and a vector each row of a matrix."""
        widest = max(values, key=lambda value: value.ndim)
        self.spend(size_of(widest))
        aligned = []
        for value in values:
            missing = widest.ndim - value.ndim
            if value.shape[1:] != widest.shape[1 + missing :]:
                raise InputError(f"sizes differ: {describe(value)} and {describe(widest)}")
            aligned.append(value[(slice(None), *[None] * missing)] if missing else value)
        return aligned


def size_of(value: Value) -> int:
    return math.prod(value.shape[1:])


def describe(value: Value) -> str:
    if value.ndim == 1:
        return "a single value"
    return (
        f"a vector of {value.shape[1]}" if value.ndim == 2 else "a {} by {} matrix".format(*value.shape[1:])
    )


def from_column(column: Value) -> Value | None:
    """One name's values for many points. None where categories mix lists, numbers and other things."""
    if column.dtype.kind in "bf":
        return column if column.dtype.kind == "b" else column.astype(float, copy=False)
    if column.dtype.kind in "iu":
        return column.astype(float)
    column = column.astype(object, copy=False)
    kinds = set(map(type, column.flat))
    if kinds <= {str, type(None)}:
        return column
    if kinds <= {bool}:
        return column.astype(bool)
    return _to_floats(column) if all(issubclass(kind, Real) for kind in kinds) else None


def from_item(item: object) -> Value:
    """One value, shared by all points."""
    array = item if isinstance(item, np.ndarray) else np.array(item, dtype=object)
    if array.ndim > 2:
        raise InputError("lists may be nested only two deep")
    value = from_column(array[None])
    return array[None] if value is None else value


def numeric(value: Value) -> Value:
    """True counts as 1, and null as NaN."""
    if value.dtype.kind == "f":
        return value
    if value.dtype.kind == "O":
        for item in value.flat:
            if item is not None and not isinstance(item, Real):
                raise InputError(f"a number is needed, not {reprlib.repr(item)}")
    return _to_floats(value)


def truth(value: Value) -> Value:
    """Zero, NaN, null and empty text are false."""
    if value.dtype.kind == "f":
        return np.asarray(np.abs(value) > 0)
    return value.astype(bool, copy=False)


def whole_number(value: Value, role: str) -> int:
    """A count that shapes the result, so it must be the same for every point of a batch."""
    value = numeric(value)
    if value.ndim > 1 or not float(value[0]).is_integer():
        raise InputError(f"{role} must be one whole number")
    if (value != value[0]).any():
        raise SplitBatchError
    return int(value[0])


def flat(value: Value) -> Value:
    """Each point's elements in one row."""
    return value.reshape(len(value), size_of(value))


def _to_floats(value: Value) -> Value:
    try:
        return value.astype(float)
    except OverflowError:
        raise InputError("a number is too large") from None
