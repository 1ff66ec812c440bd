"""The large-budget swarm for several objectives: each particle pursues its own trade-off.

A particle's fitness is the weighted Tchebycheff distance to the best value of each objective (Zhang and Li
2007), and it learns from the particles whose weights are nearest to its own.
"""

from typing import Any

import numpy as np

from psoengine.space.arrays import Floats, Ints
from psoengine.swarm.mutation import Mutator
from psoengine.swarm.strategy import Moves, Particles, Problem, Scores, Strategy, better

_SIZE = 100
_NEIGHBOURS = 15
_HEIRS = 3  # how many particles one result may become the pbest of; more would cost diversity
_VELOCITY_SHARE, _MUTATION_SHARE, _LOCAL_SHARE = 0.15, 0.3, 0.8
_LARGEST = 1e150


def _spread_rays(objectives: int) -> Floats:
    """Directions from the ideal point: the axes, then always the one farthest from those chosen."""
    pool = np.vstack([np.eye(objectives), np.random.default_rng(0).dirichlet(np.ones(objectives), 2000)])
    nearest = np.full(len(pool), np.inf)
    chosen: list[int] = []
    for turn in range(_SIZE):
        chosen.append(turn if turn < objectives else int(nearest.argmax()))
        nearest = np.minimum(nearest, np.square(pool - pool[chosen[-1]]).sum(axis=1))
    return np.asarray(np.maximum(pool[chosen], 1e-3))


class DecompositionSwarm(Strategy):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._mutate = Mutator(problem.space, problem.rng)
        self._rays = _spread_rays(problem.objective_count)
        self._bearings = self._rays / np.linalg.norm(self._rays, axis=1, keepdims=True)
        self._neighbours = np.argsort(-self._bearings @ self._bearings.T, axis=1)[:, :_NEIGHBOURS]
        self._positions = problem.space.latin_positions(_SIZE, problem.rng)
        self._velocities = np.zeros_like(self._positions)
        self._pbests = self._positions.copy()
        self._objectives = np.full((_SIZE, problem.objective_count), np.inf)
        self._residuals = np.zeros((_SIZE, len(problem.returned)))
        self._turn = 0

    @property
    def appetite(self) -> int:
        return _SIZE

    def propose(self, count: int) -> Moves:
        rows = np.arange(self._turn % _SIZE, min(self._turn % _SIZE + count, _SIZE))
        if self._turn >= _SIZE:
            targets = self._move(rows)
            self._velocities[rows] = targets - self._positions[rows]
            self._positions[rows] = targets
        self._turn += len(rows)
        return Moves(self._positions[rows], rows, np.empty((len(rows), 0)))

    def _move(self, rows: Ints) -> Floats:
        rng, here, pbests = self.problem.rng, self._positions[rows], self._pbests[rows]
        near = self._neighbours[rows, rng.integers(_NEIGHBOURS, size=(2, len(rows)))]
        anywhere = rng.integers(_SIZE, size=near.shape)
        one, other = self._pbests[np.where(rng.random(len(rows)) < _LOCAL_SHARE, near, anywhere)]
        kind, scale, rate = rng.random((3, len(rows), 1))
        own, social = rng.random((2, *here.shape))
        flown = here + 0.6 * self._velocities[rows] + 1.5 * (own * (pbests - here) + social * (one - here))
        donor = np.where(self.problem.space.unordered | (scale < 0.3), one, pbests + scale * (one - other))
        targets = np.where(kind < _VELOCITY_SHARE, flown, np.where(own < rate, donor, pbests)).clip(0, 1)
        mutated = (kind[:, 0] > 1 - _MUTATION_SHARE) | (targets == pbests).all(axis=1)
        deviations = 10 ** rng.uniform(-2.5, -0.5, (int(mutated.sum()), 1))
        targets[mutated] = self._mutate(targets[mutated], deviations, 1.2)
        return targets

    def _ranked(self, objectives: Floats, residuals: Floats) -> tuple[Floats, Floats]:
        ranks = [self.problem.rank(column, residuals) for column in objectives.T]
        return ranks[0][0], np.column_stack([fitness for _, fitness in ranks]).clip(-_LARGEST, _LARGEST)

    def observe(self, moves: Moves, scores: Scores) -> None:
        rows = np.flatnonzero(np.isfinite(scores.objectives[:, 0]) & ~scores.pruned)
        if not len(rows):
            return
        violation, values = self._ranked(scores.objectives[rows], scores.residuals[rows])
        held_violation, held = self._ranked(self._objectives, self._residuals)
        known = held[np.isfinite(held_violation)]
        ideal = np.vstack([known, values]).min(axis=0)
        extent = np.maximum((known if len(known) > 1 else values).max(axis=0) - ideal, 1e-100)
        values, held = ((values - ideal) / extent).clip(0, 1e50), ((held - ideal) / extent).clip(0, 1e50)
        # A result goes to the particles whose trade-off it suits best, and to the one that found it.
        suited = np.argpartition(-values @ self._bearings.T, _HEIRS, axis=1)[:, :_HEIRS]
        heirs = np.column_stack([suited, np.maximum(moves.particles[rows], 0)]).ravel()
        offers = np.repeat(np.arange(len(rows)), _HEIRS + 1)
        fitness = self._fitness(values[offers], heirs)
        wins = better(violation[offers], fitness, held_violation[heirs], self._fitness(held[heirs], heirs))
        order = np.flatnonzero(wins)[np.lexsort((fitness[wins], violation[offers[wins]]))]
        winners, first = np.unique(heirs[order], return_index=True)
        taken = rows[offers[order[first]]]
        self._pbests[winners] = moves.positions[taken]
        self._objectives[winners], self._residuals[winners] = (
            scores.objectives[taken],
            scores.residuals[taken],
        )

    def _fitness(self, values: Floats, particles: Ints) -> Floats:
        return np.asarray((values / self._rays[particles]).max(axis=1) + 1e-2 * values.sum(axis=1))

    def particles(self) -> Particles:
        return Particles(self._positions, self._velocities, self._pbests, self._objectives)

    def state(self) -> dict[str, Any]:
        return {"particles": self.particles(), "residuals": self._residuals, "turn": self._turn}

    def load(self, state: dict[str, Any]) -> None:
        self._positions, self._velocities, self._pbests, self._objectives = state["particles"]
        self._residuals, self._turn = state["residuals"], state["turn"]
