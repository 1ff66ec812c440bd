"""A space's columns, sorted by the moves that suit them."""

import numpy as np

from psoengine.space import Space
from psoengine.space.parameters import Permutation


class Columns:
    """Indices into a position. A constant belongs to no family."""

    def __init__(self, space: Space) -> None:
        members = space.parameters.values()
        self.orderings = [each.span for each in members if isinstance(each, Permutation) and each.width > 1]
        free = space.levels > 1
        numeric = free & ~space.unordered
        for span in self.orderings:
            numeric[span] = False
        self.numeric = np.flatnonzero(numeric)
        self.continuous = np.flatnonzero(np.isinf(space.levels))
        self.choices = np.flatnonzero(free & space.unordered)
        self.discrete = np.flatnonzero(free & ~numeric)
        """The columns of choices and orderings, along which distance means nothing."""
        self.numeric_share = len(self.numeric) / max(int(free.sum()), 1)
