"""A table's rows as the perceptron's fitness."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from psoengine.models.arrays import Array
from psoengine.models.assessment import conclude
from psoengine.models.encoding import TableEncoder
from psoengine.models.learner import Learner
from psoengine.models.problem import Problem
from psoengine.network.perceptron import Layers, Perceptron
from psoengine.objectives.base import Context, FittedObjective, Leader, Outcome
from psoengine.spec.plain import Params

WEIGHTS = "weights"


class Training(FittedObjective):
    """The fitness is the mean squared error on the rows that are not held out."""

    vectorised = True

    def __init__(self, problem: Problem, hidden: int) -> None:
        self._problem = problem
        rows = problem.splits.search
        encoder = TableEncoder(problem.decisions.features, "scaled", bool(problem.classes))
        self._inputs = encoder.fit_transform(problem.frame, problem.y, rows)
        self.layers = Layers(self._inputs.shape[1], hidden, problem.classes)
        y = problem.y[rows]
        # The saved model's `Learner` finds the same centre and spread.
        centre, self._spread = (0.0, 1.0) if problem.classes else (float(y.mean()), float(y.std()) or 1.0)
        self._goals = self.layers.goals((y - centre) / self._spread)

    def errors(self, weights: Array) -> Array:
        """One for each row of `weights`."""
        return self.layers.squared_errors(weights, self._inputs, self._goals) * self._spread**2

    def evaluate(self, params: Params, context: Context) -> Outcome:
        return self.evaluate_many([params])[0]

    def evaluate_many(self, batch: Sequence[Params]) -> list[Outcome]:
        weights = np.array([params[WEIGHTS] for params in batch], dtype=float)
        return list(map(Outcome, self.errors(weights).tolist()))

    def conclude(self, leaders: Sequence[Leader], model_file: Path) -> dict[str, Any]:
        """No refit: the saved weights are the ones that were tested."""
        network = Perceptron(self.layers, np.array(leaders[0].params[WEIGHTS], dtype=float))
        learner = Learner(network, self._problem.decisions.classes, scale_target=True)
        return conclude(self._problem, learner, model_file, refit=False)
