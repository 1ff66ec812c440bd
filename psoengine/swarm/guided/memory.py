"""The results that the guide learns from: all of them at first, then a bounded selection."""

import math
from typing import Any

import numpy as np

from psoengine.space.arrays import Floats, Ints
from psoengine.swarm.guided.features import Features
from psoengine.swarm.pareto import pareto_order
from psoengine.swarm.strategy import Problem, Scores

CAPACITY = 160
_BEST = 64
_RECENT = 32
_LEADERS = 12
_CYCLE, _TIGHT_AT = 100, 0.7


class Memory:
    """Keeps the best results, the latest, and of the rest those that cover the space most evenly."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.positions = np.empty((0, problem.space.dimensions))
        self.scores = Scores(
            np.empty((0, problem.objective_count)),
            np.empty((0, len(problem.returned))),
            np.empty(0, dtype=bool),
            np.empty(0),
        )
        self.total = 0
        """Results so far, the forgotten ones included."""

    def add(self, positions: Floats, scores: Scores, features: Features) -> None:
        self.total += len(positions)
        self.positions = np.concatenate([self.positions, positions])
        self.scores = Scores._make(map(np.concatenate, zip(self.scores, scores, strict=True)))
        if len(self.positions) > CAPACITY:
            kept = self._select(features(self.positions).features)
            self.positions = self.positions[kept]
            self.scores = self.scores.take(kept)

    def tolerances(self) -> Floats:
        """For each constraint, how far an equality may now be missed.

        Held tight, the swarm would stay where it first met one. So each starts as wide as most misses
        and tightens, again and again, since a long study may be stopped at any time.
        """
        problem = self._problem
        final = np.full(len(problem.returned), max(problem.returned.tolerance, 1e-12))
        misses = np.abs(self.scores.residuals[np.isfinite(self.scores.objectives[:, 0])])
        if not problem.returned.equalities.any() or not len(misses):
            return final
        cycle = problem.budget / math.ceil(problem.budget / _CYCLE)
        tightness = min(problem.spent % cycle / cycle / _TIGHT_AT, 1.0) ** 2
        wide = np.maximum(np.quantile(misses, 0.9, axis=0), final)
        return np.asarray(wide ** (1 - tightness) * final**tightness)

    def ranking(self, tolerances: Floats | None = None) -> Ints:
        """Rows from best to worst. Estimates come after completed trials, and failures last."""
        objectives, residuals, pruned, _ = self.scores
        failed = np.isinf(objectives[:, 0])
        violation, fitness = self._problem.rank(objectives[:, 0], residuals, tolerances)
        if self._problem.objective_count > 1:
            fitness = np.zeros(len(objectives))
            rows = np.flatnonzero((violation == 0) & ~pruned)
            fitness[rows[pareto_order(objectives[rows])]] = np.arange(len(rows))
        return np.lexsort((fitness, violation, pruned, failed))

    def leader(self) -> Floats:
        """The position that moves are drawn to: gbest, or with several objectives one of the best."""
        ranking = self.ranking(self.tolerances())
        several = self._problem.objective_count > 1
        place = self._problem.rng.integers(min(len(ranking) // 4 + 1, _LEADERS)) if several else 0
        leader = self.positions[ranking[place], :]
        space = self._problem.space
        if not space.conditions:
            return leader
        # A move that switches a parameter on should find it at its best value so far.
        active = ~np.isnan(space.codes(self.positions[ranking]))
        best_known = self.positions[ranking[active.argmax(axis=0)], np.arange(space.dimensions)]
        return np.where(active[place], leader, np.where(active.any(axis=0), best_known, 0.5))

    def _select(self, features: Floats) -> Ints:
        count = len(features)
        protected = np.zeros(count, dtype=bool)
        protected[self.ranking()[:_BEST]] = protected[-_RECENT:] = True
        kept = np.ones(count, dtype=bool)
        # A large batch is first cut at random, so that the table of distances stays small.
        kept[self._problem.rng.permutation(np.flatnonzero(~protected))[2 * CAPACITY :]] = False
        rows = np.flatnonzero(kept)
        lengths = np.square(features[rows]).sum(axis=1)
        distances = lengths[:, None] + lengths - 2 * features[rows] @ features[rows].T
        np.fill_diagonal(distances, np.inf)
        distances[protected[rows]] = np.inf
        for _ in range(len(rows) - CAPACITY):
            crowded = distances.argmin() // len(rows)
            distances[crowded] = distances[:, crowded] = np.inf
            kept[rows[crowded]] = False
        return np.flatnonzero(kept)

    def state(self) -> dict[str, Any]:
        return {"positions": self.positions, "scores": self.scores, "total": self.total}

    def load(self, state: dict[str, Any]) -> None:
        self.positions, self.scores, self.total = state["positions"], Scores(*state["scores"]), state["total"]
