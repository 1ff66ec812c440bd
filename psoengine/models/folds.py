"""A study's folds as matrices, prepared once per worker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from psoengine.models.arrays import Array
from psoengine.models.encoding import Style, TableEncoder
from psoengine.models.problem import Problem

_KEPT_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Fold:
    inputs: Array
    y: Array
    scored_inputs: Array
    scored_y: Array
    sources: Array
    """For each column of the matrices, the position of its feature."""

    @property
    def nbytes(self) -> int:
        return self.inputs.nbytes + self.scored_inputs.nbytes


class PreparedFolds:
    """Keeps the folds that are asked for first, which racing asks for most. Past a bound it prepares anew."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._kept: dict[tuple[Style, int], Fold] = {}

    def get(self, style: Style, number: int, features: Sequence[str]) -> Fold:
        fold = self._kept.get((style, number)) or self._prepare(style, number)
        names = list(self._problem.decisions.features)
        if len(features) == len(names):
            return fold
        # Each feature is encoded on its own, so a subset's matrix is a subset of the columns.
        columns = np.flatnonzero(np.isin(names, features)[fold.sources])
        if not len(columns):
            return replace(fold, inputs=0 * fold.inputs[:, :1], scored_inputs=0 * fold.scored_inputs[:, :1])
        return replace(
            fold,
            inputs=fold.inputs.take(columns, axis=1),
            scored_inputs=fold.scored_inputs.take(columns, axis=1),
        )

    def _prepare(self, style: Style, number: int) -> Fold:
        problem = self._problem
        train, scored = problem.splits.folds[number]
        encoder = TableEncoder(problem.decisions.features, style, bool(problem.classes))
        inputs = encoder.fit_transform(problem.frame, problem.y, train)
        fold = Fold(
            inputs,
            problem.y[train],
            encoder.transform(problem.frame, scored),
            problem.y[scored],
            encoder.sources(),
        )
        if sum(kept.nbytes for kept in self._kept.values()) + fold.nbytes <= _KEPT_BYTES:
            self._kept[style, number] = fold
        return fold
