"""Particles that each hold a point, and thin out as their team ages."""

import numpy as np

from psoengine.space.arrays import Floats, Ints, Mask
from psoengine.swarm.large.ranking import RelaxedTeam
from psoengine.swarm.large.team import MOST_CELLS, Results, moves_to
from psoengine.swarm.strategy import Moves, Particles


class Herd(RelaxedTeam):
    """A result is a whole point, so one that arrives late may fairly go to whoever has its slot by then."""

    def scatter(self, size: float, last_size: int) -> None:
        space = self._problem.space
        self.last_size = last_size
        self.first_size = max(last_size, min(round(size), MOST_CELLS // space.dimensions))
        self.pbests = space.latin_positions(self.first_size, self._rng)
        self.velocities = np.zeros_like(self.pbests)
        self.values = np.full(self.first_size, np.inf)
        self.residuals = np.zeros((self.first_size, len(self._problem.returned)))
        self.launched = False

    def launch(self) -> Moves:
        """The first round; and fresh random points for as long as no result is in, or all have failed."""
        size = len(self.values)
        if self.launched:
            self.pbests = self._problem.space.latin_positions(size, self._rng)
        self.launched = True
        return moves_to(self.pbests.copy(), np.arange(size))

    def thin(self, order: Ints) -> Ints:
        """Drop the worst of `order`, down to the size for this age. Gives the order of those left."""
        size = round(self.first_size + (self.last_size - self.first_size) * self.progress)
        if size >= len(order):
            return order
        order = order[:size].copy()
        movers = order >= size
        sources = np.arange(size)
        vacant = np.ones(size, dtype=bool)
        vacant[order[~movers]] = False
        sources[vacant] = order[movers]
        order[movers] = vacant.nonzero()[0]
        self.keep(sources)
        return order

    def keep(self, rows: Ints) -> None:
        self.pbests, self.velocities = self.pbests.take(rows, axis=0), self.velocities.take(rows, axis=0)
        self.values, self.residuals = self.values[rows], self.residuals[rows]

    def owners(self, results: Results) -> Ints:
        owners: Ints = results.particles % len(self.values)
        return owners

    def settle_on(self, results: Results, owners: Ints, taken: Mask, keys: tuple[Floats, ...]) -> Ints:
        """Move each particle to the best result that it takes, by `np.lexsort(keys)`. Gives those rows."""
        rows = taken.nonzero()[0]
        rows = rows[np.lexsort([key[rows] for key in keys])]
        first = np.full(len(self.values), len(rows))
        np.minimum.at(first, owners[rows], np.arange(len(rows)))
        slots = (first < len(rows)).nonzero()[0]
        rows = rows[first[slots]]
        self.replace(slots, results.positions.take(rows, axis=0))
        self.values[slots], self.residuals[slots] = results.values[rows], results.residuals[rows]
        return np.asarray(rows, dtype=np.intp)

    def replace(self, slots: Ints, positions: Floats) -> None:
        self.velocities[slots] = positions - self.pbests.take(slots, axis=0)
        self.pbests[slots] = positions

    def welcome(self, position: Floats, value: Floats, residuals: Floats) -> None:
        """Give a point from elsewhere to the worst particle, if it is better."""
        violation, fitness = self.rank(np.append(self.values, value), np.vstack([self.residuals, residuals]))
        worst = np.lexsort((fitness, violation))[-1]
        if worst < len(self.values):
            self.pbests[worst], self.values[worst], self.residuals[worst] = (
                position[0],
                value[0],
                residuals[0],
            )

    def view(self, unread: Results | None) -> Particles:
        """The particles, with the results that they have yet to learn from."""
        positions, pbests, values = self.pbests.copy(), self.pbests.copy(), self.values.copy()
        if unread is not None:
            owners = self.owners(unread)
            positions[owners] = unread.positions
            new = np.isinf(values[owners])
            pbests[owners[new]], values[owners[new]] = unread.positions[new], unread.values[new]
        return Particles(positions, self.velocities, pbests, values[:, None])
