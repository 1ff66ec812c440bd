"""The small data sets that ship with scikit-learn."""

import pandas as pd

from psoengine.errors import InputError
from psoengine.tables.table import Record, Table, make_reading

NAMES = ("iris", "wine", "breast_cancer", "digits", "diabetes")
_TARGET = "target"


def builtin_table(name: str) -> Table:
    """The table for `builtin:iris` and the like. Its target is the column `target`."""
    short = name.removeprefix("builtin:")
    if short not in NAMES:
        known = ", ".join(f"builtin:{each}" for each in NAMES)
        raise InputError(f"there is no built-in data set {short!r}; there are {known}", "dataset")
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{short}")()
    frame = pd.DataFrame(bunch.data, columns=[str(column) for column in bunch.feature_names])
    frame[_TARGET] = bunch.target
    records: list[Record] = [{"name": column, "type": "number"} for column in frame.columns]
    return Table(frame, make_reading(records, _TARGET, {"format": "builtin"}))
