"""What a way of moving particles is given, and what it must offer. All of it works on whole arrays.

A strategy is the module of this package that has its name; the module's `build(problem)` makes it.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from psoengine.space import Space
from psoengine.space.arrays import Array, Floats, Ints, Mask
from psoengine.space.constraints import Constraints
from psoengine.spec.swarm import SwarmSpec
from psoengine.swarm.region import Region

NO_PARTICLE = -1
_PENALTY_GROWTH = 1e4


class Moves(NamedTuple):
    """Proposed positions in the unit cube, one a row."""

    positions: Floats
    particles: Ints
    notes: Floats
    """`Strategy.note_width` columns that the strategy gets back with the results."""

    def take(self, rows: Array | slice) -> "Moves":
        return Moves(self.positions[rows], self.particles[rows], self.notes[rows])


class Scores(NamedTuple):
    """The results of moves, row for row."""

    objectives: Floats
    """One column an objective, lower being better. Infinite where the trial failed."""
    residuals: Floats
    """One column for each rule of `Problem.returned`; 0 where the trial failed."""
    pruned: Mask
    """Estimates, which must not become a pbest."""
    seconds: Floats
    """NaN where unknown."""

    def take(self, rows: Array | slice) -> "Scores":
        return Scores(self.objectives[rows], self.residuals[rows], self.pruned[rows], self.seconds[rows])


class Particles(NamedTuple):
    """A view of the swarm, one row a particle."""

    positions: Floats
    velocities: Floats
    pbests: Floats
    pbest_objectives: Floats
    """As `Scores.objectives`; infinite while a particle has no pbest."""


@dataclass
class Problem:
    """The task, and how far the search has come."""

    space: Space
    region: Region
    returned: Constraints
    """The constraints on returned metrics. `region` deals with the others."""
    objective_count: int
    settings: SwarmSpec
    rng: np.random.Generator
    """The only source of chance; it is saved with the state."""
    weigh_cost: bool
    budget: int
    """May be raised in mid-search."""
    spent: int = 0
    """Trials proposed so far, those in flight included."""
    costly: bool = False
    start_count: int = 0
    """How many start points the user gave."""

    @property
    def progress(self) -> float:
        return min(self.spent / self.budget, 1.0)

    def rank(
        self, values: Floats, residuals: Floats, tolerance: float | Floats | None = None
    ) -> tuple[Floats, Floats]:
        """Violation and fitness under the study's constraint handling: compare by one, then the other.

        `values` holds one objective. A failure has both infinite. `tolerance` relaxes the equalities.
        """
        violation = self.returned.violation(residuals, tolerance)
        handling = self.settings.constraint_handling
        if handling != "feasible_first":
            growth = _PENALTY_GROWTH ** (self.progress - 1) if handling == "growing_penalty" else 1.0
            values = values + self.settings.penalty * growth * violation
            violation = np.zeros(len(values))
        violation[np.isinf(values)] = np.inf
        return violation, values


def better(violation: Floats, fitness: Floats, other_violation: Floats, other_fitness: Floats) -> Mask:
    """Where the first of two ranks is strictly better."""
    wins: Mask = (violation < other_violation) | ((violation == other_violation) & (fitness < other_fitness))
    return wins


class Strategy(ABC):
    """Moves particles. It need not mind repeats or known constraints: see `observe`."""

    note_width: ClassVar[int] = 0

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.restarts = 0
        self.collapsed = False
        """Set to end the search."""

    @abstractmethod
    def propose(self, count: int) -> Moves:
        """Up to `count` moves, whatever is in flight. Fewer is fine; none means "wait for results"."""

    @abstractmethod
    def observe(self, moves: Moves, scores: Scores) -> None:
        """Take results, in any order and grouping; one particle may appear several times.

        A position differs from the proposed one where that was a repeat, was repaired, or broke a known
        constraint. Results from an earlier study come with `NO_PARTICLE`, as do start points unless `adopt`
        is overridden.
        """

    def adopt(self, positions: Floats) -> Moves:
        """Make moves of the user's start points."""
        return self.unowned(positions)

    def unowned(self, positions: Floats) -> Moves:
        count = len(positions)
        return Moves(positions, np.full(count, NO_PARTICLE), np.zeros((count, self.note_width)))

    def withdraw(self, moves: Moves) -> None:  # noqa: B027
        """These moves will have no result."""

    @property
    def appetite(self) -> int:
        """How many moves to evaluate together when that is free, as with a vectorised objective."""
        return 1

    @abstractmethod
    def particles(self) -> Particles: ...

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """JSON values and numpy arrays, nested at will. `restarts` and `collapsed` are saved apart."""

    @abstractmethod
    def load(self, state: dict[str, Any]) -> None: ...


def diversity(positions: Floats) -> float:
    """The particles' root-mean-square distance from their centre: about 1 when they lie at random."""
    return float(np.sqrt(12 * positions.var(axis=0).mean())) if len(positions) else 1.0
