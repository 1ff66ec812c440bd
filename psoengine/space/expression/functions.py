"""The functions that an expression may call."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from psoengine.errors import InputError
from psoengine.space.expression.operators import Operation, choose, elementwise, product
from psoengine.space.expression.values import Scope, Value, flat, numeric, size_of, truth, whole_number


@dataclass(frozen=True)
class Function:
    apply: Operation
    arguments: int | None = 1
    """None for one or more."""


def _reduction(function: Callable[..., Value], convert: Callable[[Value], Value] = numeric) -> Operation:
    """Reduce all of a point's elements to one."""

    def apply(scope: Scope, value: Value) -> Value:
        scope.spend(size_of(value))
        return function(flat(convert(value)), axis=1)

    return apply


def _statistic(function: Callable[..., Value]) -> Operation:
    """A reduction that has no answer for an empty vector."""
    reduction = _reduction(function)
    return lambda scope, value: reduction(scope, value) if size_of(value) else np.array([np.nan])


def _extreme(of_two: np.ufunc) -> Operation:
    """Of one vector, or element by element of several values."""
    of_vector, of_pair = _statistic(of_two.reduce), elementwise(of_two)

    def apply(scope: Scope, *values: Value) -> Value:
        if len(values) == 1:
            return of_vector(scope, values[0])
        return reduce(lambda left, right: of_pair(scope, left, right), values)

    return apply


def _vector(scope: Scope, value: Value) -> Value:
    if value.ndim == 1:
        raise InputError("a vector is needed, not a single value")
    scope.spend(size_of(value))
    return value


def _along(function: Callable[..., Value]) -> Operation:
    return lambda scope, value: function(numeric(_vector(scope, value)), axis=-1)


def _roll(scope: Scope, value: Value, shift: Value) -> Value:
    places = whole_number(shift, "the shift") % max(value.shape[-1], 1)
    return np.roll(_vector(scope, value), places, axis=-1)


def _length(scope: Scope, value: Value) -> Value:
    """A single value has length 1, as a layer width does among lists of widths."""
    return np.array([value.shape[1] if value.ndim > 1 else 1], dtype=float)


def sphere(x: Value, axis: int) -> Value:
    return np.asarray((x * x).sum(axis))


def rastrigin(x: Value, axis: int) -> Value:
    return np.asarray((x * x + 10 * (1 - np.cos(2 * np.pi * x))).sum(axis))


def ackley(x: Value, axis: int) -> Value:
    bowl, ripple = np.sqrt((x * x).mean(axis)), np.cos(2 * np.pi * x).mean(axis)
    return np.asarray(-20 * np.expm1(-0.2 * bowl) + (np.e - np.exp(ripple)))


def griewank(x: Value, axis: int) -> Value:
    ripple = np.cos(x / np.sqrt(np.arange(1, x.shape[axis] + 1))).prod(axis)
    return np.asarray((x * x).sum(axis) / 4000 + (1 - ripple))


def rosenbrock(x: Value, axis: int) -> Value:
    if x.shape[axis] < 2:
        raise InputError("rosenbrock needs a vector of 2 or more")
    return np.asarray((100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis))


_AS_IN_NUMPY = (
    *("abs", "sign", "floor", "ceil", "round", "sqrt", "exp", "expm1", "log", "log2", "log10", "log1p"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "isnan"),
)

FUNCTIONS: dict[str, Function] = {
    **{name: Function(elementwise(getattr(np, name))) for name in _AS_IN_NUMPY},
    "sigmoid": Function(elementwise(lambda x: 1 / (1 + np.exp(-x)))),
    "atan2": Function(elementwise(np.arctan2), 2),
    "hypot": Function(elementwise(np.hypot), 2),
    "clip": Function(elementwise(lambda x, low, high: np.minimum(np.maximum(x, low), high)), 3),
    "where": Function(choose, 3),
    "min": Function(_extreme(np.minimum), None),
    "max": Function(_extreme(np.maximum), None),
    "sum": Function(_reduction(np.add.reduce)),
    "prod": Function(_reduction(np.multiply.reduce)),
    "norm": Function(_reduction(np.linalg.norm)),
    "any": Function(_reduction(np.any, truth)),
    "all": Function(_reduction(np.all, truth)),
    **{name: Function(_statistic(getattr(np, name))) for name in ("mean", "median", "std", "var")},
    **{name: Function(_along(getattr(np, name))) for name in ("cumsum", "diff", "sort")},
    "roll": Function(_roll, 2),
    "dot": Function(product, 2),
    "len": Function(_length),
    **{
        test.__name__: Function(_statistic(test))
        for test in (sphere, rastrigin, ackley, griewank, rosenbrock)
    },
}
