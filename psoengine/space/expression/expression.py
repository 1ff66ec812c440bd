"""An expression, evaluated for one point or for many at once."""

import ast
import math
import reprlib
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np

from psoengine.errors import Fault, InputError
from psoengine.space.expression import syntax
from psoengine.space.expression.compiler import Compiler
from psoengine.space.expression.values import (
    BASE_COST,
    COST_PER_CELL,
    MOST_COST,
    Scope,
    SplitBatchError,
    Value,
    describe,
    flat,
    from_column,
    from_item,
)

_SIGNS: dict[type[ast.cmpop], str] = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Is: "==",
    ast.IsNot: "!=",
    ast.In: "in",
    ast.NotIn: "not in",
}
_SHORT = reprlib.Repr()
_SHORT.maxstring = 100

_Pieces = list[tuple[Value, Value]]
"""Results for parts of a batch, each with the indices of its points."""


class Expression:
    """Arithmetic and logic over named values. Whatever is wrong with it raises `InputError` for `field`.

    A result with no finite answer, such as `1 / 0` or `log(-1)`, is an infinity or NaN and not an error.
    With `discrete`, arithmetic on those names and on constants is decimal: 0.1 + 0.2 is 0.3.
    """

    def __init__(self, text: str, field: str = "", discrete: Collection[str] | None = None) -> None:
        self.text, self.field, self._discrete = text, field, discrete
        try:
            self._compile(*syntax.parse(text))
        except InputError as error:
            raise self._error(str(error)) from None

    def __repr__(self) -> str:
        return f"Expression({self.text!r})"

    def __reduce__(self) -> tuple[type["Expression"], tuple[Any, ...]]:
        return Expression, (self.text, self.field, self._discrete)

    def check_names(self, known: Collection[str]) -> None:
        """Refuse a name that is not `known`, and a constant such as `pi` that hides one that is."""
        for name in sorted(self.names.difference(known)):
            close = get_close_matches(name, known, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"the names are {reprlib.repr(sorted(known))}"
            raise self._error(f"unknown name {_SHORT.repr(name)}; {hint}")
        for name in sorted(self._constants.intersection(known)):
            raise self._error(f"{name} is a constant; write `{name}` in backticks to mean the name")

    def comparisons(self) -> list[tuple["Expression", str, "Expression"]]:
        """The links of a top-level comparison: `0 < x <= 1` has two. Any other expression has none."""
        if not isinstance(self._tree, ast.Compare):
            return []
        sides = [self._part(node) for node in (self._tree.left, *self._tree.comparators)]
        return [(sides[at], _SIGNS[type(test)], sides[at + 1]) for at, test in enumerate(self._tree.ops)]

    @property
    def texts(self) -> set[str]:
        """The constants that are text."""
        return {atom.constant for atom in self._atoms.values() if isinstance(atom.constant, str)}

    def thresholds(self, name: str) -> list[float] | None:
        """The numbers that `name` is compared with; None if it is used in any other way."""
        if name not in self.names:
            return []
        uses = {stand_in for stand_in, atom in self._atoms.items() if atom.name == name}
        numbers: list[float] = []
        for node in ast.walk(self._tree):
            sides = [node.left, *node.comparators] if isinstance(node, ast.Compare) else []
            own = [side for side in sides if isinstance(side, ast.Name) and side.id in uses]
            others = [self._part(side) for side in sides if side not in own] if own else []
            if others and not any(other.names for other in others):
                uses -= {side.id for side in own}
                for other in others:
                    items = other.evaluate_many({}, 1, vectors=True)[0].tolist()
                    numbers += [
                        item for item in items if isinstance(item, int | float) and not math.isnan(item)
                    ]
        return None if uses else numbers

    def evaluate(self, values: Mapping[str, Any]) -> Any:
        """The result for one point: a float, bool, text, None or list. A vector of truths must all hold."""
        [(_, result)] = self._evaluate({}, 1, values)
        return result.tolist()[0]

    def evaluate_many(
        self,
        columns: Mapping[str, Any],
        count: int,
        shared: Mapping[str, Any] | None = None,
        *,
        vectors: bool = False,
    ) -> Value:
        """What `evaluate` gives for each of `count` points, in shape (count,).

        Each of `columns` has a leading axis of points; `shared` values are the same for all. With `vectors`,
        the result may be a vector, and the shape is (count, size): size 1 for single values.
        """
        pieces = self._evaluate(columns, count, shared or {}) if count else [(np.arange(0), np.empty(0))]
        if vectors:
            pieces = [(points, flat(result)) for points, result in pieces]
        shape = pieces[0][1].shape[1:] if vectors else ()
        for _, result in pieces:
            if result.shape[1:] != shape:
                rule = (
                    "its size changes from point to point" if vectors else "reduce it with sum, mean or max"
                )
                raise self._error(f"the result is {describe(result)}: {rule}")
        results = np.empty((count, *shape), np.result_type(*{result.dtype for _, result in pieces}))
        for points, result in pieces:
            results[points] = result
        return results

    def _compile(self, tree: ast.expr, atoms: syntax.Atoms) -> None:
        compiler = Compiler(atoms, self._discrete)
        self._tree, self._atoms, self._run = tree, atoms, compiler.compile(tree)
        self.names = frozenset(compiler.names)
        self._constants = frozenset(compiler.constants)

    def _part(self, node: ast.expr) -> "Expression":
        part = object.__new__(Expression)
        part.text, part.field = syntax.source_of(node, self._atoms), self.field
        part._discrete = self._discrete
        part._compile(node, self._atoms)
        return part

    def _error(self, rule: str) -> InputError:
        return InputError(faults=(Fault(self.field, rule, _SHORT.repr(self.text)),))

    def _evaluate(self, columns: Mapping[str, Any], count: int, shared: Mapping[str, Any]) -> _Pieces:
        try:
            common = {name: from_item(shared[name]) for name in self.names if name in shared}
            limit = min(BASE_COST + COST_PER_CELL * sum(value.size for value in common.values()), MOST_COST)
            own: dict[str, Value] = {}
            mixed: dict[str, list[Any]] = {}
            for name in self.names.intersection(columns):
                column = np.asarray(columns[name])
                if (value := from_column(column)) is None:
                    mixed[name] = column.tolist()
                else:
                    own[name] = value
            with np.errstate(all="ignore"):
                if not mixed:
                    return self._batch(np.arange(count), own, common, limit)
                pieces = []
                for points in _groups(mixed):
                    choices = {name: from_item(items[points[0]]) for name, items in mixed.items()}
                    values = {name: value[points] for name, value in own.items()}
                    pieces += self._batch(points, values, common | choices, limit)
                return pieces
        except InputError as error:
            raise self._error(str(error)) from None

    def _batch(self, points: Value, own: dict[str, Value], common: dict[str, Value], limit: int) -> _Pieces:
        """Halve a batch that fails: the error may lie in a branch that no single point takes."""
        try:
            result = self._run(Scope(common | own, len(points), limit))
        except (InputError, SplitBatchError):
            if len(points) == 1:
                raise
        else:
            all_hold = result.dtype.kind == "b" and result.ndim > 1
            return [(points, np.asarray(flat(result).all(axis=1)) if all_hold else result)]
        pieces = []
        for half in (slice(len(points) // 2), slice(len(points) // 2, None)):
            pieces += self._batch(
                points[half], {name: value[half] for name, value in own.items()}, common, limit
            )
        return pieces


def _groups(mixed: Mapping[str, list[Any]]) -> list[Value]:
    """The points that have the same choices, which can then be shared values of whatever shape."""
    groups: dict[str, list[int]] = {}
    for point, choices in enumerate(zip(*mixed.values(), strict=True)):
        groups.setdefault(repr(choices), []).append(point)
    return [np.array(points) for points in groups.values()]
