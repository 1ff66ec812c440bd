"""A study's folds as matrices, prepared once per worker, and an estimator's fit to one of them."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial

import numpy as np

from psoengine.models.arrays import Array
from psoengine.models.boosting import Binned, Rehearsal, can_rehearse
from psoengine.models.encoding import TableEncoder
from psoengine.models.families import Style
from psoengine.models.learner import Learner
from psoengine.models.problem import Problem
from psoengine.models.racing import Watch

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

    @cached_property
    def _binned(self) -> Callable[[int | None], Binned]:
        return lru_cache(1)(partial(Binned, self.inputs, self.scored_inputs))

    def attempt(self, learner: Learner) -> "Attempt | Rehearsal":
        if can_rehearse(learner.estimator, self.y, len(learner.classes or ())):
            return Rehearsal(learner.estimator, self._binned(learner.estimator.random_state), self.y)
        return Attempt(learner, self)


@dataclass(frozen=True)
class Attempt:
    """A learner's fit to a fold, and its responses for the scored rows."""

    learner: Learner
    fold: Fold

    def fit(self, watch: Watch | None = None) -> None:
        inputs, y = self.fold.inputs, self.fold.y
        # With `copy_X=False` and the like, a fit would spoil the fold for later trials.
        if any(name.startswith("copy") and not value for name, value in vars(self.learner.estimator).items()):
            inputs, y = inputs.copy(), y.copy()
        self.learner.fit_codes(inputs, y, watch)

    def respond(self, methods: Sequence[str]) -> Array:
        return self.learner.respond(self.fold.scored_inputs, methods)

    @property
    def nbytes(self) -> int:
        return len(pickle.dumps(getattr(self.learner, "estimator_", None), pickle.HIGHEST_PROTOCOL))


class PreparedFolds:
    """Keeps the folds that are asked for first, which racing asks for most. Later ones take turns."""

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
        # Room is made first, so that a large table never has two folds in memory.
        while (sizes := [kept.nbytes for kept in self._kept.values()]) and sum(sizes) + max(
            sizes
        ) > _KEPT_BYTES:
            self._kept.popitem()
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
        self._kept[style, number] = fold
        return fold
