"""Small steps of every kind that a space allows, for particles that walk rather than fly."""

from collections.abc import Callable
from functools import partial

import numpy as np

from psoengine.space import Space
from psoengine.space.arrays import Floats, Ints
from psoengine.swarm.large import orderings
from psoengine.swarm.large.columns import Columns
from psoengine.swarm.large.team import pick

_CHANGE, _CHANGE_TWO, _TRADE, _PASS_ON, _COPY, _COPY_TWO, _CROSS = range(7)
_NUDGE, _DIFFERENCE = range(2)


class Steps:
    """The kinds of step are numbered from 0 to `count`: those of choices, of orderings and of numbers."""

    def __init__(self, space: Space, columns: Columns, rng: np.random.Generator, numeric: bool) -> None:
        self._space, self._columns, self._rng = space, columns, rng
        self._families: list[tuple[range, Ints | slice, Callable[[Floats, Ints, Ints, Ints], Floats]]] = []
        self.count = 0
        blends = []
        if len(columns.choices):
            self._add(_CROSS + 1 if len(columns.choices) > 1 else 1, columns.choices, self._rechoose)
            blends.append(_CROSS if len(columns.choices) > 1 else -1)
        for span in columns.orderings:
            blends.append(self.count + orderings.BLEND)
            self._add(orderings.KINDS, span, partial(orderings.reorder, rng=rng))
        if numeric and len(columns.numeric):
            self._add(_DIFFERENCE + 1, columns.numeric, self._renumber)
        self.blends = np.isin(np.arange(self.count), blends)
        """The kinds that take much of a point from its guide."""

    def _add(
        self, kinds: int, columns: Ints | slice, step: Callable[[Floats, Ints, Ints, Ints], Floats]
    ) -> None:
        self._families.append((range(self.count, self.count + kinds), columns, step))
        self.count += kinds

    def __call__(self, points: Floats, rows: Ints, guides: Ints, kinds: Ints) -> Floats:
        """One step from each of `points[rows]`. Some kinds borrow from `points[guides]`."""
        moved = points[rows]
        for numbers, columns, step in self._families:
            own = ((kinds >= numbers.start) & (kinds < numbers.stop)).nonzero()[0]
            if len(own):
                cells = (own if isinstance(columns, slice) else own[:, None], columns)
                moved[cells] = step(points[:, columns], rows[own], guides[own], kinds[own] - numbers.start)
        return moved

    def _rechoose(self, points: Floats, rows: Ints, guides: Ints, kinds: Ints) -> Floats:
        levels = self._space.levels[self._columns.choices]
        indices = np.minimum(np.floor(points * levels), levels - 1)
        here, guide, each = indices[rows], indices[guides], np.arange(len(rows))
        draws, lots = self._rng.random((4, len(rows))), self._rng.random(here.shape)
        differs = here != guide
        borrows = (kinds >= _COPY) & differs.any(axis=1)
        one = np.where(borrows, (lots + differs).argmax(axis=1), pick(draws[0], len(levels)))
        mine = here[each, one]
        # The partner holds another value, and for a trade it has as many choices.
        suits = (here != mine[:, None]) & (levels == levels[one, None])
        both = borrows & (kinds == _COPY_TWO)
        other = (lots + (suits & (kinds != _CHANGE_TWO)[:, None]) + (differs & both[:, None])).argmax(axis=1)
        theirs = here[each, other]
        trades = suits[each, other] & ((kinds == _TRADE) | (kinds == _PASS_ON))
        moved = np.where((kinds == _CROSS)[:, None] & (lots < draws[3, :, None]), guide, here)
        redrawn = (theirs + 1 + np.floor(draws[1] * (levels[other] - 1))) % levels[other]
        second = (trades | (kinds == _CHANGE_TWO)).nonzero()[0]
        moved[second, other[second]] = np.where(kinds == _TRADE, mine, redrawn)[second]
        moved[both, other[both]] = guide[both, other[both]]
        fresh = (mine + 1 + np.floor(draws[2] * (levels[one] - 1))) % levels[one]
        moved[each, one] = np.where(borrows, guide[each, one], np.where(trades, theirs, fresh))
        return np.asarray((moved + 0.5) / levels)

    def _renumber(self, points: Floats, rows: Ints, guides: Ints, kinds: Ints) -> Floats:
        draws, each = self._rng.random((4, len(rows))), np.arange(len(rows))
        difference = points[guides] - points[pick(draws[0], len(points))]
        moved: Floats = points[rows] + ((kinds == _DIFFERENCE) * draws[1])[:, None] * difference
        nudged = (kinds == _NUDGE) | ~difference.any(axis=1)
        axes = pick(draws[2], points.shape[1])
        steps = self._rng.standard_normal(len(rows)) * 10 ** (-0.5 - 2.5 * draws[3])
        least = 1 / self._space.levels[self._columns.numeric[axes]]
        moved[each, axes] += nudged * np.copysign(np.maximum(np.abs(steps), least), steps)
        return moved.clip(0, 1)
