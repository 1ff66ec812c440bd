"""Judges candidate moves by all that the results so far say: gain, feasibility, failure and cost."""

from collections.abc import Callable
from typing import Any

import numpy as np

from psoengine.space.arrays import Floats, Mask
from psoengine.swarm.guided.features import Features, Sight
from psoengine.swarm.guided.forecast import Forecast, ObjectivePrediction
from psoengine.swarm.guided.memory import Memory
from psoengine.swarm.guided.merit import Hypervolume, log_improvement, log_within
from psoengine.swarm.guided.process import Prior, distances
from psoengine.swarm.pareto import nondominated
from psoengine.swarm.strategy import Problem

Term = Callable[[Sight], Floats]

_DOUBT = 0.9  # the share of the predicted deviation that counts
_OPTIMISM = 0.5  # with several objectives, the deviations by which a move is hoped to beat its mean
_MOST_CONSTRAINT_MODELS = 6
_LEAST_DISTANCE = 0.04
_RULED_OUT = -1e13  # below any merit that a forecast can give


class Guide:
    def __init__(self, problem: Problem, features: Features) -> None:
        self._problem = problem
        self._features = features
        self._prior = Prior(features)
        self._forecasts: dict[str, Forecast] = {}

    def _forecast(self, name: str) -> Forecast:
        if name not in self._forecasts:
            self._forecasts[name] = Forecast(self._prior)
        return self._forecasts[name]

    def judge(self, memory: Memory, flying: Floats) -> Callable[[Floats], Floats]:
        """A function from positions to their merit, higher being better."""
        problem = self._problem
        failed = np.isinf(memory.scores.objectives[:, 0])
        order = failed.argsort(kind="stable")  # a failure has no value, like a trial in flight
        scored = order[: len(order) - int(failed.sum())]
        sight = self._features(np.concatenate([memory.positions[order], flying]))
        objectives, residuals, pruned, seconds = memory.scores.take(scored)
        sight.rough[: len(scored)] = pruned
        terms: list[Term] = []
        hopeful = np.ones(len(sight.features), dtype=bool)
        if failed.any():
            terms.append(self._safety(sight, failed[order], memory.total))
        if len(scored):
            allowed = memory.tolerances()
            if problem.returned and problem.settings.constraint_handling == "feasible_first":
                terms += self._feasibility(sight, residuals, allowed, memory.total)
            ranks = [problem.rank(column, residuals, allowed) for column in objectives.T]
            eligible = (ranks[0][0] == 0) & ~pruned
            if eligible.any() or not problem.returned:
                hopeful[: len(order)] = False
                if terms and len(flying):
                    awaited = sight.take(slice(len(order), None))
                    hopeful[len(order) :] = sum(term(awaited) for term in terms) > np.log(0.5)
                hopeful[: len(scored)] = eligible if eligible.any() else True
                terms.append(self._gain(sight, [fitness for _, fitness in ranks], hopeful, memory.total))
            if (
                problem.weigh_cost
                and (timed := np.flatnonzero((seconds > 0) & np.isfinite(seconds))).size > 2
            ):
                terms.append(_cheapness(sight.take(timed), seconds[timed]))
        if problem.costly or np.isfinite(problem.space.size):
            terms.append(_novelty(sight, _LEAST_DISTANCE if problem.costly else 1e-5))

        def merit(positions: Floats) -> Floats:
            candidates = self._features(positions)
            total = np.zeros(len(positions))
            for term in terms:
                total += term(candidates)
            return total

        return merit

    def _gain(self, sight: Sight, columns: list[Floats], hopeful: Mask, total: int) -> Term:
        """`hopeful` marks the points to beat: feasible results, and trials in flight that should be."""
        predictions = [
            self._forecast(f"objective {index}").objective(sight, values, total)
            for index, values in enumerate(columns)
        ]
        if len(predictions) == 1:
            return _improvement(predictions[0], hopeful)
        points = np.column_stack([each.unwarp(each.fitted) for each in predictions])
        points[: len(columns[0])] = np.column_stack(columns).clip(-1e150, 1e150)
        front = points[hopeful][nondominated(points[hopeful])]
        volume = Hypervolume(front, points[: len(columns[0])], self._problem.rng)

        def enlargement(candidates: Sight) -> Floats:
            hopes = []
            for predict in predictions:
                mean, deviation = predict(candidates)
                hopes.append(predict.unwarp(mean - _OPTIMISM * deviation))
            return volume.log_gain(np.column_stack(hopes))

        return enlargement

    def _safety(self, sight: Sight, failed: Mask, total: int) -> Term:
        predict = self._forecast("failure").level(sight, np.where(failed, 1.0, -1.0), total)
        if failed.all():
            return lambda candidates: predict(candidates)[1]  # nothing to go on but what is least known

        def safety(candidates: Sight) -> Floats:
            mean, deviation = predict(candidates)
            return log_within(mean, np.hypot(0.5 * deviation, 0.2), None)

        return safety

    def _feasibility(self, sight: Sight, residuals: Floats, allowed: Floats, total: int) -> list[Term]:
        returned = self._problem.returned
        # Large residuals are squashed; only their sign matters.
        units = np.maximum(np.median(np.abs(residuals), axis=0), 1e-100) * 3
        squashed = np.arcsinh(residuals / units)
        spreads = np.maximum(squashed.std(axis=0), 1e-3)
        tolerances = np.arcsinh(allowed / units) / spreads
        squashed /= spreads
        # A rule that no result has broken can wait. Of the rest, the most often broken come first.
        broken = (returned.excess(residuals) > 0).sum(axis=0)
        worst = np.argsort(-broken, kind="stable")[: min(_MOST_CONSTRAINT_MODELS, np.count_nonzero(broken))]

        def term(column: int) -> Term:
            predict = self._forecast(f"constraint {column}").level(sight, squashed[:, column], total)
            tolerance = tolerances[column] if returned.equalities[column] else None
            return lambda candidates: log_within(*predict(candidates), tolerance)

        return [term(column) for column in worst.tolist()]

    def state(self) -> dict[str, Any]:
        return {name: forecast.state() for name, forecast in self._forecasts.items()}

    def load(self, state: dict[str, Any]) -> None:
        for name, saved in state.items():
            self._forecast(name).load(saved)


def _improvement(predict: ObjectivePrediction, hopeful: Mask) -> Term:
    record = np.concatenate([predict.observed, predict.fitted[len(predict.observed) :]])[hopeful].min()

    def improvement(candidates: Sight) -> Floats:
        mean, deviation = predict(candidates)
        # Where the noise outweighs what is unknown, another trial teaches little (Huang et al. 2006).
        lesson = 1 + 1e-9 - np.sqrt(predict.noise / (predict.noise + deviation**2))
        gain: Floats = log_improvement(mean, _DOUBT * deviation, record) + np.log(lesson)
        return gain

    return improvement


def _novelty(sight: Sight, least: float) -> Term:
    """Rules out near-copies of earlier trials: what they would find is noise."""

    def novelty(candidates: Sight) -> Floats:
        nearest = distances(candidates.features, sight.features).min(axis=1) / least
        return np.where(nearest < 1, _RULED_OUT * (2 - nearest), 0.0)

    return novelty


def _cheapness(sight: Sight, seconds: Floats) -> Term:
    """Minus the log cost, by ridge regression on the trends."""
    costs = np.log(seconds)
    costs -= costs.mean()
    gram = sight.trends @ sight.trends.T + 0.2 * np.eye(len(costs))
    slopes = sight.trends.T @ np.linalg.solve(gram, costs)
    return lambda candidates: -(candidates.trends @ slopes).clip(costs.min(), costs.max())
