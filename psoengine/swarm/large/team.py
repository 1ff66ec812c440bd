"""What the teams of the large-budget swarm have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from psoengine.space.arrays import Array, Floats, Ints
from psoengine.swarm.large.columns import Columns
from psoengine.swarm.strategy import NO_PARTICLE, Moves, Problem

TAG, FIRST, SECOND, THIRD = range(4)
"""The columns of a move's notes: which team planned it, then the team's own."""
NOTE_WIDTH = 4
MOST_CELLS = 60_000
"""About the most numbers in one array of points, because the state is saved often."""


class Results(NamedTuple):
    """Moves with what came of them. The value of a failed, pruned or withdrawn one is infinite."""

    positions: Floats
    particles: Ints
    notes: Floats
    values: Floats
    residuals: Floats

    def take(self, rows: Array | slice) -> "Results":
        return Results._make(column[rows] for column in self)

    @staticmethod
    def join(parts: Sequence["Results"]) -> "Results":
        return parts[0] if len(parts) == 1 else Results(*map(np.concatenate, zip(*parts, strict=True)))


class Saved:
    """Its public attributes are its state; the private ones follow from the problem."""

    def state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def load(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


class Point(Saved):
    """The best of the results that it was offered, as arrays of one row."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.position = np.full((1, problem.space.dimensions), 0.5)
        self.value = np.full(1, np.inf)
        self.residuals = np.zeros((1, len(problem.returned)))
        self.changes = 0
        """How many times it has improved."""

    def offer(self, results: Results) -> None:
        if self.residuals.size:
            values = np.concatenate([self.value, results.values])
            violation, fitness = self._problem.rank(
                values, np.concatenate([self.residuals, results.residuals])
            )
            row = int(np.lexsort((fitness, violation))[0]) - 1
        else:
            row = int(results.values.argmin())
            row = row if results.values[row] < self.value[0] else -1
        if row >= 0:
            one = slice(row, row + 1)
            self.position, self.value = results.positions[one].copy(), results.values[one].copy()
            self.residuals = results.residuals[one].copy()
            self.changes += 1


class Team(Saved, ABC):
    """One way of searching. It plans a round of moves at a time, and lives for a stretch of the budget."""

    patient: ClassVar[bool] = False
    """It takes a round's results together, and plans nothing until it has them."""

    def __init__(self, problem: Problem, columns: Columns, gbest: Point, share: float, span: int) -> None:
        self._problem, self._columns, self._gbest, self._rng = problem, columns, gbest, problem.rng
        self._allowance = share * span
        """About how many trials it will get."""
        self.born, self.span = problem.spent, span
        self.settled = False
        """Set when it has nothing more to find, so that a new team takes its place."""
        self.prepare()

    @property
    def progress(self) -> float:
        return min(max(self._problem.spent - self.born, 0) / self.span, 1.0)

    @abstractmethod
    def prepare(self) -> None: ...

    @abstractmethod
    def plan(self) -> Moves | None:
        """The next round; None if it has nothing to try now."""

    @abstractmethod
    def learn(self, results: Results) -> None: ...

    def cost(self, moves: Moves) -> float:
        """What a round counts for, against the team's share of the trials."""
        return len(moves.positions)


def moves_to(positions: Floats, particles: Ints | None = None, *notes: Floats | Ints | float) -> Moves:
    table = np.zeros((len(positions), NOTE_WIDTH))
    for column, note in enumerate(notes, FIRST):
        table[:, column] = note
    return Moves(positions, np.full(len(positions), NO_PARTICLE) if particles is None else particles, table)


def pick(draws: Floats, count: int | Ints) -> Ints:
    """Uniform draws as indices below `count`. It is several times quicker than `Generator.integers`."""
    return (draws * count).astype(np.intp)
