"""A cloud of points that learns the landscape's shape: CMA-ES, as in Hansen's tutorial (2016).

It is large for most of its life, which smooths over local optima, and small at the end, to converge.
In many dimensions it learns only a scale for each axis (Ros and Hansen 2008).
"""

import math
from functools import lru_cache

import numpy as np

from psoengine.space.arrays import Floats
from psoengine.swarm.large.ranking import RelaxedTeam
from psoengine.swarm.large.team import MOST_CELLS, Results, moves_to
from psoengine.swarm.strategy import Moves

_MOST_FULL_DIMENSIONS = 100
_MOST_POINTS = 1_000
_FIRST_DEVIATION = 0.25
_SHRINKS_AT = 0.8
_LAST_DEVIATION = 0.012


class _Rates:
    """The tutorial's default weights and learning rates, equations 49 to 58."""

    def __init__(self, size: int, dimensions: int) -> None:
        raw = math.log((size + 1) / 2) - np.log(np.arange(1, size + 1))
        self.parents = size // 2
        good, bad = raw[: self.parents] / raw[: self.parents].sum(), raw[self.parents :]
        self.mass = mass = float(1 / (good @ good))
        self.step = (mass + 2) / (dimensions + mass + 5)
        self.damping = 1 + 2 * max(0, math.sqrt((mass - 1) / (dimensions + 1)) - 1) + self.step
        self.path = (4 + mass / dimensions) / (dimensions + 4 + 2 * mass / dimensions)
        haste = 1 if dimensions <= _MOST_FULL_DIMENSIONS else (dimensions + 2) / 3
        self.one = haste * 2 / ((dimensions + 1.3) ** 2 + mass)
        self.many = min(1 - self.one, haste * 2 * (mass - 1.75 + 1 / mass) / ((dimensions + 2) ** 2 + mass))
        against = min(
            1 + self.one / self.many,
            1 + 2 * bad.sum() ** 2 / (bad @ bad) / (mass + 2),
            (1 - self.one - self.many) / (dimensions * self.many),
        )
        self.weights = np.concatenate([good, against * bad / -bad.sum()])
        self.decay = 1 - self.one - self.many * float(self.weights.sum())
        self.usual_length = math.sqrt(dimensions) * (1 - 1 / (4 * dimensions) + 1 / (21 * dimensions**2))


_rates = lru_cache(32)(_Rates)


class Cloud(RelaxedTeam):
    """`covariance` and its roots are matrices, or only their diagonals."""

    patient = True

    def prepare(self) -> None:
        dimensions = self._problem.space.dimensions
        self._full = dimensions <= _MOST_FULL_DIMENSIONS
        self._times = np.matmul if self._full else np.multiply
        most = max(min(_MOST_POINTS, MOST_CELLS // dimensions), 16)
        self._least = min(8 + int(6 * math.log(dimensions)), most)
        self.size = int(min(max(self._allowance / (50 + 4 * dimensions), self._least), most))
        self.centre = self._rng.uniform(0.2, 0.8, dimensions) if self.born else np.full(dimensions, 0.5)
        self.deviation = _FIRST_DEVIATION
        self.covariance: Floats = np.eye(dimensions) if self._full else np.ones(dimensions)
        self.root = self.inverse_root = self.covariance
        self.step_path, self.shape_path = np.zeros(dimensions), np.zeros(dimensions)
        self.rounds = self.flat_rounds = 0

    def plan(self) -> Moves:
        size = self.size if self.progress < _SHRINKS_AT else max(self._least, self.size // 2)
        points = self._times(self._rng.standard_normal((size, len(self.centre))), self.deviation * self.root)
        points += self.centre
        return moves_to(points.clip(0.0, 1.0, out=points))

    def learn(self, results: Results) -> None:
        self.measure_widths(results)
        violation, fitness = self.rank(results.values, results.residuals)
        order = np.lexsort((fitness, violation))
        best, middle = order[0], order[len(order) // 2]
        flat = violation[best] == violation[middle] and (
            fitness[best] == np.inf or abs(fitness[middle] - fitness[best]) <= 1e-13 * abs(fitness[best])
        )
        self.flat_rounds = self.flat_rounds + 1 if flat else 0
        if fitness[best] < np.inf:
            self._update((results.positions.take(order, axis=0) - self.centre) / self.deviation)
        self.settled |= self.flat_rounds >= 5

    def _update(self, steps: Floats) -> None:
        """`steps` lead from the centre to the points, best first."""
        dimensions = len(self.centre)
        rates = _rates(len(steps), dimensions)
        whitened = self._times(steps, self.inverse_root)
        lengths = np.einsum("ij,ij->i", whitened, whitened) + 1e-300
        # A point that a wall or a constraint moved may be far off by the cloud's own measure.
        shrink = np.sqrt(np.minimum(1, (math.sqrt(dimensions) + 3) ** 2 / lengths))
        pull = rates.weights[: rates.parents] * shrink[: rates.parents]
        shift = pull @ steps[: rates.parents]
        self.centre = self.centre + self.deviation * shift
        self.step_path = (1 - rates.step) * self.step_path + math.sqrt(
            rates.step * (2 - rates.step) * rates.mass
        ) * (pull @ whitened[: rates.parents])
        stride = math.sqrt(self.step_path @ self.step_path) / rates.usual_length
        self.shape_path = (1 - rates.path) * self.shape_path
        if stride < 1.4 + 2 / (dimensions + 1):
            self.shape_path += math.sqrt(rates.path * (2 - rates.path) * rates.mass) * shift
        weights = rates.many * rates.weights
        weights[: rates.parents] *= shrink[: rates.parents] ** 2
        weights[rates.parents :] *= dimensions / np.maximum(lengths[rates.parents :], 1e-8)
        if self._full:
            lesson = (steps.T * weights) @ steps + rates.one * self.shape_path[:, None] * self.shape_path
        else:
            lesson = weights @ steps**2 + rates.one * self.shape_path**2
        self.covariance = rates.decay * self.covariance + lesson
        self.deviation *= math.exp(min(rates.step / rates.damping * (stride - 1), 1))
        self.rounds += 1
        if self.rounds % max(1, int(0.15 / (rates.one + rates.many))) == 0:
            self._decompose()

    def _decompose(self) -> None:
        variances, axes = np.linalg.eigh(self.covariance) if self._full else (self.covariance, None)
        reach = self.deviation * math.sqrt(max(variances.max(), 0))
        if variances.min() <= 1e-15 * variances.max() or not 1e-15 < reach < 1e3:
            self.settled = True
            return
        spreads = np.sqrt(variances)
        # On rugged ground the cloud would hover for ever, so its size has a ceiling that falls.
        ceiling = _FIRST_DEVIATION * (_LAST_DEVIATION / _FIRST_DEVIATION) ** (self.progress / _SHRINKS_AT)
        self.deviation = min(self.deviation, ceiling / math.exp(np.log(spreads).mean()))
        if axes is None:
            self.root, self.inverse_root = spreads, 1 / spreads
        else:
            self.root, self.inverse_root = (axes * spreads) @ axes.T, (axes / spreads) @ axes.T
