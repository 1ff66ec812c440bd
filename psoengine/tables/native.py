"""Columns that come with a type, from Parquet, a workbook or a data frame."""

import datetime
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psoengine.tables.dates import Dates
from psoengine.tables.numbers import LARGEST_EXACT, Numbers


def native_values(cells: pa.Array) -> Numbers | Dates | None:
    """The column's numbers or dates, if it holds them as such."""
    kind = cells.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return Dates(cells.cast(pa.timestamp("us"), safe=False).to_numpy(zero_copy_only=False))
    if pa.types.is_duration(kind):
        return Numbers(cells.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
    if not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)):
        return None
    integers = pa.types.is_integer(kind) or (pa.types.is_decimal(kind) and kind.scale == 0)
    values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    return Numbers(values, None, integers, integers and bool((np.abs(values) >= LARGEST_EXACT).any()))


def as_text(cells: pa.Array) -> pa.Array:
    """The cells as a CSV file would hold them."""
    kind = cells.type
    if pa.types.is_boolean(kind):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_floating(kind) or pa.types.is_temporal(kind):
        distinct = cells.cast(pa.float64()) if pa.types.is_floating(kind) else cells
        distinct = distinct.dictionary_encode()
        return text_array(distinct.dictionary.to_pylist()).take(distinct.indices)
    return cells.cast(pa.string())


def text_array(values: Sequence[object]) -> pa.Array:
    return pa.array([cell_text(value) or None for value in values], pa.string())


def cell_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e20:
        return str(int(value))
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)
