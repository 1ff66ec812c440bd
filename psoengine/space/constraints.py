"""Constraints as residuals: an inequality holds at or below 0, an equality near 0."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

import numpy as np

from psoengine.errors import InputError
from psoengine.space.arrays import Array, Floats, Mask
from psoengine.space.expression import Expression
from psoengine.space.space import Space
from psoengine.spec.swarm import MOST_CONSTRAINTS

_UNDEFINED = 1e100  # the residual where a side is NaN: broken, yet still comparable
_BARELY = 1e-12  # the residual of `a < b` where a equals b
_MOST_RESIDUALS = 100  # a longer vector comparison is judged by its worst element

_Comparison = tuple[Expression, str, Expression]


class Rule:
    """One comparison of a constraint, or the whole of a constraint that is only true or false."""

    def __init__(
        self, whole: Expression, comparison: _Comparison | None, sample: Mapping[str, Array]
    ) -> None:
        self.whole = whole
        self.text = whole.text
        self.is_equality = comparison is not None and comparison[1] == "=="
        self._comparison = comparison
        gaps = self._gaps(sample, 1)
        self.width = gaps.shape[1] if gaps is not None and 0 < gaps.shape[1] <= _MOST_RESIDUALS else 1

    def _gaps(self, columns: Mapping[str, Array], count: int) -> Floats | None:
        """The differences between the sides, or None where they are not numbers."""
        if self._comparison is None:
            return None
        left_side, operator, right_side = self._comparison
        # Choices may be lists of differing sizes. A real fault comes up again when the whole is evaluated.
        with suppress(ValueError), np.errstate(all="ignore"):
            left = left_side.evaluate_many(columns, count, vectors=True)
            right = right_side.evaluate_many(columns, count, vectors=True)
            if left.dtype.kind in "biuf" and right.dtype.kind in "biuf":
                gaps = np.subtract(*((right, left) if ">" in operator else (left, right)), dtype=float)
                if operator in ("<", ">"):
                    gaps[gaps == 0] = _BARELY
                bounded: Floats = np.fmin(np.maximum(gaps, -_UNDEFINED), _UNDEFINED)
                return bounded
        return None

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
    texts: Sequence[str], space: Space, metrics: Collection[str] | None, tolerance: float
) -> tuple[Constraints, Constraints]:
    """Split constraints into those known beforehand and those on returned metrics.

    `metrics` holds the only names that the objective can return, or is None if it may return any.
    """
    if len(texts) > MOST_CONSTRAINTS:
        raise InputError(f"at most {MOST_CONSTRAINTS} are allowed, not {len(texts)}", "constraints")
    known: list[Rule] = []
    returned: list[Rule] = []
    probes = space.probes() if texts else np.empty((0, space.dimensions))
    columns = space.columns(probes)
    for index, text in enumerate(texts):
        whole = Expression(text, field=f"constraints.{index}")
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
        (returned if others else known).extend(rules)
    return Constraints(known, space, tolerance), Constraints(returned, space, tolerance)
