"""Changes to one number of gbest at a time, which cross ridges that no joint move would."""

import numpy as np

from psoengine.swarm.large.team import FIRST, MOST_CELLS, SECOND, THIRD, Results, Team, moves_to, pick
from psoengine.swarm.strategy import Moves

_LEAST_ROUND, _LARGEST_ROUND = 16, 160
_WIDE_SHARE = 0.75
_MERGED = -1
_RECALLED_SHARE, _MEMORY = 0.25, 32
_WIDE_STEP = 0.02


class Probes(Team):
    """Changes that each helped are tried together in the next round, on gbest as it is by then."""

    def prepare(self) -> None:
        space = self._problem.space
        size = min(self._allowance / 50, _LARGEST_ROUND, MOST_CELLS / space.dimensions)
        self._size = max(_LEAST_ROUND, int(size))
        self._least_steps = 1 / space.levels
        self._grids = np.flatnonzero(np.isfinite(space.levels[self._columns.numeric]))
        self.helpful_axes, self.helpful_places = np.empty(0, dtype=np.intp), np.empty(0)
        self.good_steps = np.empty(0)
        """The lengths of the last wide steps that helped."""

    def plan(self) -> Moves | None:
        gbest, numeric, size = self._gbest, self._columns.numeric, self._size
        if not gbest.changes:
            return None
        draws = self._rng.random((4, size))
        axes = numeric[pick(draws[0], len(numeric))]
        exponents = np.where(draws[1] < _WIDE_SHARE, -1.3 + 0.9 * draws[2], -1.3 - 4.7 * draws[2] ** 2)
        steps = self._rng.standard_normal(size) * 10**exponents
        if len(self.good_steps):
            rows = (draws[1] < _RECALLED_SHARE).nonzero()[0]
            recalled = self.good_steps[pick(draws[2, rows], len(self.good_steps))]
            steps[rows] = np.copysign(recalled, steps[rows]) * self._rng.normal(1, 0.05, len(rows))
        steps = np.copysign(np.maximum(np.abs(steps), self._least_steps[axes]), steps)
        here = gbest.position[0, axes]
        steps[((here <= 0) & (steps < 0)) | ((here >= 1) & (steps > 0))] *= -1
        positions = gbest.position.repeat(size, axis=0)
        positions[np.arange(size), axes] = (here + steps).clip(0, 1)
        if len(self._grids) > 1:
            # Whole numbers often have to trade: one goes up as another goes down.
            rows = (draws[3] < 0.3).nonzero()[0]
            partners = numeric[self._grids[pick(draws[3, rows] / 0.3, len(self._grids))]]
            shifted = (
                positions[rows, partners] + self._rng.choice([-1, 1], len(rows)) * self._least_steps[partners]
            )
            positions[rows, partners] = shifted.clip(0, 1)
        merges = min(len(self.helpful_axes), 4)
        for row in range(merges):
            count = -(-len(self.helpful_axes) // 2**row)
            positions[row], axes[row] = gbest.position[0], _MERGED
            positions[row, self.helpful_axes[:count]] = self.helpful_places[:count]
        self.helpful_axes, self.helpful_places = self.helpful_axes[:0], self.helpful_places[:0]
        return moves_to(positions, None, axes, gbest.value[0], steps)

    def learn(self, results: Results) -> None:
        rows = (results.values < results.notes[:, SECOND]).nonzero()[0]
        if len(rows):
            usable = self._problem.returned.violation(results.residuals[rows]) == 0
            rows = rows[usable & (results.notes[rows, FIRST] != _MERGED)]
            rows = rows[(results.values[rows] - results.notes[rows, SECOND]).argsort(kind="stable")]
            steps = np.abs(results.notes[rows, THIRD])
            self.good_steps = np.append(self.good_steps, steps[steps > _WIDE_STEP])[-_MEMORY:]
            axes = results.notes[rows, FIRST].astype(np.intp)
            firsts = np.sort(np.unique(axes, return_index=True)[1])
            self.helpful_axes = axes[firsts]
            self.helpful_places = results.positions[rows[firsts], self.helpful_axes]
