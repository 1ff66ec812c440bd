"""Particles for orderings and choices. They take small steps, and while young some that lead uphill."""

import math

import numpy as np

from psoengine.space.arrays import Floats, Ints
from psoengine.swarm.large.herd import Herd
from psoengine.swarm.large.steps import Steps
from psoengine.swarm.large.team import FIRST, Results, moves_to, pick
from psoengine.swarm.strategy import Moves

_LAST_SIZE, _MOST_PARTICLES = 6, 200
_LEAST_ROUND = 48
_SIZE_FACTOR = 0.07
_GBEST_GUIDE_SHARE = 0.2
_FIRST_UPHILL_SHARE, _LAST_UPHILL_SHARE = 0.04, 0.001
_EVEN_SHARE = 0.15  # of the steps, spread over all kinds however they have fared
_MEMORY = 3_000  # trials
_UNSTEPPED = -1


class Walkers(Herd):
    """The temperature is steered so that a falling share of the uphill steps is taken.

    A broken constraint has a price, steered so that about half of the particles are feasible: on a tight
    problem the way from one feasible point to a better one leads through infeasible ones.
    """

    def prepare(self) -> None:
        self.scatter(min(_SIZE_FACTOR * self._allowance**0.5, _MOST_PARTICLES), _LAST_SIZE)
        self._steps = Steps(self._problem.space, self._columns, self._rng, numeric=True)
        self.tries, self.successes = np.ones(self._steps.count), np.full(self._steps.count, 0.1)
        self.temperature = self.price = 0.0

    def _costs(self, values: Floats, residuals: Floats) -> Floats:
        if not residuals.size:
            return values
        violation, fitness = self._problem.rank(values, residuals)
        return fitness + self.price * np.minimum(violation, 1e100)

    def plan(self) -> Moves:
        order = self.thin(self._costs(self.values, self.residuals).argsort(kind="stable"))
        if not self.launched or self.values[order[0]] == np.inf or not self._steps.count:
            moves = self.launch()
            moves.notes[:, FIRST] = _UNSTEPPED
            return moves
        size = len(order)
        rows = np.arange(size * math.ceil(min(_LEAST_ROUND, self._allowance / 200) / size)) % size
        draws = self._rng.random((3, len(rows)))
        guides = np.where(
            draws[0] < _GBEST_GUIDE_SHARE, order[0], (rows + 1 + pick(draws[1], size - 1)) % size
        )
        kinds = self._draw_kinds(draws[2])
        return moves_to(self._steps(self.pbests, rows, guides, kinds), rows, kinds)

    def _draw_kinds(self, draws: Floats) -> Ints:
        merits = self.successes / self.tries + 1e-12
        edges = (_EVEN_SHARE / len(merits) + (1 - _EVEN_SHARE) * merits / merits.sum()).cumsum()
        return np.asarray(edges[:-1].searchsorted(draws))

    def learn(self, results: Results) -> None:
        owners = self.owners(results)
        if results.residuals.size:
            self._steer_price(results)
        costs = self._costs(results.values, results.residuals)
        held = self._costs(self.values, self.residuals)
        with np.errstate(invalid="ignore"):  # NaN, for a failure on a failure, is not taken
            rises = costs - held[owners]
        kinds = results.notes[:, FIRST].astype(np.intp)
        stepped = (kinds != _UNSTEPPED).nonzero()[0]
        # A blend counts only if it beats every particle. Otherwise all would soon be copies of the best.
        rises[stepped[self._steps.blends[kinds[stepped]] & (costs[stepped] >= held.min())]] = np.inf
        taken = rises <= self.temperature * self._rng.standard_exponential(len(rises))
        # A step that changes nothing must not crowd out a sibling that leads somewhere.
        self.settle_on(results, owners, taken, (costs, rises == 0))
        stepped = stepped[rises[stepped] > -np.inf]
        self._credit(kinds[stepped], rises[stepped])
        self._steer_temperature(rises[(rises > 0) & (rises < np.inf)])

    def _credit(self, kinds: Ints, rises: Floats) -> None:
        fading = math.exp(-len(kinds) / _MEMORY)
        gains = np.sqrt(-np.fmin(rises, 0))
        self.tries = fading * self.tries + np.bincount(kinds, minlength=len(self.tries)) + 1e-3
        self.successes = fading * self.successes + np.bincount(kinds, gains, len(self.tries))

    def _steer_temperature(self, rises: Floats) -> None:
        if not len(rises):
            return
        wanted = _FIRST_UPHILL_SHARE * (_LAST_UPHILL_SHARE / _FIRST_UPHILL_SHARE) ** self.progress
        self.temperature = self.temperature or float(rises.min()) / 4
        share = float(np.exp(-np.minimum(rises, 50 * self.temperature) / self.temperature).mean())
        self.temperature *= math.exp(min(len(rises) / 1000, 0.1) * max(1 - share / wanted, -5))

    def _steer_price(self, results: Results) -> None:
        if not self.price:
            violation, fitness = self._problem.rank(results.values, results.residuals)
            known = np.isfinite(fitness)
            if known.any() and violation[known].any():
                self.price = float((np.ptp(fitness[known]) or 1.0) / violation[known].max())
            return
        feasible = np.mean(self._problem.rank(self.values, self.residuals)[0] == 0)
        change = math.exp(min(len(results.values) / 300, 0.2) * (0.5 - feasible))
        self.price = min(max(self.price * change, 1e-100), 1e100)
