"""Particles whose moves are picked by a guide."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from psoengine.space.arrays import Floats, Ints
from psoengine.swarm.guided.features import Features
from psoengine.swarm.guided.memory import Memory
from psoengine.swarm.guided.moves import Imagination
from psoengine.swarm.guided.pbests import Pbests
from psoengine.swarm.strategy import Moves, Particles, Problem, Scores, Strategy

if TYPE_CHECKING:
    from psoengine.swarm.guided.guide import Guide

_SIZE = 8
_LEAST_RESULTS = 3
_MOST_FLYING = 96  # how many of the trials in flight the guide allows for: the latest


class GuidedSwarm(Strategy):
    """The particles move in turn. Each move's note is its serial number."""

    note_width = 1

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        space = problem.space
        self._features = Features(space)
        self._imagination = Imagination(problem)
        self._memory = Memory(problem)
        positions = space.latin_positions(_SIZE, problem.rng)
        positions[0, ~space.unordered & (space.levels > 2)] = 0.5
        self._positions = positions
        self._velocities = np.zeros_like(positions)
        self._pbests = Pbests(problem, positions)
        self._flying = np.empty((0, 1 + space.dimensions))  # a serial number, then a position
        self._serial = 0
        self._saved_guide: dict[str, Any] = {}

    @cached_property
    def _guide(self) -> "Guide":
        from psoengine.swarm.guided.guide import Guide  # scipy is slow to import

        guide = Guide(self.problem, self._features)
        guide.load(self._saved_guide)
        return guide

    def propose(self, count: int) -> Moves:
        # The first particles go where they were placed. Start points and earlier results stand in for them.
        unplaced = _SIZE - max(self._serial, self._memory.total)
        if unplaced > 0:
            particles = np.arange(self._serial, self._serial + min(count, unplaced))
            return self._launch(self._positions[particles], particles)
        particles = (self._serial + np.arange(count)) % _SIZE
        if self._memory.total < _LEAST_RESULTS:
            return self._launch(self.problem.space.latin_positions(count, self.problem.rng), particles)
        return self._launch(self._choose(int(particles[0]))[None], particles[:1])

    def adopt(self, positions: Floats) -> Moves:
        particles = (self._serial + np.arange(len(positions))) % _SIZE
        return self._launch(positions, particles)

    def _launch(self, positions: Floats, particles: Ints) -> Moves:
        serials = np.arange(self._serial, self._serial + len(positions), dtype=float)[:, None]
        self._serial += len(positions)
        self._velocities[particles] = positions - self._positions[particles]
        self._positions[particles] = positions
        self._flying = np.concatenate([self._flying, np.hstack([serials, positions])])[-_MOST_FLYING:]
        return Moves(positions, particles, serials)

    def _choose(self, particle: int) -> Floats:
        merit = self._guide.judge(self._memory, self._flying[:, 1:])
        gbest = self._memory.leader()
        options = self._imagination.options(
            self._positions[particle], self._velocities[particle], self._pbests.positions[particle], gbest
        )
        return self._imagination.best(options, gbest, merit)

    def observe(self, moves: Moves, scores: Scores) -> None:
        self.withdraw(moves)
        self._memory.add(moves.positions, scores, self._features)
        self._pbests.offer(moves, scores)

    def withdraw(self, moves: Moves) -> None:
        landed = moves.notes[moves.particles >= 0, 0]
        self._flying = self._flying[(self._flying[:, :1] != landed).all(axis=1)]

    def particles(self) -> Particles:
        return Particles(self._positions, self._velocities, self._pbests.positions, self._pbests.objectives)

    def state(self) -> dict[str, Any]:
        return {
            "particles": [self._positions, self._velocities, self._flying, self._serial],
            "pbests": self._pbests.state(),
            "memory": self._memory.state(),
            "guide": self._guide.state() if "_guide" in vars(self) else self._saved_guide,
        }

    def load(self, state: dict[str, Any]) -> None:
        self._positions, self._velocities, self._flying, self._serial = state["particles"]
        self._pbests.load(state["pbests"])
        self._memory.load(state["memory"])
        self._saved_guide = state["guide"]
