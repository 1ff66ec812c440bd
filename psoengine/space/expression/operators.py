"""What the operators do to values."""

from collections.abc import Callable, Sequence

import numpy as np

from psoengine.errors import InputError
from psoengine.space.expression.values import Scope, Value, describe, flat, numeric, size_of, truth

Operation = Callable[..., Value]
"""Takes the scope, then the operands."""


def elementwise(function: Callable[..., Value]) -> Operation:
    return lambda scope, *values: function(*scope.align(*map(numeric, values)))


def equal(scope: Scope, left: Value, right: Value) -> Value:
    return np.asarray(np.equal(*scope.align(left, right)), dtype=bool)


def same(scope: Scope, left: Value, right: Value) -> Value:
    """Equality of whole lists, which may differ in length."""
    if left.shape[1:] != right.shape[1:]:
        return np.array([False])
    return np.asarray(flat(equal(scope, left, right)).all(axis=1))


def contains(scope: Scope, item: Value, vector: Value) -> Value:
    if vector.ndim != 2:
        raise InputError(f"'in' needs a list or a vector on its right, not {describe(vector)}")
    scope.spend(size_of(item) * size_of(vector))
    found = np.asarray(np.equal(flat(item)[:, :, None], vector[:, None, :]).any(axis=2))
    return found.reshape(len(found), *item.shape[1:])


def choose(scope: Scope, condition: Value, chosen: Value, otherwise: Value) -> Value:
    return np.where(*scope.align(truth(condition), chosen, otherwise))


def stack(scope: Scope, items: Sequence[Value]) -> Value:
    if not items:
        return np.empty((1, 0))
    if any(item.shape[1:] != items[0].shape[1:] for item in items) or items[0].ndim > 2:
        raise InputError("a list holds single values, or vectors of one size")
    scope.spend(len(items) * size_of(items[0]))
    return np.stack(np.broadcast_arrays(*items), axis=1)


def product(scope: Scope, left: Value, right: Value) -> Value:
    """The matrix product, of vectors or matrices."""
    if left.ndim == 1 or right.ndim == 1 or left.shape[-1] != right.shape[1]:
        raise InputError(f"cannot multiply {describe(left)} by {describe(right)}")
    rows = numeric(left if left.ndim == 3 else left[:, None, :])
    columns = numeric(right if right.ndim == 3 else right[:, :, None])
    scope.spend(rows.shape[1] * columns.shape[2] * max(rows.shape[2], 1))
    result = rows @ columns
    return result.reshape(len(result), *left.shape[1:-1], *right.shape[2:])


def pick(scope: Scope, value: Value, indices: Sequence[Value]) -> Value:
    """`value[i]` or `value[i, j]`. A vector of indices picks a vector of elements."""
    if len(indices) >= value.ndim:
        raise InputError(f"too many indices for {describe(value)}")
    aligned = scope.align(*map(numeric, indices))
    depth, rest = aligned[0].ndim, value.shape[1 + len(indices) :]
    if depth + len(rest) > 3:
        raise InputError("lists may be nested only two deep")
    scope.spend(max(map(size_of, aligned)) * int(np.prod(rest)))
    for index, size in zip(aligned, value.shape[1:], strict=False):
        fits = (index >= -size) & (index < size) & (index == np.floor(index))
        if not fits.all():
            raise InputError(f"there is no index {index[~fits][0]:g} in {describe(value)}; the first is 0")
    points = np.arange(len(value)).reshape(-1, *[1] * (depth - 1))
    return np.asarray(value[(points, *(index.astype(np.intp) for index in aligned))])
