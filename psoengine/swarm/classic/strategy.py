"""The one loop that the classic parts plug into."""

from typing import Any

import numpy as np

from psoengine.space.arrays import Floats, Ints
from psoengine.swarm.classic import motion, placement, topology, velocity
from psoengine.swarm.strategy import Moves, Particles, Problem, Scores, Strategy, better, diversity

_SAVED = (
    "positions", "velocities", "pbests", "values", "residuals", "memberships", "guesses",
    "turn", "generation", "placed", "flying", "heard", "spread",
)  # fmt: skip


class ClassicSwarm(Strategy):
    """Particles move in turn, by index; one pass over them is a generation."""

    note_width = 1  # the restart that a move belongs to

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        space, self._settings = problem.space, problem.settings
        self._size = self._settings.size
        self._all = np.arange(self._size)
        binary = np.zeros(space.dimensions, dtype=bool)
        for parameter in space.parameters.values():
            binary[parameter.span] = parameter.spec.type == "binary"
        self._bits = np.flatnonzero(binary & (self._settings.binary_moves == "sigmoid"))
        self._free = np.flatnonzero(space.levels > 1)
        self.memberships = self._all % self._settings.swarms
        self.guesses = np.empty((0, space.dimensions))
        self.turn = self.generation = self.flying = 0
        self._begin()
        self._meet_walls = motion.WALLS[self._settings.walls]
        self._fixed = self._coefficients() if self._settings.velocity in ("inertia", "constriction") else None

    def _begin(self) -> None:
        self.positions = placement.scattered(self.problem)
        self.velocities = np.zeros_like(self.positions)
        self.pbests = self.positions.copy()
        self.values = np.full(self._size, np.inf)
        self.residuals = np.zeros((self._size, len(self.problem.returned)))
        self.placed = True
        """The particles were put where they are, so this generation tries them without moving them."""
        self.heard = 0
        """Results since the diversity was last judged."""
        self.spread = 1.0

    @property
    def appetite(self) -> int:
        return self._size

    def adopt(self, positions: Floats) -> Moves:
        """Start points are the first particles' first positions. Any more compete for their pbests."""
        rows = (len(self.guesses) + np.arange(len(positions))) % self._size
        self.guesses = np.vstack([self.guesses, positions])[: self._size]
        self.turn = len(self.guesses)
        self.positions[: self.turn] = self.guesses
        if self._settings.initialization == "around_start":
            centres = self.guesses[self._all[self.turn :] % self.turn]
            self.positions[self.turn :] = placement.around(centres, self._settings.spread, self.problem.rng)
        return self._launch(positions, rows)

    def propose(self, count: int) -> Moves:
        if self.turn == self._size and not self._next_generation():
            return self.unowned(self.positions[:0])
        rows = slice(self.turn, min(self.turn + count, self._size))
        self.turn = rows.stop
        if not self.placed:
            self._move(rows)
        return self._launch(self.positions[rows].copy(), self._all[rows])

    def _launch(self, positions: Floats, particles: Ints) -> Moves:
        self.flying += len(particles)
        notes = np.empty((len(particles), 1))
        notes.fill(self.restarts)
        return Moves(positions, particles, notes)

    def _next_generation(self) -> bool:
        """False if the swarm must wait for results, or has stopped."""
        settings = self._settings
        if settings.updates == "synchronous" and self.flying:
            return False
        self.turn, self.placed = 0, False
        self.generation += 1
        if settings.topology == "multi_swarm" and self.generation % (settings.regroup_every or np.inf) == 0:
            self.memberships = self.problem.rng.permutation(self.memberships)
        if settings.velocity == "adaptive" or settings.on_collapse != "continue":
            self.spread = diversity(self.positions[:, self._free]) if len(self._free) else 0.0
        # With many in flight, particles move several times on the same results, which proves no collapse.
        if settings.on_collapse != "continue" and self.heard >= self._size:
            self.heard = 0
            if self.spread < settings.collapse_below:
                self._meet_collapse()
            if self.collapsed:
                return False
        if self.values[self.values.argmin()] == np.inf and not self.placed:
            # No result has succeeded yet, so there is nothing to fly to.
            self.positions, self.placed = self._fresh_positions(), True
        elif settings.updates == "synchronous" and not self.placed:
            self._move(slice(None))
            self.placed = True
        return True

    def _fresh_positions(self) -> Floats:
        if self._settings.initialization == "around_start" and self.flying and len(self.guesses):
            centres = self.guesses[self._all % len(self.guesses)]
            return placement.around(centres, self._settings.spread, self.problem.rng)
        return placement.scattered(self.problem)

    def _meet_collapse(self) -> None:
        settings = self._settings
        if settings.on_collapse == "stop":
            self.collapsed = True
        elif settings.on_collapse == "restart":
            self.restarts += 1
            self._begin()
        else:
            self.positions = placement.around(self.positions, settings.perturbation, self.problem.rng)
            self.placed = True

    def _coefficients(self) -> velocity.Coefficients:
        settings = self._settings
        match settings.velocity:
            case "inertia":
                return velocity.fixed(settings)
            case "falling_inertia":
                return velocity.falling(settings, self.problem.progress)
            case "constriction":
                return velocity.constricted(settings)
            case "adaptive":
                return velocity.adaptive(settings, self.problem.progress, self.spread)

    def _order(self) -> Ints:
        if not self.residuals.size:
            return self.values.argsort(kind="stable")
        violation, fitness = self.problem.rank(self.values, self.residuals)
        return np.lexsort((fitness, violation))

    def _guides(self, particles: Ints) -> Floats:
        """The pbest that each follows; or gbest alone, as one row."""
        match self._settings.topology:
            case "gbest":
                best = self._order()[0] if self.residuals.size else self.values.argmin()
                return self.pbests[best : best + 1]
            case "ring":
                return self.pbests[topology.ring(self._order(), particles, self._settings.neighbours)]
            case "multi_swarm":
                return self.pbests[topology.multi_swarm(self._order(), particles, self.memberships)]

    def _move(self, rows: slice) -> None:
        rng, here, bits = self.problem.rng, self.positions[rows], self._bits
        if self.values[self.values.argmax()] == np.inf:  # one with no pbest is not drawn to where it failed
            np.copyto(self.pbests, self.positions, where=np.isinf(self.values)[:, None])
        pbests, guides = self.pbests[rows], self._guides(self._all[rows])
        by, draws = self._fixed or self._coefficients(), velocity.draw(rng, *here.shape)
        speeds = self.velocities[rows]
        if len(bits):
            # The velocity is a bit's log-odds. Inertia would draw it to 0, where the bit is a coin toss.
            now, own, social = ((each[:, bits] >= 0.5).astype(float) for each in (here, pbests, guides))
            odds = speeds[:, bits]
            velocity.update(odds, now, own, social, by._replace(inertia=1), draws[..., bits])
        velocity.update(speeds, here, pbests, guides, by, draws)
        motion.limit_speed(speeds, self._settings.speed_limit)
        here += speeds
        self._meet_walls(here, speeds)
        if len(bits):
            here[:, bits] = motion.sigmoid_bits(odds, rng.random(odds.shape))
            speeds[:, bits] = odds

    def observe(self, moves: Moves, scores: Scores) -> None:
        values = scores.objectives[:, 0]
        if np.count_nonzero(scores.pruned):
            values = np.where(scores.pruned, np.inf, values)
        owners, count = moves.particles, len(values)
        if owners[0] < 0:
            for row in range(count):  # results from elsewhere compete for the worst pbest
                one = slice(row, row + 1)
                self._offer(self._order()[-1:], moves.positions[one], values[one], scores.residuals[one])
            return
        self.flying -= count
        self.heard += count
        if self.restarts:  # a result from before would draw the new swarm to the old spot
            values = np.where(moves.notes[:, 0] == self.restarts, values, np.inf)
        self._offer(owners, moves.positions, values, scores.residuals)

    def _offer(self, owners: Ints, positions: Floats, values: Floats, residuals: Floats) -> None:
        if residuals.size:
            violation, fitness = self.problem.rank(values, residuals)
            wins = better(violation, fitness, *self.problem.rank(self.values[owners], self.residuals[owners]))
            keys = (fitness, violation)
        else:
            wins, keys = values < self.values[owners], (values, values)
        rows = wins.nonzero()[0]
        slots = owners[rows]
        if np.count_nonzero(np.bincount(slots)) < len(slots):  # a particle has several: keep its best
            rows = rows[np.lexsort([key[rows] for key in keys])]
            slots, firsts = np.unique(owners[rows], return_index=True)
            rows = rows[firsts]
        self.pbests[slots], self.values[slots] = positions.take(rows, axis=0), values[rows]
        if residuals.size:
            self.residuals[slots] = residuals[rows]

    def withdraw(self, moves: Moves) -> None:
        self.flying -= len(moves.particles)

    def particles(self) -> Particles:
        return Particles(self.positions, self.velocities, self.pbests, self.values[:, None])

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SAVED}

    def load(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
