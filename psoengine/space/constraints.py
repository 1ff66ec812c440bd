"""Constraints as residuals: an inequality holds at or below 0, an equality near 0."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import reduce

import numpy as np

from psoengine.errors import InputError
from psoengine.space.arrays import Array, Floats, Mask
from psoengine.space.expression import Expression
from psoengine.space.space import Space
from psoengine.spec.swarm import MOST_CONSTRAINTS

_TOLERANCE = 1e-4
_UNDEFINED = 1e100  # the residual where a side is NaN: broken, yet still comparable
_BARELY = 1e-12  # the residual of `a < b` where a equals b
_NEGLIGIBLE = 1e-9  # a side that is this share of its usual size is taken for a rounded 0
_MOST_RESIDUALS = 100  # a longer vector comparison is judged by its worst element

_Comparison = tuple[Expression, str, Expression]


def _numbers(sides: Sequence[Expression], columns: Mapping[str, Array], count: int) -> list[Floats] | None:
    """The sides' values, or None unless they are numbers whose sizes fit."""
    # Choices may be lists of differing sizes. A real fault comes up again when the whole is evaluated.
    with suppress(ValueError):
        values = [side.evaluate_many(columns, count, vectors=True) for side in sides]
        if all(each.dtype.kind in "biuf" for each in values) and len({v.shape[1] for v in values} - {1}) < 2:
            return [each.astype(float, copy=False) for each in values]
    return None


class Rule:
    """One comparison of a constraint, or the whole of a constraint that is only true or false."""

    def __init__(
        self, whole: Expression, comparison: _Comparison | None, sample: Mapping[str, Array]
    ) -> None:
        self.whole = whole
        self.text = whole.text
        self.is_equality = comparison is not None and comparison[1] == "=="
        self._comparison = comparison
        self._unit: float | None = 1.0  # of the residuals; None where each point has its own
        gaps = self._gaps(sample, 1)
        self.width = gaps.shape[1] if gaps is not None and 0 < gaps.shape[1] <= _MOST_RESIDUALS else 1

    def measure_in_own_units(self, columns: Mapping[str, Array], count: int) -> None:
        """Scale up the residuals of an equality between small numbers, so that one tolerance suits all.

        The unit is the least size that the sides have in `columns`, which hold parameters, and at most 1.
        """
        if self._comparison is None or not self.is_equality:
            return
        known = [side for side in self._comparison[::2] if side.names <= columns.keys()]
        if not known:
            self._unit = None
        elif (sides := _numbers(known, columns, count)) is not None:
            sizes = reduce(np.maximum, map(np.abs, sides))
            if len(sizes := sizes[np.isfinite(sizes) & (sizes > 0)]):
                real = sizes >= _NEGLIGIBLE * np.median(sizes)
                self._unit = min(float(sizes[real].min()), 1.0)

    def _gaps(self, columns: Mapping[str, Array], count: int) -> Floats | None:
        """The differences between the sides, or None where they are not numbers."""
        if self._comparison is None or (sides := _numbers(self._comparison[::2], columns, count)) is None:
            return None
        operator = self._comparison[1]
        with np.errstate(all="ignore"):
            gaps = np.subtract(*(sides[::-1] if ">" in operator else sides))
            if operator in ("<", ">"):
                gaps[gaps == 0] = _BARELY
            if self._unit is None:
                # The share levels off when the sides are far apart, so beyond it the gap itself counts.
                shares = gaps / np.maximum(*map(np.abs, sides)).clip(1e-300, 1)
                gaps += (shares - gaps).clip(-1, 1)
            elif self._unit != 1:
                gaps /= self._unit
        bounded: Floats = np.fmin(np.maximum(gaps, -_UNDEFINED), _UNDEFINED)
        return bounded

    def residuals(self, columns: Mapping[str, Array], count: int) -> Floats:
        """`width` columns, or one that stands for them all."""
        gaps = self._gaps(columns, count)
        if gaps is None or not gaps.size:
            return np.where(self.whole.evaluate_many(columns, count).astype(bool), 0.0, 1.0)[:, None]
        if gaps.shape[1] == self.width:
            return gaps
        worst: Floats = (np.abs(gaps) if self.is_equality else gaps).max(axis=1, keepdims=True)
        return worst


