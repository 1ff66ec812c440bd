"""What each column is to a model: a feature, an id, or the date that orders the rows."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from psoengine.models.splits import row_keys

_SAMPLE = 2_000
_FEWEST_IDS = 20
_ID_NAME = re.compile(
    r"(^|[\W_])(?i:id|uuid|guid|key|index|idx|rowid|row|serial|rownames)$|[a-z](Id|ID)$|^(?i:id)[\W_]"
    r"|^(?i:unnamed\W*\d*|no\.?|nr\.?|#|row\W?(number|no\.?)|row_number)$"
)
# These end the names of ids, but also of measurements, such as a price index.
_LOOSE_ID_NAME = re.compile(r"[\W_](index|key|row)$", re.I)


def find_ids(frame: pd.DataFrame, types: dict[str, str]) -> list[str]:
    """The columns among `types` (name to type) that number or name rows instead of describing them."""
    distinct_rows = cache(lambda: int(row_keys(frame, list(frame.columns)).max()) + 1)
    return [
        name for name, kind in types.items() if kind != "date" and _is_id(frame[name], kind, distinct_rows)
    ]


def is_named_id(name: str) -> bool:
    return bool(_ID_NAME.search(name)) and not _LOOSE_ID_NAME.search(name)


def _is_id(column: "pd.Series[Any]", kind: str, distinct_rows: Callable[[], int]) -> bool:
    if kind == "number" and (column.iloc[:_SAMPLE].dropna() % 1).any():
        return False
    values = column.dropna()
    distinct = values.nunique()
    if is_named_id(str(column.name)):
        # A customer's id may recur and still be an id. A shop's recurs so often that it is a category.
        return bool(distinct >= 0.9 * len(column) or distinct >= max(_FEWEST_IDS, len(column) / 10))
    # Copies of a row repeat its id.
    if distinct < _FEWEST_IDS or distinct < 0.95 * distinct_rows():
        return False
    if kind != "number":
        return not is_prose(values)
    low, high = float(values.min()), float(values.max())
    if (
        distinct == len(values)
        and values.is_monotonic_increasing
        and (distinct >= 50 or high - low < 2 * distinct)
    ):
        return True
    # Measurements in so narrow a range would collide more often than these do.
    collisions = distinct**2 / (2 * (high - low + 1))
    return bool(collisions >= 10 + 4 * (distinct_rows() - distinct))


def is_prose(column: "pd.Series[Any]") -> bool:
    """Whether cells hold several words, and differ in more than a number."""
    cells = column.iloc[:_SAMPLE].dropna().astype(str)
    wordings = cells.str.replace(r"\d+", "", regex=True).nunique()
    return bool(cells.str.contains(" ").mean() > 0.5 and wordings > cells.nunique() / 10)


def find_sorting_date(frame: pd.DataFrame, dates: list[str], fewest: int) -> str | None:
    """The first date that the rows run up or down by, allowing for strays and for series laid end to end."""
    for name in dates:
        times = frame[name].dropna()
        steps = np.sign(np.diff(times.to_numpy().astype(np.int64)))
        forward, backward = int((steps > 0).sum()), int((steps < 0).sum())
        is_sorted = max(forward, backward) >= 0.9 * (forward + backward)
        if is_sorted and len(times) > len(frame) / 2 and times.nunique() >= fewest:
            return name
    return None
