"""What scikit-learn's histogram boosting would predict for a fold, at about half the cost.

A search needs a fold's predictions, not its model. So this bins each fold once, drives scikit-learn's own
compiled histogram and split routines, carries the scored rows down each tree as it grows, and keeps no
trees. Those routines are private: `agrees` compares the result with a stock fit before any is trusted.
"""

import math
from collections.abc import Sequence
from functools import cache
from heapq import heappop, heappush
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.utils import check_random_state

from psoengine.models.arrays import Array
from psoengine.models.racing import Watch

_KINDS = (HistGradientBoostingClassifier, HistGradientBoostingRegressor)
_FOLLOWED = {
    *("learning_rate", "max_iter", "max_leaf_nodes", "max_depth", "min_samples_leaf"),
    *("l2_regularization", "max_features", "random_state", "early_stopping"),
}
_GAP = 255  # the bin of a missing value
_NODE_BYTES, _TREE_BYTES, _ESTIMATOR_BYTES = 56, 130, 3_000


def can_rehearse(estimator: Any, y: Array, classes: int) -> bool:
    if type(estimator) not in _KINDS or estimator.early_stopping is not False:
        return False
    defaults = vars(type(estimator)())
    changed = {name for name, value in vars(estimator).items() if value != defaults[name]}
    return (
        changed <= _FOLLOWED and (not classes or bool(np.bincount(y, minlength=classes).all())) and agrees()
    )


def _seeds(random_state: int | None) -> Array:
    """For binning, and for sampling features."""
    return np.asarray(check_random_state(random_state).randint(np.iinfo(np.uint32).max, size=2, dtype="u8"))


class Binned:
    """A fold's training rows, then its scored rows, as bin numbers."""

    def __init__(self, inputs: Array, scored_inputs: Array, random_state: int | None = 0) -> None:
        from sklearn.ensemble._hist_gradient_boosting.binning import _BinMapper

        mapper = _BinMapper(random_state=_seeds(random_state)[0]).fit(inputs)  # large folds are sampled
        self.bins = np.asfortranarray(np.vstack([mapper.transform(inputs), mapper.transform(scored_inputs)]))
        self.sizes, self.count = mapper.n_bins_non_missing_, len(inputs)
        self.first = self.bins[: self.count, 0].astype(np.intp)
        self.has_gaps = (self.bins[: self.count] == _GAP).any(axis=0).astype(np.uint8)
        self.any_gaps = (self.bins == _GAP).any(axis=0).tolist()
        # Histograms need be no longer than the most varied column.
        self.gap = int(self.sizes.max())
        np.minimum(self.bins, self.gap, out=self.bins)
        self.columns = list(self.bins.T)


class _Node:
    """`rows` starts with the `count` training rows."""

    __slots__ = ("count", "depth", "histograms", "rows", "split", "value")
    histograms: Any
    split: Any

    def __init__(self, rows: Array, count: int, depth: int, value: float) -> None:
        self.rows, self.count, self.depth, self.value = rows, count, depth, value

    def __lt__(self, other: "_Node") -> bool:
        return bool(self.split.gain > other.split.gain)


