"""How well each column alone predicts the target."""

from typing import Any

import numpy as np
import pandas as pd

from psoengine.models.arrays import Array, Rows

NEARLY = 0.8
"""The strength from which a column is named beside the score."""

_SAMPLE = 20_000
_MOST_BINS = 100
_FEWEST_IN_CLASS = 5
_PARTS = 5


def strengths(
    frame: pd.DataFrame, features: dict[str, str], y: Array, classes: int, rows: Rows, units: Array
) -> dict[str, float]:
    """For each feature, from 0 (chance) to 1: cross-validated R², or balanced accuracy above chance."""
    rows = rows[:: len(rows) // _SAMPLE + 1]
    y, part = y[rows], np.random.default_rng(0).integers(_PARTS, size=int(units.max()) + 1)[units[rows]]
    found, ranks = {}, pd.Series(y).rank()
    for name, kind in features.items():
        column = frame[name].iloc[rows]
        bins = _bins(column, kind)
        strength = _by_class(bins, y, classes, part) if classes else _by_mean(bins, y, part)
        if kind == "number" and not classes and column.notna().all() and column.nunique() > 1:
            # Bins blur a long tail that a line, or the order of the values, follows.
            with np.errstate(all="ignore"):
                line = np.corrcoef(column.to_numpy(dtype=float), y)[0, 1]
                strength = np.nanmax([strength, line**2, np.corrcoef(column.rank(), ranks)[0, 1] ** 2])
        found[name] = float(np.clip(np.nan_to_num(strength), 0, 1))
    return found


def _bins(column: "pd.Series[Any]", kind: str) -> Array:
    """Equal shares of the rows for an ordered column with many values, else its values; 0 for a gap."""
    count = min(max(len(column) // 10, 2), _MOST_BINS)
    if kind in ("number", "date") and column.nunique() > count:
        return np.asarray(np.ceil(column.rank(pct=True).fillna(0).to_numpy() * count), dtype=np.intp)
    return pd.factorize(column)[0] + 1


def _by_mean(bins: Array, y: Array, part: Array) -> float:
    y = y - y.mean()
    size, cells = int(bins.max()) + 1, bins * _PARTS + part

    def outside_own_part(weights: Array | None) -> Array:
        totals = np.bincount(cells, weights, size * _PARTS).reshape(size, _PARTS)
        return np.asarray(totals.sum(axis=1)[bins] - totals[bins, part])

    guess = outside_own_part(y) / np.maximum(outside_own_part(None), 1)
    return float(1 - np.square(y - guess).sum() / (np.square(y).sum() or 1))


def _by_class(bins: Array, y: Array, classes: int, part: Array) -> float:
    counts = np.bincount(y, minlength=classes)
    common = counts >= _FEWEST_IN_CLASS
    size = int(bins.max()) + 1
    if common.sum() < 2 or size * classes > 1_000_000:
        return 0.0
    hits = np.zeros(classes)
    for number in range(_PARTS):
        inside = part == number
        table = np.bincount(bins[~inside] * classes + y[~inside], minlength=size * classes)
        guess = (table.reshape(size, classes) * common / np.maximum(counts, 1)).argmax(axis=1)
        hits += np.bincount(y[inside], guess[bins[inside]] == y[inside], classes)
    chance = 1 / common.sum()
    return float(((hits[common] / counts[common]).mean() - chance) / (1 - chance))
