"""Particles whose moves are picked by a guide."""

from typing import Any

import numpy as np

from psoengine.space.arrays import Floats
from psoengine.swarm.mutation import Mutator
from psoengine.swarm.strategy import Moves, Particles, Problem, Scores, Strategy, better

_SIZE = 8
_MEMORY = 128
_OPTIONS = 64


class GuidedSwarm(Strategy):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.positions = problem.space.latin_positions(_SIZE, problem.rng)
        self.positions[0] = 0.5
        self.velocities = np.zeros_like(self.positions)
        self.pbests = self.positions.copy()
        self.objectives = np.full((_SIZE, problem.objective_count), np.inf)
        self.residuals = np.zeros((_SIZE, len(problem.returned)))
        self.seen = np.empty((0, problem.space.dimensions))
        self.values = np.empty(0)
        self.turn = 0

    def propose(self, count: int) -> Moves:
        particle = self.turn % _SIZE
        if self.turn >= _SIZE:
            target = self._choose(particle)
            self.velocities[particle] = target - self.positions[particle]
            self.positions[particle] = target
        self.turn += 1
        return Moves(self.positions[[particle]], np.array([particle]), np.empty((1, 0)))

    def _choose(self, particle: int) -> Floats:
        rng, here = self.problem.rng, self.positions[particle]
        gbest = self.pbests[np.lexsort(self.problem.rank(self.objectives[:, 0], self.residuals)[::-1])[0]]
        own, social = 1.5 * rng.random((2, _OPTIONS, len(here)))
        flown = (
            here
            + 0.6 * self.velocities[particle]
            + own * (self.pbests[particle] - here)
            + social * (gbest - here)
        )
        mutated = Mutator(self.problem.space, rng)(np.tile(gbest, (_OPTIONS, 1)), 0.15)
        options: Floats = np.vstack([flown.clip(0, 1), mutated])
        if len(self.values) < 2:
            return options[-1, :]
        nearness = 1 / (1e-9 + np.square(options[:, None] - self.seen).sum(axis=2))
        ranks = self.values.argsort().argsort() / len(self.values)
        total = nearness.sum(axis=1)
        return options[int((nearness @ ranks / total - 3 / np.sqrt(total)).argmin()), :]

    def observe(self, moves: Moves, scores: Scores) -> None:
        self.seen = np.vstack([self.seen, moves.positions])[-_MEMORY:]
        self.values = np.append(self.values, scores.objectives[:, 0])[-_MEMORY:]
        for row in np.flatnonzero(~scores.pruned):
            one = [max(moves.particles[row], 0)]
            new = self.problem.rank(scores.objectives[[row], 0], scores.residuals[[row]])
            if better(*new, *self.problem.rank(self.objectives[one, 0], self.residuals[one]))[0]:
                self.pbests[one], self.objectives[one] = moves.positions[row], scores.objectives[row]
                self.residuals[one] = scores.residuals[row]

    def particles(self) -> Particles:
        return Particles(self.positions, self.velocities, self.pbests, self.objectives)

    def state(self) -> dict[str, Any]:
        names = ("positions", "velocities", "pbests", "objectives", "residuals", "seen", "values", "turn")
        return {name: getattr(self, name) for name in names}

    def load(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