class Rehearsal:
    """One fit of `estimator`, known only by its responses for the scored rows."""

    def __init__(self, estimator: Any, binned: Binned, y: Array) -> None:
        from sklearn._loss.loss import HalfBinomialLoss, HalfMultinomialLoss, HalfSquaredError
        from sklearn.ensemble._hist_gradient_boosting.histogram import HistogramBuilder
        from sklearn.ensemble._hist_gradient_boosting.splitting import Splitter
        from sklearn.utils._openmp_helpers import _openmp_effective_n_threads

        estimator._validate_params()
        self._estimator, self._binned, self._y = estimator, binned, y.astype(float)
        self._classes = int(y.max()) + 1 if is_classifier(estimator) else 0
        self._loss: Any = HalfBinomialLoss() if self._classes else HalfSquaredError()
        if self._classes > 2:
            self._loss = HalfMultinomialLoss(n_classes=self._classes)
        baseline = self._loss.fit_intercept_only(y_true=self._y).reshape(1, -1)
        self._raw = np.asfortranarray(np.repeat(baseline, len(binned.bins), axis=0))
        self._rows = np.arange(len(binned.bins), dtype=np.uint32)
        self._gradients, self._hessians = np.ones((2, len(binned.bins)), dtype=np.float32)
        self.nbytes = _ESTIMATOR_BYTES + 8 * int(binned.sizes.sum())
        """About what the fitted estimator's pickle would take."""

        width, threads = len(binned.columns), _openmp_effective_n_threads()
        self._builder = HistogramBuilder(
            binned.bins, binned.gap + 1, self._gradients, self._hessians, not self._classes, threads
        )
        self._splitter = Splitter(
            X_binned=binned.bins,
            n_bins_non_missing=binned.sizes,
            missing_values_bin_idx=binned.gap,
            has_missing_values=binned.has_gaps,
            is_categorical=np.zeros(width, dtype=np.uint8),
            monotonic_cst=np.zeros(width, dtype=np.int8),
            l2_regularization=estimator.l2_regularization,
            min_samples_leaf=estimator.min_samples_leaf,
            hessians_are_constant=not self._classes,
            feature_fraction_per_split=estimator.max_features,
            rng=np.random.default_rng(_seeds(estimator.random_state)[1]),
            n_threads=threads,
        )

    def fit(self, watch: Watch | None = None) -> None:
        count, rounds = self._binned.count, self._estimator.max_iter
        gradients, hessians = (np.empty((count, self._raw.shape[1]), np.float32, "F") for _ in range(2))
        for done in range(1, rounds + 1):
            self._loss.gradient_hessian(
                self._y, self._raw[:count], gradient_out=gradients, hessian_out=hessians
            )
            for output in range(self._raw.shape[1]):
                self._gradients[:count], self._hessians[:count] = gradients[:, output], hessians[:, output]
                leaves, raw = self._grow(), self._raw[:, output]
                for leaf in leaves:
                    raw[leaf.rows.astype(np.intp)] += leaf.value * self._estimator.learning_rate
                self.nbytes += _TREE_BYTES + _NODE_BYTES * (2 * len(leaves) - 1)
            if watch:
                watch(done, rounds)

    def respond(self, methods: Sequence[str]) -> Array:
        raw = self._raw[self._binned.count :]
        if methods[0] == "predict_proba":
            return np.asarray(self._loss.predict_proba(raw.copy()))
        if methods[0] == "predict" and self._classes:
            return np.asarray(raw.argmax(axis=1) if self._classes > 2 else (raw[:, 0] > 0).astype(np.intp))
        return raw.copy() if self._classes > 2 else raw[:, 0].copy()

    def _grow(self) -> list[_Node]:
        """One tree's leaves, splitting the best node first."""
        estimator, count = self._estimator, self._binned.count
        fewest, most_leaves = 2 * estimator.min_samples_leaf, estimator.max_leaf_nodes or math.inf
        histograms_of, find_split = self._builder.compute_histograms_brute, self._splitter.find_node_split
        leaves: list[_Node] = []
        open_nodes: list[_Node] = []

        def consider(node: _Node, gradient: float, hessian: float) -> None:
            node.split = find_split(node.count, node.histograms, gradient, hessian, node.value)
            if node.split.gain > 0:
                heappush(open_nodes, node)
            else:
                leaves.append(node)

        root = _Node(self._rows, count, 0, 0.0)
        # Summed bin by bin, as scikit-learn does: another order of rounding would break ties differently.
        gradient, hessian = (
            np.bincount(self._binned.first, each[:count], _GAP + 1).sum()
            for each in (self._gradients, self._hessians)
        )
        if count < fewest or hessian < self._splitter.min_hessian_to_split:
            return [root]
        root.histograms = histograms_of(self._rows[:count])
        consider(root, gradient, hessian)
        while open_nodes:
            node = heappop(open_nodes)
            split, (left, right) = node.split, self._children(node)
            if len(leaves) + len(open_nodes) + 2 == most_leaves:
                return [*leaves, *open_nodes, left, right]
            if left.depth == estimator.max_depth or max(left.count, right.count) < fewest:
                leaves += (left, right)
                continue
            small, large = (left, right) if left.count < right.count else (right, left)
            small.histograms = histograms_of(small.rows[: small.count])
            large.histograms = self._builder.compute_histograms_subtraction(node.histograms, small.histograms)
            for child, gradient, hessian in (
                (left, split.sum_gradient_left, split.sum_hessian_left),
                (right, split.sum_gradient_right, split.sum_hessian_right),
            ):
                if child.count < fewest:
                    leaves.append(child)
                else:
                    consider(child, gradient, hessian)
        return leaves

    def _children(self, node: _Node) -> tuple[_Node, _Node]:
        split, binned = node.split, self._binned
        bins = binned.columns[split.feature_idx].take(node.rows)
        goes_left = bins <= split.bin_idx
        if binned.any_gaps[split.feature_idx]:
            # A gap that training never met follows the larger side.
            met = binned.has_gaps[split.feature_idx]
            if split.missing_go_to_left if met else split.n_samples_left > split.n_samples_right:
                goes_left |= bins == binned.gap
        return (
            _Node(node.rows.compress(goes_left), split.n_samples_left, node.depth + 1, split.value_left),
            _Node(node.rows.compress(~goes_left), split.n_samples_right, node.depth + 1, split.value_right),
        )


@cache
def agrees() -> bool:
    """Whether a rehearsal predicts as the installed scikit-learn does."""
    generator = np.random.default_rng(0)
    inputs = generator.normal(size=(120, 4)).round(1)
    y = np.digitize(inputs.sum(axis=1), [-1, 1])
    inputs[::7, 0] = np.nan
    settings = {
        "max_iter": 2,
        "max_leaf_nodes": 5,
        "min_samples_leaf": 5,
        "max_features": 0.5,
        "random_state": 0,
    }
    try:
        binned = Binned(inputs[:100], inputs[100:])
        for kind, method in zip(_KINDS, ("predict_proba", "predict"), strict=True):
            rehearsal = Rehearsal(kind(**settings), binned, y[:100])
            rehearsal.fit()
            stock = kind(**settings).fit(inputs[:100], y[:100])
            if not np.allclose(rehearsal.respond([method]), getattr(stock, method)(inputs[100:])):
                return False
    except Exception:  # whatever changed, the stock path still works
        return False
    return True
