"""Predictions for a file of new rows."""

from pathlib import Path

import pandas as pd

from psoengine.errors import InputError
from psoengine.models.saved import load_model
from psoengine.spec.table import TableOptions
from psoengine.tables import read_table
from psoengine.tables.names import pair

_CHUNK = 50_000  # bounds the matrices that an estimator makes on its way


def predict_table(
    model_file: str | Path,
    table_path: str | Path,
    options: TableOptions | None = None,
    probabilities: bool = False,
) -> pd.DataFrame:
    """The rows' id columns, the predicted target under its own name, and on request `probability_CLASS`.

    `attrs["notes"]` says what the reader left out or assumed.
    """
    model = load_model(model_file)
    if probabilities and not hasattr(model, "predict_proba"):
        cause = (
            "predicts a number" if model[-1].classes is None else "has an estimator with no `predict_proba`"
        )
        raise InputError(f"the model {cause}, so it gives no probabilities", "probabilities")
    reading = model["read"].reading
    table = read_table(table_path, options, like=reading)
    frame = table.frame
    ids = frame.iloc[:, list(pair(model.ids_, list(frame.columns)).values())]
    parts = []
    for start in range(0, len(frame), _CHUNK):
        inputs = model[:-1].transform(frame.iloc[start : start + _CHUNK])
        part = {reading["target"]: model[-1].predict(inputs)}
        if probabilities:
            shares = model[-1].predict_proba(inputs).T
            part |= {
                f"probability_{label}": share for label, share in zip(model[-1].classes, shares, strict=True)
            }
        parts.append(pd.DataFrame(part))
    predictions = pd.concat([ids, pd.concat(parts, ignore_index=True)], axis=1)
    predictions.attrs["notes"] = table.notes
    return predictions
