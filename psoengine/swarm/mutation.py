"""Random changes to positions that suit each parameter type."""

import numpy as np

from psoengine.space import Space
from psoengine.space.arrays import Floats
from psoengine.space.parameters import Permutation


class Mutator:
    """Changes a random few active coordinates of each position, each by enough to change its value."""

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self._space = space
        self._rng = rng
        self._free = space.levels > 1
        self._least_step = 1 / space.levels
        self._gridded = bool(np.isfinite(space.levels).any())
        self._unordered = np.flatnonzero(space.unordered)
        self._orderings = [each for each in space.parameters.values() if isinstance(each, Permutation)]

    def __call__(self, positions: Floats, deviation: Floats | float, changes: Floats | float = 2.0) -> Floats:
        """`deviation` is the step size and `changes` the mean number of coordinates: one, or one a row."""
        rng, count = self._rng, len(positions)
        free = self._free
        if self._space.conditions:
            free = free & ~np.isnan(self._space.codes(positions))
        draws = np.where(free, rng.random(positions.shape), np.inf)
        chosen = draws * np.maximum(free.sum(axis=-1, keepdims=True), 1) < np.subtract(changes, 1)
        chosen[np.arange(count), np.where(free, draws, -1).argmax(axis=1)] = True
        steps = rng.standard_normal(positions.shape) * deviation
        if self._gridded:
            steps = np.copysign(np.maximum(np.abs(steps), self._least_step), steps)
        if len(self._unordered):
            levels = self._space.levels[self._unordered]
            here = positions[:, self._unordered].clip(0, 1 - 1e-12)
            shift = (1 + np.floor(rng.random(here.shape) * (levels - 1))) / levels
            steps[:, self._unordered] = (here + shift) % 1 - positions[:, self._unordered]
        moved: Floats = (positions + steps * chosen).clip(0, 1)
        for ordering in self._orderings:
            rows = np.flatnonzero(chosen[:, ordering.span].any(axis=1))
            moved[rows, ordering.span] = self._reorder(ordering, positions[rows, ordering.span])
        return moved

    def _reorder(self, ordering: Permutation, keys: Floats) -> Floats:
        """Reverse a stretch of each ordering, swap its ends, or move its first item to its end."""
        rng, count = self._rng, len(keys)
        places = keys.argsort(axis=1, kind="stable").argsort(axis=1)
        one = rng.integers(ordering.width, size=(count, 1))
        other = (one + rng.integers(1, max(ordering.width, 2), size=(count, 1))) % ordering.width
        inside = (places >= np.minimum(one, other)) & (places <= np.maximum(one, other))
        kind = rng.integers(3, size=(count, 1))
        mirrored = inside & ((kind == 0) | ((kind == 1) & ((places == one) | (places == other))))
        relocated = np.where(places == one, other, places - np.sign(other - one))
        places = np.where(mirrored, one + other - places, np.where(inside & (kind == 2), relocated, places))
        return (places + 0.5) / ordering.width
