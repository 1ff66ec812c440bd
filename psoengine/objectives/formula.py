"""An expression over the parameters, named constants and a table's columns."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from psoengine.errors import InputError
from psoengine.objectives.base import Context, Objective, Outcome, Plan, Setup
from psoengine.space.expression import Expression
from psoengine.space.expression.values import Value
from psoengine.spec.objective import FormulaSpec
from psoengine.spec.plain import Params

if TYPE_CHECKING:
    from psoengine.spec.study import StudySpec
    from psoengine.tables import Table

_VALUE = "value"
_PROBES = 8


class Formula(Objective):
    """Evaluates the metrics in order, then the objective. Each may use the metrics before it."""

    vectorised = True

    def __init__(self, spec: FormulaSpec, space: Mapping[str, Any], table: "Table | None") -> None:
        self._expressions = {
            name: Expression(text, f"objective.metrics.{name}") for name, text in spec.metrics.items()
        }
        if spec.expression is not None:
            self._expressions[_VALUE] = Expression(spec.expression, "objective.expression")
        used = {name for expression in self._expressions.values() for name in expression.names}
        columns = [] if table is None else [column.name for column in table.columns]
        _check_distinct(
            used, {"parameter": space, "constant": spec.constants, "metric": spec.metrics}, columns
        )
        known = {*space, *spec.constants, *columns}
        for name, expression in self._expressions.items():
            expression.check_names(known)
            known.add(name)

        self._types = {name: space[name]["type"] for name in used.intersection(space)}
        self._conditional = [name for name in self._types if space[name].get("when")]
        self._shared: dict[str, Value] = {name: np.array(value) for name, value in spec.constants.items()}
        self.notes: list[str] = []
        if table is not None and (names := [name for name in columns if name in used]):
            self._read_columns(table, names)

    def _read_columns(self, table: "Table", names: list[str]) -> None:
        rows = table.frame[names].dropna()
        if rows.empty:
            raise InputError(f"no row has a value in each of {', '.join(names)}", "objective.dataset")
        if missing := len(table.frame) - len(rows):
            self.notes.append(f"Rows left out for a gap in a column that the formula uses: {missing:,}.")
        for name in names:
            column = rows[name]
            if column.dtype.kind == "M":
                self.notes.append(f"The dates in {name!r} count as days since the earliest, {column.min()}.")
                column = (column - table.frame[name].min()) / np.timedelta64(1, "D")
            self._shared[name] = column.to_numpy(float if column.dtype.kind in "iuf" else object)

    def evaluate(self, params: Params, context: Context) -> Outcome:
        return self.evaluate_many([params])[0]

    def evaluate_many(self, batch: Sequence[Params]) -> list[Outcome]:
        try:
            return self.outcomes(batch)
        except InputError as error:
            if len(batch) == 1:
                return [Outcome(error=str(error))]
        half = len(batch) // 2
        return self.evaluate_many(batch[:half]) + self.evaluate_many(batch[half:])

    def outcomes(self, batch: Sequence[Params]) -> list[Outcome]:
        """Raises `InputError` if the formula cannot be evaluated for one of the batch."""
        columns = {
            name: _column(batch, name, kind, name in self._conditional) for name, kind in self._types.items()
        }
        results = {}
        for name, expression in self._expressions.items():
            result = expression.evaluate_many(columns, len(batch), self._shared)
            if result.dtype.kind == "O":
                raise InputError("must give a number, not text or null", expression.field)
            columns.setdefault(name, result)
            results[name] = result.astype(float).tolist()
        values = results.pop(_VALUE, None) or [None] * len(batch)
        if not results:
            return list(map(Outcome, values))
        metrics = [dict(zip(results, row, strict=True)) for row in zip(*results.values(), strict=True)]
        return list(map(Outcome, values, metrics))


def _column(batch: Sequence[Params], name: str, kind: str, conditional: bool) -> Value:
    """An inactive parameter is null."""
    if conditional or kind == "categorical":
        return np.fromiter((params.get(name) for params in batch), dtype=object, count=len(batch))
    return np.array([params[name] for params in batch], dtype=bool if kind == "binary" else float)


def _check_distinct(used: set[str], names: Mapping[str, Collection[str]], columns: Collection[str]) -> None:
    if _VALUE in names["metric"]:
        raise InputError("`value` is the objective: give it as `expression`", "objective.metrics.value")
    for name in sorted(used.union(names["metric"])):
        roles = [role for role, members in {**names, "column": columns}.items() if name in members]
        if len(roles) > 1:
            raise InputError(f"{name!r} is both a {roles[0]} and a {roles[1]}: rename one", "objective")


def plan(study: "StudySpec", table: Path | None) -> Plan:
    """Refuse a formula that works nowhere, by trying it on a few points."""
    from psoengine.space import Space

    spec = study.objective
    assert isinstance(spec, FormulaSpec)
    if study.space is None:
        raise InputError("a formula needs a space: its parameters and their ranges", "space")
    if spec.expression is None and not study.directions:
        raise InputError("is required, unless `directions` names several metrics", "objective.expression")
    definitions = {name: parameter.model_dump() for name, parameter in study.space.items()}
    formula = Formula(spec, definitions, _read(spec, table))
    returned = {*spec.metrics, *([] if spec.expression is None else [_VALUE])}
    for name in sorted((study.directions or {}).keys() - returned):
        raise InputError(f"{name!r} is not among objective.metrics", "directions")
    for index, constraint in enumerate(study.constraints):
        Expression(constraint, f"constraints.{index}").check_names({*study.space, *returned})

    space = Space(study.space)
    failures = []
    for params in space.params(space.codes(np.random.default_rng(0).random((_PROBES, space.dimensions)))):
        try:
            formula.outcomes([params])
        except InputError as error:
            failures.append(error)
        else:
            return Plan(notes=formula.notes)
    raise failures[0]


def build(setup: Setup) -> Formula:
    return Formula(setup.objective, setup.space, _read(setup.objective, setup.table))


def _read(spec: FormulaSpec, path: Path | None) -> "Table | None":
    if spec.dataset is None:
        return None
    from psoengine.tables import builtin_table, read_table

    return read_table(path, spec) if path else builtin_table(spec.dataset)
