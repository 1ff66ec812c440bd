"""What each column is to a model: a feature, an id, or the date that orders the rows."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from psoengine.models.arrays import Array
from psoengine.models.duplicates import row_keys

_SAMPLE = 2_000
_FEWEST_IDS = 20
_FEWEST_GROUPS = 7
_ID_NAME = re.compile(
    r"(^|[\W_])(?i:id|uuid|guid|key|index|idx|rowid|row|serial|rownames)$|[a-z](Id|ID)$|^(?i:id)[\W_]"
    r"|^(?i:unnamed\W*\d*|no\.?|nr\.?|#|row\W?(number|no\.?)|row_number)$"
    r"|^(?i:patient|participant|(patient|participant|subject|customer|user)[\W_]?(id|no\.?|nr\.?|number))$"
)
# These end the names of ids, but also of measurements, such as a price index.
_LOOSE_ID_NAME = re.compile(r"[\W_](index|key|row)$", re.I)
# New rows come from new patients or customers, however few there are, but from the same shops and products.
_SUBJECT_NAME = re.compile(
    "patient|participant|subject|customer|user|client|person|student|speaker|respondent|household|family"
    "|member|account|employee|player|animal|session",
    re.I,
)
_KIND_NAME = re.compile("type|status|level|class|category|segment|size|role|tier", re.I)


def find_ids(frame: pd.DataFrame, types: dict[str, str], y: Array, classes: bool) -> list[str]:
    """The columns among `types` (name to type) that number or name rows instead of describing them."""
    distinct_rows = cache(lambda: int(row_keys(frame, list(frame.columns)).max()) + 1)
    return [
        name
        for name, kind in types.items()
        if kind != "date" and _is_id(frame[name], kind, distinct_rows, y, classes)
    ]


def is_named_id(name: str) -> bool:
    return bool(_ID_NAME.search(name)) and not _LOOSE_ID_NAME.search(name)


def _is_id(
    column: "pd.Series[Any]", kind: str, distinct_rows: Callable[[], int], y: Array, classes: bool
) -> bool:
    if kind == "number" and (column.iloc[:_SAMPLE].dropna() % 1).any():
        return False
    values, name = column.dropna(), str(column.name)
    distinct = values.nunique()
    if is_named_id(name):
        names_subjects = _SUBJECT_NAME.search(name) and not _KIND_NAME.search(name)
        fewest = _FEWEST_GROUPS if names_subjects else max(_FEWEST_IDS, len(column) / 10)
        return bool(distinct >= min(fewest, 0.9 * len(column)))
    if distinct < _FEWEST_IDS:
        return False
    # Copies of a row repeat its id, and a few other rows may repeat or lack theirs.
    rows = distinct_rows() * max(len(values) / len(column), 0.5)
    if distinct < 0.8 * rows:
        return False
    if kind != "number":
        return not is_prose(values)
    numbers = values.to_numpy(dtype=float)
    span, is_sorted = np.ptp(numbers) + 1, _runs_one_way(numbers, 0.95)
    if is_sorted and (span < 2 * distinct or not np.ptp(np.diff(np.unique(numbers)))):
        return True
    # Measurements in so narrow a range would collide more often than these do.
    too_dense = distinct**2 / (2 * span) >= 10 + 3 * max(rows - distinct, 0)
    if not (too_dense or (is_sorted and distinct >= 50)):
        return False
    if span < 3 * distinct or numbers.min() > 5 * span:
        return True
    return not _sways(y[column.notna().to_numpy()][np.argsort(numbers, kind="stable")], classes)


def _sways(y: Array, classes: bool) -> bool:
    """Whether a target, in a column's order, follows it loosely, as it would a measurement.

    An id says nothing of the target, or gives it exactly because the rows were sorted before numbering.
    """
    exact = (y[1:] != y[:-1]).sum() < 2 * len(np.unique(y)) if classes else _runs_one_way(y, 0.98)
    return not exact and differs_between(np.arange(len(y)) * 4 // len(y), y)


def differs_between(parts: Array, y: Array) -> bool:
    """Whether the target differs between parts of the rows by more than chance: Kruskal and Wallis's test."""
    from scipy.special import chdtrc

    ranks = pd.Series(y).rank()
    between = ranks.groupby(parts).transform("mean").var() / (ranks.var() or 1)
    return bool(chdtrc(len(np.unique(parts)) - 1, (len(y) - 1) * between) < 0.01)


def find_group(frame: pd.DataFrame, ids: list[str], folds: int) -> str | None:
    """The id that recurs. Of several, one that no other encloses, as a patient does their visits."""
    counts = {name: frame[name].nunique() for name in ids}
    recurring = [name for name in ids if max(folds + 2, _FEWEST_GROUPS) <= counts[name] < frame[name].count()]

    def is_enclosed(name: str) -> bool:
        coarser = [other for other in recurring if counts[other] < counts[name]]
        return any(
            (frame.groupby(name)[other].nunique(dropna=False) == 1).mean() >= 0.95 for other in coarser
        )

    return max((name for name in recurring if not is_enclosed(name)), key=counts.__getitem__, default=None)


def is_prose(column: "pd.Series[Any]") -> bool:
    """Whether cells hold several words, and differ in more than a number."""
    cells = column.iloc[:_SAMPLE].dropna().astype(str)
    wordings = cells.str.replace(r"\d+", "", regex=True).nunique()
    return bool(cells.str.contains(" ").mean() > 0.5 and wordings > cells.nunique() / 10)


def find_sorting_date(frame: pd.DataFrame, dates: list[str], fewest: int) -> str | None:
    """The first date that the rows run up or down by, allowing for strays and for series laid end to end."""
    for name in dates:
        times = frame[name].dropna()
        is_sorted = _runs_one_way(times.to_numpy().astype(np.int64), 0.9)
        if is_sorted and len(times) > len(frame) / 2 and times.nunique() >= fewest:
            return name
    return None


def _runs_one_way(values: Array, share: float) -> bool:
    steps = np.diff(values)
    forward, backward = int((steps > 0).sum()), int((steps < 0).sum())
    return max(forward, backward) >= share * (forward + backward)
