"""Giving a data frame from anywhere the columns that a model was trained on."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from psoengine.errors import InputError
from psoengine.spec.table import TableOptions
from psoengine.tables import names
from psoengine.tables.columns import Cells, Role, type_columns
from psoengine.tables.gather import Collector
from psoengine.tables.native import text_array
from psoengine.tables.source import Request
from psoengine.tables.spelling import Spelling
from psoengine.tables.table import Reading, Record


def conform(frame: Any, reading: Reading) -> pd.DataFrame:
    """The reading's columns but the target, in its order and with its types. The index is kept.

    Columns are found by name, in any order or letter case. Those of an array are taken by position.
    """
    request = Request(TableOptions(), like=reading)
    records = {name: record for name, record in request.known.items() if name != reading["target"]}
    frame = _as_frame(frame, list(records))
    given = names.unique_names(frame.columns)
    positions = names.pair(list(records), given)
    if absent := [name for name in records if name not in positions]:
        raise InputError(
            f"the model needs the column{'s' * (len(absent) > 1)} {names.listed(absent)}, "
            f"but the rows have only {names.listed(given)}"
        )
    spelling = Spelling(request)
    columns: dict[str, Any] = {}
    roles, cells = [], []
    for name, record in records.items():
        series = frame.iloc[:, positions[name]]
        columns[name] = series.array
        if not _is_typed(series, record):
            # A model uses every column here, so none may fall back to text as an id does.
            roles.append(Role(name, known={**record, "unique": False}))
            if "nan_means" in record and not isinstance(series.dtype, pd.CategoricalDtype):
                # Training had no gaps here, but a category that `pandas.read_csv` takes for one.
                series = series.astype(object).where(series.notna(), record["nan_means"])
            cells.append(_cells(series, roles[-1], spelling))
    columns |= {record["name"]: values for values, record in type_columns(roles, cells, spelling)}
    return pd.DataFrame(columns, index=frame.index, copy=False)


def _as_frame(rows: Any, columns: list[str]) -> pd.DataFrame:
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows)
    if isinstance(frame.columns, pd.RangeIndex) and frame.shape[1] == len(columns) and "0" not in columns:
        return frame.set_axis(columns, axis=1)
    return frame


def _is_typed(series: "pd.Series[Any]", record: Record) -> bool:
    kind = series.dtype
    if record["type"] == "number":
        return kind == np.int64 or (kind == np.float64 and not np.isinf(series.to_numpy()).any())
    if record["type"] == "category" and isinstance(kind, pd.CategoricalDtype):
        return kind.categories.tolist() == record.get("levels")
    return record["type"] == "date" and kind == np.dtype("datetime64[us]")


def _cells(series: "pd.Series[Any]", role: Role, spelling: Spelling) -> Cells:
    try:
        cells = pa.array(series, from_pandas=True)
        cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    except (pa.ArrowException, OverflowError):
        cells = None
    if cells is None or pa.types.is_nested(cells.type):
        cells = text_array(series.astype(object).where(series.notna(), None).tolist())
    if pa.types.is_large_string(cells.type) or pa.types.is_null(cells.type):
        cells = cells.cast(pa.string())
    if pa.types.is_boolean(cells.type) and role.type == "number":
        cells = cells.cast(pa.int8())
    collector = Collector(role, spelling)
    collector.add(cells)
    return collector.result()
