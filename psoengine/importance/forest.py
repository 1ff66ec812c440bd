"""Extremely randomised regression trees (Geurts, Ernst and Wehenkel 2006), grown all at once, level by level.

scikit-learn has these, but importing it would double a server's memory, and take longer than the fit.
"""

from typing import NamedTuple

import numpy as np

from psoengine.space.arrays import Floats, Ints

_TREES = 48
_DEEPEST = 20
_MOST_CELLS = 32_000  # rows times the columns that compete for a split


class _Level(NamedTuple):
    """The nodes of all trees at one depth."""

    means: Floats
    columns: Ints
    thresholds: Floats
    children: Ints
    """The left child's place in the next level, with the right one after it; -1 for a leaf."""


class Forest:
    def __init__(self, features: Floats, targets: Floats, rng: np.random.Generator) -> None:
        count, width = features.shape
        self.gains = np.zeros(width)
        """By column, the squared error that its splits removed."""
        self._levels: list[_Level] = []
        in_bag = rng.permuted(np.tile(np.arange(count) < 0.7 * count, (_TREES, 1)), axis=1)
        nodes, rows = np.nonzero(in_bag)
        while len(rows):
            nodes, rows = self._split(features, targets, nodes, rows, rng)
        unseen = ~in_bag
        judged = unseen.any(axis=0)
        predicted = (self._by_tree(features) * unseen).sum(axis=0)[judged] / unseen.sum(axis=0)[judged]
        error = np.mean((predicted - targets[judged]) ** 2)
        self.explained = float(1 - error / targets.var()) if error < targets.var() else 0.0
        """R², with each row predicted by the trees that never saw it."""

    def _split(
        self, features: Floats, targets: Floats, nodes: Ints, rows: Ints, rng: np.random.Generator
    ) -> tuple[Ints, Ints]:
        """Add a level. `rows` are sorted by their `nodes`; gives the same two for the next level."""
        sizes = np.bincount(nodes)
        starts, each = np.cumsum(sizes) - sizes, np.arange(len(sizes))
        width, most = features.shape[1], max(_MOST_CELLS // len(features), 16)
        if width <= most:
            candidates = np.broadcast_to(np.arange(width), (len(sizes), width))
        else:
            candidates = rng.integers(width, size=(len(sizes), most))
        values = features[rows[:, None], candidates[nodes]]
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        thresholds = low + rng.random(low.shape) * (high - low)
        right = values > thresholds[nodes]
        means = np.bincount(nodes, targets[rows]) / sizes
        residuals = targets[rows] - means[nodes]
        on_right = np.add.reduceat(right, starts, dtype=np.intp)
        balance = on_right * (sizes[:, None] - on_right) / sizes[:, None]
        gains = np.add.reduceat(right * residuals[:, None], starts) ** 2 / np.where(balance, balance, np.inf)
        # In a small node many columns tie, and the first of them must not always win.
        best = (gains * rng.uniform(1, 1 + 1e-9, gains.shape)).argmax(axis=1)
        splits = (gains[each, best] > 1e-24) & (len(self._levels) < _DEEPEST)
        children = np.where(splits, 2 * np.cumsum(splits) - 2, -1)
        columns = candidates[each, best]
        self._levels.append(_Level(means, columns, thresholds[each, best], children))
        self.gains += np.bincount(columns, gains[each, best] * splits, width)
        going = np.flatnonzero(splits[nodes])
        below = children[nodes[going]] + right[going, best[nodes[going]]]
        order = below.argsort(kind="stable")
        return below[order], rows[going][order]

    def _by_tree(self, features: Floats) -> Floats:
        predictions = np.empty(_TREES * len(features))
        walks = np.arange(len(predictions))
        nodes = walks // len(features)
        for level in self._levels:
            predictions[walks] = level.means[nodes]
            going = level.children[nodes] >= 0
            walks, nodes = walks[going], nodes[going]
            right = features[walks % len(features), level.columns[nodes]] > level.thresholds[nodes]
            nodes = level.children[nodes] + right
        return predictions.reshape(_TREES, -1)

    def predict(self, features: Floats) -> Floats:
        return np.asarray(self._by_tree(features).mean(axis=0))
