"""Held-out rows and folds that keep related rows together and the future out of training."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from psoengine.models.arrays import Array, Rows

_TARGET_BANDS = 10


@dataclass(frozen=True)
class Splits:
    """Which rows the search sees, fold by fold, and which it never does."""

    search: Rows
    test: Rows
    folds: list[tuple[Rows, Rows]]
    """Training and validation rows, all among `search`."""
    units: Array
    """For each row of the table, the set of rows that it depends on, numbered from 0."""


def join_units(first: Array, second: Array) -> Array:
    """Number the sets of rows that are linked through either key."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = int(first.max()) + 1
    size = offset + int(second.max()) + 1
    links = coo_array((np.ones(len(first), dtype=bool), (first, second + offset)), shape=(size, size))
    return np.asarray(pd.factorize(connected_components(links, directed=False)[1][first])[0])


def stratified(y: Array, classes: bool, units: Array, folds: int, test_share: float, seed: int) -> Splits:
    """Deal whole units out, so that each part has its share of the rows of each class or band of the target.

    The few units that would tip a part are placed first, and the others fill what room is left.
    """
    strata = _unit_strata(y, classes, units)
    generator = np.random.default_rng(seed)
    sizes = np.bincount(units)
    order = np.lexsort((generator.random(len(sizes)), -sizes, strata))
    heavy = sizes > max(3 * float(np.median(sizes)), len(y) / 30)

    # A class is validated only where another unit can teach it, and tested only if two more remain.
    peers = np.bincount(strata)[strata] if classes else np.full(len(sizes), 3)
    testable = order[peers[order] >= 3]
    held = np.zeros(len(sizes), dtype=bool)
    held[testable] = _hold_out(sizes[testable], heavy[testable], test_share, generator)

    dealt = order[~held[order] & (peers[order] >= 2)]
    fold_of = np.full(len(sizes), -1, dtype=np.int16)
    if folds and len(dealt):
        fold_of[dealt] = _deal(sizes[dealt], heavy[dealt], folds)
    search, test = _where(~held[units]), _where(held[units])
    fold = fold_of[units[search]]
    return Splits(search, test, [(search[fold != k], search[fold == k]) for k in range(folds)], units)


def _hold_out(sizes: Array, heavy: Array, share: float, generator: np.random.Generator) -> Array:
    """Which units make up `share` of the rows. Each that fits has the same chance, whatever its size."""
    held = np.zeros(len(sizes), dtype=bool)
    wanted = room = share * sizes.sum()
    for unit in generator.permutation(np.flatnonzero(heavy)):
        if sizes[unit] <= room and generator.random() < share:
            held[unit], room = True, room - sizes[unit]
    light = np.flatnonzero(~heavy)
    # Some light units are always held, for their classes, and most are always left to learn from.
    light_share = min(max(room, wanted / 4) / max(sizes[light].sum(), 1), max(share, 1 / 3))
    if count := int(len(light) * light_share + 0.4999):
        held[light[((np.arange(count) + generator.random()) * len(light) / count).astype(int)]] = True
    return held


def _deal(sizes: Array, heavy: Array, folds: int) -> Array:
    """Each unit's fold. The folds take light units in turn, those with more room more often."""
    fold_of, rows = np.zeros(len(sizes), dtype=int), np.zeros(folds)
    for unit in sorted(np.flatnonzero(heavy), key=lambda unit: -sizes[unit]):
        fold_of[unit] = rows.argmin()
        rows[fold_of[unit]] += sizes[unit]
    even, count = sizes.sum() / folds, int((~heavy).sum())
    room = np.maximum(even - rows, even / 4)
    turns = (np.arange(count * room.max() / room.sum() + 2)[:, None] + 0.5) / room
    fold_of[~heavy] = np.argsort(turns, axis=None, kind="stable")[:count] % folds
    return fold_of


def _unit_strata(y: Array, classes: bool, units: Array) -> Array:
    """A unit counts toward its rarest class, or toward the band of its mean target."""
    count = int(units.max()) + 1
    if classes:
        rarity = np.argsort(np.argsort(np.bincount(y), kind="stable"), kind="stable")
        strata = np.full(count, len(rarity))
        np.minimum.at(strata, units, rarity[y])
        return strata
    means = np.bincount(units, y) / np.bincount(units)
    return np.searchsorted(np.quantile(means, np.linspace(0, 1, _TARGET_BANDS + 1)[1:-1]), means)


def time_ordered(times: Array, units: Array, folds: int, test_share: float) -> Splits:
    """Test on the latest rows; validate on successive blocks of the later half, training on what precedes.

    `times` ranks each row's date from 0, or is -1 for none: such a row only ever trains. Rows of one date
    stay together. A row is left out of training when its unit recurs among the rows to be scored.
    """
    counts = np.bincount(times[times >= 0])
    before = np.cumsum(counts) - counts

    def cut(share: float, least: int, most: int) -> int:
        return min(max(int(np.abs(before - share * counts.sum()).argmin()), least), most)

    def split(start: int, stop: int, among: Array) -> tuple[Rows, Rows]:
        scored = among & (times >= start) & (times < stop)
        recurs = np.bincount(units[scored], minlength=int(units.max()) + 1) > 0
        return _where(among & (times < start) & ~recurs[units]), _where(scored)

    end = cut(1 - test_share, folds + 1, len(counts) - 1) if test_share else len(counts)
    search, test = split(end, len(counts), np.ones(len(times), dtype=bool))
    searched = np.zeros(len(times), dtype=bool)
    searched[search] = True
    edges = [0]
    for k in range(folds):
        edges.append(cut((1 - test_share) * (1 + k / folds) / 2, edges[-1] + 1, end - folds + k))
    blocks = pairwise([*edges[1:], end])
    return Splits(search, test, [split(start, stop, searched) for start, stop in blocks], units)


def _where(mask: Array) -> Rows:
    return np.flatnonzero(mask).astype(np.int32)
