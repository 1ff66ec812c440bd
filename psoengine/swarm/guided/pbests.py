"""The best result of each particle."""

from typing import Any

import numpy as np

from psoengine.space.arrays import Floats
from psoengine.swarm.strategy import Moves, Problem, Scores


class Pbests:
    def __init__(self, problem: Problem, positions: Floats) -> None:
        self._problem = problem
        self.positions = positions.copy()
        self.objectives = np.full((len(positions), problem.objective_count), np.inf)
        self._residuals = np.zeros((len(positions), len(problem.returned)))

    def offer(self, moves: Moves, scores: Scores) -> None:
        """A result takes over if it is less infeasible, or as feasible and better in any objective."""
        for row in np.flatnonzero(~scores.pruned & (moves.particles >= 0)).tolist():
            particle = moves.particles[row]
            pair = np.array([scores.objectives[row], self.objectives[particle]])
            residuals = np.array([scores.residuals[row], self._residuals[particle]])
            for values in pair.T:
                new, held = zip(*self._problem.rank(values, residuals), strict=True)
                if new < held:
                    self.positions[particle] = moves.positions[row]
                    self.objectives[particle], self._residuals[particle] = pair[0], residuals[0]
                    break

    def state(self) -> list[Any]:
        return [self.positions, self.objectives, self._residuals]

    def load(self, state: list[Any]) -> None:
        self.positions, self.objectives, self._residuals = state
