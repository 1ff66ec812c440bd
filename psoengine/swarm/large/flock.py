"""Particles that move by their velocities and by the differences between pbests.

The differential move and the way that its scale and crossover rate adapt are those of JADE (Zhang and
Sanderson 2009), with the memory and the shrinking population of L-SHADE (Tanabe and Fukunaga 2014).
"""

import numpy as np

from psoengine.space.arrays import Floats, Ints, Mask
from psoengine.swarm.large.herd import Herd
from psoengine.swarm.large.steps import Steps
from psoengine.swarm.large.team import FIRST, SECOND, Results, moves_to, pick
from psoengine.swarm.strategy import Moves

_LAST_SIZE, _MOST_PARTICLES = 24, 400
_MEMORY = 5
_ELITE_SHARE = 0.15
_VELOCITY_SHARE = 0.1
_INERTIA, _PULL = 0.729, 1.494
_DISCRETE_STEP_SHARE = 0.25
_JOINS_GBEST_AT = 0.75  # before that it would only follow the other teams into their basin
_SETTLED_GAP, _SETTLED_SPREAD = 1e-13, 1e-6


class Flock(Herd):
    def prepare(self) -> None:
        self.scatter(min(0.7 * self._allowance**0.5, _MOST_PARTICLES), _LAST_SIZE)
        self.archive = self.pbests.copy()
        """Former pbests, which keep the differences varied."""
        self.scales, self.rates = np.full(_MEMORY, 0.5), np.linspace(0.2, 0.9, _MEMORY)
        self.lessons = 0
        self.gbest_seen = 0
        self._settled_spreads = np.maximum(
            _SETTLED_SPREAD, 1 / self._problem.space.levels[self._columns.numeric]
        )
        self._steps = Steps(self._problem.space, self._columns, self._rng, numeric=False)

    def plan(self) -> Moves:
        gbest = self._gbest
        if self.progress > _JOINS_GBEST_AT and gbest.changes > self.gbest_seen:
            self.gbest_seen = gbest.changes
            self._join_gbest()
        violation, fitness = self.rank(self.values, self.residuals)
        order = self.thin(np.lexsort((fitness, violation)))
        if not self.launched or self.values[order[0]] == np.inf:
            return self.launch()
        best, middle = self.values[order[0]], self.values[order[len(order) * 3 // 4]]
        if abs(middle - best) <= _SETTLED_GAP * abs(best):
            leaders = self.pbests[order[: len(order) // 2]][:, self._columns.numeric]
            self.settled = bool((np.ptp(leaders, axis=0) < self._settled_spreads).all())
        return self._move(order)

    def _join_gbest(self) -> None:
        gbest = self._gbest
        violation, fitness = self.rank(self.values, self.residuals)
        best = np.lexsort((fitness, violation))[0]
        self.pbests[best], self.values[best] = gbest.position[0], gbest.value[0]
        self.residuals[best] = gbest.residuals[0]

    def _move(self, order: Ints) -> Moves:
        rng, pbests, size = self._rng, self.pbests, len(order)
        draws, particles, numeric = rng.random((8, size)), np.arange(size), self._columns.numeric
        counts = [[_MEMORY], [max(2, round(_ELITE_SHARE * size))], [size - 1], [2 * size], [len(numeric)]]
        memory, rank, offset, donor, axis = pick(draws[:5], np.array(counts))
        scale = np.abs(self.scales[memory] + 0.1 * np.tan(np.pi * draws[5]))  # Cauchy
        scale = np.minimum(np.maximum(scale, 0.05), 1)
        rate = np.minimum(np.maximum(rng.normal(0, 0.1, size) + self.rates[memory], 0), 1)
        elite = pbests.take(order[rank], axis=0)
        one = pbests.take(particles + offset + 1, axis=0, mode="wrap")
        other = np.concatenate([pbests, self.archive[:size]]).take(donor, axis=0)
        step = elite - pbests
        step += one
        step -= other
        step *= scale[:, None]
        crossed = rng.random(pbests.shape, dtype=np.float32) < rate.astype(np.float32)[:, None]
        crossed[particles, numeric[axis]] = True
        step *= crossed
        fliers = (draws[6] < _VELOCITY_SHARE).nonzero()[0]
        pull = _PULL * rng.random((len(fliers), pbests.shape[1])) * (pbests[order[0]] - pbests[fliers])
        step[fliers], scale[fliers] = _INERTIA * self.velocities[fliers] + pull, 0
        targets = pbests + step
        if targets.flat[targets.argmin()] < 0 or targets.flat[targets.argmax()] > 1:
            # Half-way to the wall, so that particles do not pile up on it.
            cells = ((targets < 0) | (targets > 1)).ravel().nonzero()[0]
            targets.put(cells, (pbests.take(cells) + (targets.take(cells) > 1)) / 2)
        if len(self._columns.discrete):
            scale[self._move_discrete(targets, elite, crossed & (scale > draws[7])[:, None])] = 0
        return moves_to(targets, particles, scale, rate)

    def _move_discrete(self, targets: Floats, elite: Floats, copied: Mask) -> Ints:
        """Choices are copied from the elite. Some particles, which it returns, take one step instead."""
        columns, pbests = self._columns, self.pbests
        targets[:, columns.discrete] = pbests[:, columns.discrete]
        targets[:, columns.choices] = np.where(copied, elite, pbests)[:, columns.choices]
        draws = self._rng.random((4, len(pbests)))
        rows: Ints = (draws[0] < _DISCRETE_STEP_SHARE).nonzero()[0]
        kinds, guides = pick(draws[1, rows], self._steps.count), pick(draws[2, rows], len(pbests))
        stepped = self._steps(pbests, rows, guides, kinds)
        # Half of them keep their numeric move, because a new choice may need new numbers.
        both = np.ix_(draws[3, rows] < 0.5, columns.numeric)
        stepped[both] = targets[rows][both]
        targets[rows] = stepped
        return rows

    def learn(self, results: Results) -> None:
        self.measure_widths(results)
        owners = self.owners(results)
        violation, fitness = self.rank(results.values, results.residuals)
        held_violation, held = self.rank(self.values[owners], self.residuals[owners])
        level = violation == held_violation
        taken = ((violation < held_violation) | (level & (fitness <= held))) & (fitness < np.inf)
        rows = self.settle_on(results, owners, taken, (fitness, violation))
        rows = rows[(results.notes[rows, FIRST] > 0) & (held[rows] < np.inf)]
        gains = np.where(level[rows], held[rows] - fitness[rows], held_violation[rows] - violation[rows])
        if len(rows) and 0 < (largest := gains.max()) < np.inf:
            self._adapt(results.notes[rows, FIRST], results.notes[rows, SECOND], gains / largest)

    def replace(self, slots: Ints, positions: Floats) -> None:
        self.archive[pick(self._rng.random(len(slots)), len(self.pbests))] = self.pbests.take(slots, axis=0)
        super().replace(slots, positions)

    def _adapt(self, scales: Floats, rates: Floats, gains: Floats) -> None:
        """Remember the Lehmer means of the settings that worked, weighted by what they gained."""
        slot = self.lessons % _MEMORY
        self.lessons += 1
        for memory, used in ((self.scales, scales), (self.rates, rates)):
            weights = gains * used
            memory[slot] = (memory[slot] + weights @ used / (weights.sum() + 1e-300)) / 2
