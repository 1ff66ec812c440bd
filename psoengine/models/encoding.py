"""Turns a typed table into the float32 matrix that estimators take, learning only from training rows."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from psoengine.models.arrays import Array, Rows
from psoengine.models.families import Style

MOST_LEVELS = 32
"""A category with more levels than this is encoded by its mean target."""
_MANY_ROWS, _MOST_LEVELS_IN_MANY_ROWS = 100_000, 4  # there means are precise, and one-hot columns are dear
TEXT_WIDTH = 64
_SMOOTHING = 10  # rows' worth of pull toward the overall mean
_CROSS_FITS = 5
_LARGEST = 1e30  # leaves float32 room for sums
_ALL = slice(None)


class _Number:
    """Centred; when scaled, also standardised, with gaps filled by the median and flagged."""

    def __init__(self, values: Array, style: Style) -> None:
        present = values[np.isfinite(values)]
        self.scaled = style == "scaled"
        self.flagged = self.scaled and 0 < len(present) < len(values)
        self.centre, self.spread, self.fill = 0.0, 1.0, 0.0
        varies = len(present) > 0 and present.min() < present.max()
        # An indicator is all that a constant with gaps can say, and trees read it from the gaps.
        self.kept = varies or (not self.scaled and 0 < len(present) < len(values))
        self.width = int(self.kept) + int(self.flagged)
        if varies and self.scaled:
            present = present.clip(-_LARGEST, _LARGEST)
            self.centre, self.spread = float(present.mean()), float(present.std()) or 1.0
            self.fill = (float(np.median(present)) - self.centre) / self.spread
        elif varies:
            # Trees need no centring, but float32 does: it cannot tell 1e9 from 1e9 + 1.
            self.centre = float(np.median(present[:: len(present) // 1000 + 1]))

    def write(self, values: Array, out: Array) -> None:
        missing = ~np.isfinite(values)
        if self.kept:
            column = ((values - self.centre) / self.spread).clip(-_LARGEST, _LARGEST)
            column[missing] = self.fill if self.scaled else np.nan
            out[:, 0] = column
        if self.flagged:
            out[:, -1] = missing


class _Category:
    """A lookup table with a row per level seen, one for gaps, and one for levels never seen."""

    def __init__(self, column: pd.Categorical, targets: "_Targets", style: Style) -> None:
        counts = np.bincount(column.codes.astype(np.intp) + 1, minlength=len(column.categories) + 1)
        self.levels = column.categories[counts[1:] > 0].sort_values()
        slots, size = self._slots(column), len(self.levels) + 2
        seen = np.flatnonzero(np.bincount(slots, minlength=size))
        most = _MOST_LEVELS_IN_MANY_ROWS if style == "scaled" and len(slots) > _MANY_ROWS else MOST_LEVELS
        self.by_mean = len(seen) > max(most, len(targets.columns))
        self.table: Array
        if len(seen) < 2:
            self.table = np.zeros((size, 0))
        elif self.by_mean:
            self.table = targets.means(slots, size)
        elif style == "trees":
            # Ranked by mean target, one split can part the high levels from the low ones.
            means = targets.means(slots, size)[:, 0]
            self.table = np.argsort(np.argsort(means, kind="stable"), kind="stable")[:, None]
        else:
            self.table = np.eye(size)[:, seen[-1:] if len(seen) == 2 else seen]
        self.table = self.table.astype(np.float32)
        self.width = self.table.shape[1]

    def _slots(self, column: pd.Categorical) -> Array:
        known = self.levels.get_indexer(column.categories)
        lookup = np.append(np.where(known < 0, len(self.levels) + 1, known), len(self.levels))
        return np.asarray(lookup[column.codes])

    def write(self, column: pd.Categorical, out: Array) -> None:
        out[:] = self.table[self._slots(column)]

    def write_cross_fitted(self, column: pd.Categorical, targets: "_Targets", out: Array) -> None:
        """Encode training rows by other rows' targets; a row's own would be learnt and then not be there."""
        slots = self._slots(column)
        part = np.random.default_rng(0).permutation(len(slots)) % _CROSS_FITS
        for number in range(_CROSS_FITS):
            inside = part == number
            out[inside] = targets.means(slots, len(self.table), ~inside)[slots[inside]]


class _Text:
    """Which words occur, hashed into a fixed number of columns."""

    width = TEXT_WIDTH

    def write(self, values: Array, out: Array) -> None:
        from sklearn.feature_extraction.text import HashingVectorizer

        words = HashingVectorizer(n_features=TEXT_WIDTH, binary=True, norm=None, dtype=np.float32)
        out[:] = words.transform(values).toarray()


class _Targets:
    """The standardised target, or an indicator for each of the commonest classes."""

    def __init__(self, y: Array, classes: bool) -> None:
        if classes:
            codes, _ = pd.factorize(y, sort=True)
            commonest = np.argsort(-np.bincount(codes), kind="stable")
            columns = [codes == code for code in commonest[: min(max(len(commonest) - 1, 1), 8)]]
        else:
            columns = [np.asarray(y, dtype=float)]
        self.columns = [(column - column.mean()) / (column.std() or 1.0) for column in columns]

    def means(self, slots: Array, size: int, rows: Any = _ALL) -> Array:
        sums = [np.bincount(slots[rows], column[rows], size) for column in self.columns]
        return np.column_stack(sums) / (np.bincount(slots[rows], minlength=size) + _SMOOTHING)[:, None]


def _parts(frame: pd.DataFrame, name: str, kind: str, rows: Any) -> Iterator[Any]:
    """A column's values in `rows`; a date gives several numbers."""
    column = frame[name]
    if kind == "number":
        yield np.asarray(column.to_numpy()[rows], dtype=float)
    elif kind == "category":
        yield pd.Categorical(column.array[rows])
    elif kind == "text":
        yield column.iloc[rows].fillna("").to_numpy(dtype=object)
    else:
        dates = pd.DatetimeIndex(column.array[rows])
        days = (dates - pd.Timestamp(0, tz=dates.tz)) / pd.Timedelta(days=1)
        for part in (days, dates.month, dates.day_of_week, dates.hour):
            yield part.to_numpy(dtype=float, na_value=np.nan)


class TableEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Encodes the `columns` (name to type) of a frame that `psoengine.tables` read.

    `scaled` suits estimators that measure distances or follow gradients: no gaps, unit variance, one-hot
    categories. `trees` keeps gaps and gives each category one column. `classes` says that the target
    holds classes. `rows` selects rows without a copy of the frame.
    """

    def __init__(self, columns: Mapping[str, str], style: Style = "scaled", classes: bool = False) -> None:
        self.columns = columns
        self.style = style
        self.classes = classes

    def fit(self, frame: pd.DataFrame, y: Any) -> Self:
        self.fit_transform(frame, y)
        return self

    def fit_transform(self, frame: pd.DataFrame, y: Any, rows: Rows | slice = _ALL) -> Array:
        y = np.asarray(y)[rows]
        targets = _Targets(y, self.classes) if "category" in self.columns.values() else None
        self.coders_: dict[str, list[Any]] = {
            name: [self._coder(kind, part, targets) for part in _parts(frame, name, kind, rows)]
            for name, kind in self.columns.items()
        }
        return self._encode(frame, rows, len(y), targets)

    def transform(self, frame: pd.DataFrame, rows: Rows | slice = _ALL) -> Array:
        return self._encode(frame, rows, len(frame.index[rows]), None)

    def sources(self) -> Array:
        """For each column of the matrix, the position in `columns` of the one that it came from."""
        widths = [sum(coder.width for coder in coders) for coders in self.coders_.values()]
        return np.repeat(np.arange(len(widths)), widths)

    def _coder(self, kind: str, part: Any, targets: _Targets | None) -> Any:
        if kind == "category" and targets:
            return _Category(part, targets, self.style)
        return _Text() if kind == "text" else _Number(part, self.style)

    def _encode(self, frame: pd.DataFrame, rows: Any, count: int, targets: _Targets | None) -> Array:
        # Estimators refuse a matrix with no columns, so columns that never vary give one of zeros.
        matrix = np.zeros((count, max(len(self.sources()), 1)), dtype=np.float32)
        start = 0
        for name, kind in self.columns.items():
            for coder, part in zip(self.coders_[name], _parts(frame, name, kind, rows), strict=True):
                out = matrix[:, start : start + coder.width]
                start += coder.width
                if targets and isinstance(coder, _Category) and coder.by_mean:
                    coder.write_cross_fitted(part, targets, out)
                else:
                    coder.write(part, out)
        return matrix