class Constraints:
    """Rules that are judged together. Residuals have one row a point and `len(self)` columns."""

    def __init__(self, rules: Sequence[Rule], space: Space, tolerance: float) -> None:
        self._rules = list(rules)
        self._space = space
        self.texts = [rule.text for rule in rules for _ in range(rule.width)]
        """For each column, the constraint as the user wrote it."""
        self.equalities: Mask = np.array(
            [rule.is_equality for rule in rules for _ in range(rule.width)], bool
        )
        self.tolerance = tolerance
        names = {name for rule in rules for name in rule.whole.names}
        self.parameters = sorted(names & space.parameters.keys())
        self.metrics = sorted(names - space.parameters.keys())

    def __len__(self) -> int:
        return len(self.texts)

    def residuals(self, codes: Floats, metrics: Mapping[str, Array] | None = None) -> Floats:
        """A rule that names an inactive parameter is skipped: its residual is 0."""
        residuals = np.empty((len(codes), len(self)))
        if not residuals.size:
            return residuals
        columns = {**(metrics or {}), **self._space.columns(codes, self.parameters)}
        first = 0
        for rule in self._rules:
            own = residuals[:, first : first + rule.width]
            own[:] = rule.residuals(columns, len(codes))
            if self._space.conditions:
                own[~self._space.active(codes, rule.whole.names)] = 0
            first += rule.width
        return residuals

    def excess(self, residuals: Floats, tolerance: float | Floats | None = None) -> Floats:
        """By how much each rule is broken. `tolerance` relaxes equalities: one number, or one a column."""
        allowed = self.tolerance if tolerance is None else tolerance
        return np.maximum(np.where(self.equalities, np.abs(residuals) - allowed, residuals), 0.0)

    def violation(self, residuals: Floats, tolerance: float | Floats | None = None) -> Floats:
        """The total excess of each point: 0 where it is feasible."""
        if not self._rules:
            return np.zeros(len(residuals))
        total: Floats = self.excess(residuals, tolerance).sum(axis=1)
        return total


def parse_constraints(
    texts: Sequence[str], space: Space, metrics: Collection[str] | None, tolerance: float | None
) -> tuple[Constraints, Constraints]:
    """Split constraints into those known beforehand and those on returned metrics.

    `metrics` holds the only names that the objective can return, or is None if it may return any.
    A `tolerance` is absolute. Without one, an equality's tolerance shrinks with its sides.
    """
    if len(texts) > MOST_CONSTRAINTS:
        raise InputError(f"at most {MOST_CONSTRAINTS} are allowed, not {len(texts)}", "constraints")
    known: list[Rule] = []
    returned: list[Rule] = []
    probes = space.probes() if texts else np.empty((0, space.dimensions))
    columns = space.columns(probes)
    for index, text in enumerate(texts):
        whole = Expression(text, f"constraints.{index}", space.discrete)
        others = whole.names - space.parameters.keys()
        whole.check_names({*space.parameters, "value", *(others if metrics is None else metrics)})
        sample = columns | {name: np.ones(len(probes)) for name in others}
        if whole.evaluate_many(sample, len(probes)).dtype != bool:
            raise InputError(f"{text!r} must be a comparison, such as 'a + b <= 5'", whole.field)
        sample = {name: sample[name][:1] for name in whole.names}
        comparisons = whole.comparisons()
        if comparisons and all(operator in ("<", "<=", ">", ">=", "==") for _, operator, _ in comparisons):
            rules = [Rule(whole, comparison, sample) for comparison in comparisons]
        else:
            rules = [Rule(whole, None, sample)]
        if tolerance is None:
            for rule in rules:
                rule.measure_in_own_units(columns, len(probes))
        (returned if others else known).extend(rules)
    tolerance = _TOLERANCE if tolerance is None else tolerance
    return Constraints(known, space, tolerance), Constraints(returned, space, tolerance)
