"""How the guide sees a position: rounded to the grid, with one column for each choice."""

import math
from typing import NamedTuple

import numpy as np

from psoengine.space import Space
from psoengine.space.arrays import Floats, Ints
from psoengine.space.parameters import Grid, Permutation, Simplex

_MOST_ONE_HOT = 32  # more choices get a random sign pattern of this length, which is as good as orthogonal
_CHOICE_FEATURES = 2048  # shared among all categorical columns
_MOST_GROUPS = 64  # beyond this many columns, the elements of a vector share a length scale
_CHOICE_SCALE = 0.35  # two choices lie about half a numeric range apart


class Sight(NamedTuple):
    """Points as the guide sees them, one a row."""

    features: Floats
    """Coordinates, about -0.5 to 0.5, in which near points have like values."""
    trends: Floats
    """Shapes that may hold over the whole space: a constant, a bowl, slopes, and each axis's curvature."""
    rough: Floats
    """1 where the result is only an estimate, else 0."""

    def take(self, rows: Ints | slice) -> "Sight":
        return Sight(self.features[rows], self.trends[rows], self.rough[rows])


class Features:
    def __init__(self, space: Space) -> None:
        self._space = space
        members = list(space.parameters.values())
        self._grid = np.flatnonzero(np.isfinite(space.levels))
        self._irregular = [
            each
            for each in members
            if isinstance(each, Permutation | Simplex) or (isinstance(each, Grid) and each.log)
        ]
        owner = np.repeat(np.arange(len(members)), [each.width for each in members])
        group = np.arange(space.dimensions) if space.dimensions <= _MOST_GROUPS else owner
        categorical = space.unordered & (space.levels > 2)
        self._ordered = np.flatnonzero(~categorical & (space.levels > 1))
        self._curved = np.flatnonzero(space.levels[self._ordered] > 2)
        widest = int(np.clip(_CHOICE_FEATURES // max(categorical.sum(), 1), 2, _MOST_ONE_HOT))
        widths = np.minimum(space.levels[categorical], widest).astype(np.intp)
        self._categorical = np.flatnonzero(categorical)
        tables = {
            levels: _choice_table(levels, widest)
            for levels in set(space.levels[categorical].astype(int).tolist())
        }
        self._tables = [tables[int(levels)] for levels in space.levels[categorical]]
        self._sources = np.concatenate([self._ordered, np.repeat(self._categorical, widths)])
        self.groups: Ints = group[self._sources]
        """For each feature, which length scale it has."""
        self.curved_groups: Ints = self.groups[self._curved]
        self._axes = max(int((space.levels > 1).sum()), 1)

    def _snap(self, positions: Floats) -> Floats:
        """The middle of each position's grid cell."""
        if not len(self._grid) and not self._irregular:
            return positions
        snapped = positions.copy()
        levels = self._space.levels[self._grid]
        snapped[:, self._grid] = (
            np.minimum(np.floor(positions[:, self._grid] * levels), levels - 1) + 0.5
        ) / levels
        for parameter in self._irregular:
            snapped[:, parameter.span] = parameter.positions(parameter.codes(positions[:, parameter.span]))
        return snapped

    def __call__(self, positions: Floats) -> Sight:
        snapped = self._snap(positions)
        features = snapped[:, self._ordered] - 0.5
        if self._tables:
            chosen = (snapped[:, self._categorical] * self._space.levels[self._categorical]).astype(np.intp)
            blocks = [table[column] for table, column in zip(self._tables, chosen.T, strict=True)]
            features = np.concatenate([features, *blocks], axis=1)
        if self._space.conditions:
            features[np.isnan(self._space.codes(positions))[:, self._sources]] = 0
        curvature = np.square(features[:, self._curved]) - 1 / 12
        # Scaled so that each kind of trend has a variance of about 1 over the cube.
        bowl = curvature.sum(axis=1, keepdims=True) * np.sqrt(180 / max(len(self._curved), 1))
        slopes, curves = features * np.sqrt(12 / self._axes), curvature * np.sqrt(180 / self._axes)
        trends = np.concatenate([np.ones_like(bowl), bowl, slopes, curves], axis=1)
        return Sight(features, trends, np.zeros(len(features)))


def _choice_table(levels: int, widest: int) -> Floats:
    """A row for each choice, all equally far apart."""
    if levels <= widest:
        return (np.eye(levels) - 1 / levels) * _CHOICE_SCALE
    signs: Floats = np.random.default_rng(levels).choice([-1.0, 1.0], (levels, widest))
    return signs * (_CHOICE_SCALE / math.sqrt(widest))
