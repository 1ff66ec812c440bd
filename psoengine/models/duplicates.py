"""Tells copies of a row, which must stay together, from rows that just happen to be equal.

New rows will equal training rows of the second kind too, so keeping those apart would give a wrong score.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from psoengine.models.arrays import Array


def row_keys(frame: pd.DataFrame, columns: Sequence[str], shuffle: bool = False) -> Array:
    """A number for each row, from 0, that equal rows share. `shuffle` first mixes each column on its own."""
    hashes: Array = np.zeros(len(frame), dtype=np.uint64)
    generator = np.random.default_rng(0)
    for name in columns:
        column = pd.util.hash_pandas_object(frame[name], index=False).to_numpy()
        hashes = pd.util.hash_array(hashes) + (generator.permutation(column) if shuffle else column)
    return pd.factorize(hashes)[0]


def repeat_by_chance(frame: pd.DataFrame, columns: Sequence[str], keys: Array, y: Array) -> bool:
    """Whether rows are equal only because a few columns with few values allow little else."""
    distinct, mixed = int(keys.max()) + 1, int(row_keys(frame, columns, shuffle=True).max()) + 1
    repeats, expected = len(keys) - distinct, len(keys) - mixed
    if repeats <= 1.5 * expected and mixed <= 1.25 * distinct:
        return True
    # Columns that go together repeat more than mixed ones. But copies would share their target as well.
    first = np.unique(keys, return_index=True)[1]
    unrelated = 1 - np.square(np.unique(y, return_counts=True)[1] / len(y)).sum()
    return bool(repeats <= 5 * expected and (y != y[first[keys]]).sum() >= 0.4 * unrelated * repeats)


def copy_keys(frame: pd.DataFrame, columns: Sequence[str], keys: Array, y: Array) -> Array:
    """`keys`, but with a key for each row of a block that is a common case, such as a customer at rest."""
    sizes = np.bincount(keys)
    common = np.zeros(len(keys), dtype=bool)
    for key in np.flatnonzero(sizes > max(10, len(keys) / 50, 5 * float(np.median(sizes)))):
        block = keys == key
        if np.ptp(y[block]) or (
            block.mean() > 0.1 and all(_is_ordinary(frame[name], block) for name in columns)
        ):
            common |= block
    return pd.factorize(np.where(common, len(sizes) + np.arange(len(keys)), keys))[0]


def _is_ordinary(column: "pd.Series[float]", block: Array) -> bool:
    """Whether the block's value is a gap, zero, or one that other rows have too."""
    value = column.iloc[int(block.argmax())]
    return bool(pd.isna(value) or value == 0 or (column == value).sum() > block.sum())
