"""Arithmetic on listed and stepped values, in which 0.1 + 0.2 is 0.3."""

import numpy as np

from psoengine.space.expression.operators import Operation, elementwise
from psoengine.space.expression.values import Scope, Value, flat, numeric

_DIGITS = 12
_ROUNDING = 4e-15  # the error that a few float operations can gather, as a share of their largest number


def _tidy(result: Value, largest: Value | float = 0.0) -> Value:
    """The short decimal that lies within rounding of each result, if one does. A third stays a third."""
    if result.dtype.kind != "f" or (result == np.rint(result)).all():
        return result
    scale = np.maximum(np.abs(result), largest)
    power = 10.0 ** np.clip(_DIGITS - np.ceil(np.log10(scale)), 0, 22)  # beyond 22, powers are not exact
    short = np.rint(result * power) / power
    return np.where(np.abs(short - result) <= _ROUNDING * scale, short, result)


def tidied(operation: Operation) -> Operation:
    return lambda scope, *values: _tidy(operation(scope, *values))


def tidied_sum(operation: Operation) -> Operation:
    """Where the elements of a vector may cancel, the rounding is that of the largest."""

    def apply(scope: Scope, vector: Value, *others: Value) -> Value:
        result = operation(scope, vector, *others)
        largest = np.abs(flat(numeric(vector))).max(axis=1, initial=0)
        return _tidy(result, largest.reshape(-1, *[1] * (result.ndim - 1)))

    return apply


def _add(x: Value, y: Value) -> Value:
    return _tidy(x + y, np.maximum(np.abs(x), np.abs(y)))


def _floor_divide(x: Value, y: Value) -> Value:
    quotient = _tidy(x / y)
    return np.where(_tidy(quotient * y) == x, np.floor(quotient), x // y)


add = elementwise(_add)
subtract = elementwise(lambda x, y: _add(x, -y))
floor_divide = elementwise(_floor_divide)
remainder = elementwise(
    lambda x, y: np.where(_tidy(_floor_divide(x, y) * y) == x, 0.0, _tidy(x % y, np.abs(x)))
)
