"""The swarm for cheap objectives and large budgets."""

from typing import Any

import numpy as np

from psoengine.swarm.strategy import NO_PARTICLE, Moves, Particles, Problem, Scores, Strategy, better

_SIZE = 40


class LargeSwarm(Strategy):
    """Constriction moves toward pbest and gbest."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.positions = problem.space.latin_positions(_SIZE, problem.rng)
        self.velocities = np.zeros_like(self.positions)
        self.pbests = self.positions.copy()
        self.objectives = np.full((_SIZE, problem.objective_count), np.inf)
        self.residuals = np.zeros((_SIZE, len(problem.returned)))
        self.turn = 0

    @property
    def appetite(self) -> int:
        return _SIZE

    def propose(self, count: int) -> Moves:
        rng = self.problem.rng
        rows = (self.turn + np.arange(min(count, _SIZE))) % _SIZE
        here = self.positions[rows]
        if self.turn >= _SIZE:
            violation, fitness = self.problem.rank(self.objectives[:, 0], self.residuals)
            gbest = self.pbests[np.lexsort((fitness, violation))[0]]
            pull = rng.random(here.shape) * (self.pbests[rows] - here) + rng.random(here.shape) * (
                gbest - here
            )
            self.velocities[rows] = 0.729 * self.velocities[rows] + 1.494 * pull
            self.positions[rows] = (here + self.velocities[rows]).clip(0, 1)
        self.turn += len(rows)
        return Moves(self.positions[rows], rows, np.empty((len(rows), 0)))

    def observe(self, moves: Moves, scores: Scores) -> None:
        owners = np.where(moves.particles == NO_PARTICLE, 0, moves.particles)
        violation, fitness = self.problem.rank(scores.objectives[:, 0], scores.residuals)
        held = self.problem.rank(self.objectives[owners, 0], self.residuals[owners])
        rows = np.flatnonzero(better(violation, fitness, *held) & ~scores.pruned)
        rows = rows[np.lexsort((fitness[rows], violation[rows]))[::-1]]  # a particle's best is written last
        self.pbests[owners[rows]] = moves.positions[rows]
        self.objectives[owners[rows]] = scores.objectives[rows]
        self.residuals[owners[rows]] = scores.residuals[rows]

    def particles(self) -> Particles:
        return Particles(self.positions, self.velocities, self.pbests, self.objectives)

    def state(self) -> dict[str, Any]:
        names = ("positions", "velocities", "pbests", "objectives", "residuals", "turn")
        return {name: getattr(self, name) for name in names}

    def load(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


def build(problem: Problem) -> Strategy:
    return LargeSwarm(problem)
