"""Results as users give them, read into arrays."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from psoengine.space.arrays import Floats
from psoengine.swarm.records import Result


class Reading(NamedTuple):
    """Results row for row. A row with an error has NaN for its values."""

    values: Floats
    columns: dict[str, Floats]
    metrics: list[Mapping[str, Any] | None]
    errors: list[str | None]


def _finite(given: Any, what: str) -> float:
    if given is None:
        raise ValueError(f"the objective returned no {what}")
    try:
        number = math.nan if isinstance(given, str | bytes) else float(given)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"the objective's {what} is {reprlib.repr(given)}, not a finite number")
    return number


def read_results(
    results: Sequence[Result], objectives: Sequence[str] | None, needed: Sequence[str]
) -> Reading:
    """`objectives` names the metrics to optimise, if `value` is not it; `needed` those in constraints."""
    values = [result.value for result in results]
    metrics = [result.metrics for result in results]
    errors: list[str | None] = [None] * len(results)
    if objectives is None and not needed and all(isinstance(value, float) for value in values):
        column = np.array(values, dtype=float)
        if np.isfinite(column).all():
            return Reading(column[:, None], {}, metrics, errors)
    names = [*(objectives or ["value"]), *needed]
    labels = ["value" if name == "value" else f"metric {name!r}" for name in names]
    table = np.full((len(results), len(names)), np.nan)
    for row, value in enumerate(values):
        given = dict(metrics[row] or {})
        if isinstance(value, Mapping):
            given.update(value)
            metrics[row] = {
                name: item for name, item in given.items() if name in (objectives or ()) or name != "value"
            }
        elif value is not None or objectives is None:
            given["value"] = value
        try:
            table[row] = [_finite(given.get(name), label) for name, label in zip(names, labels, strict=True)]
        except ValueError as error:
            errors[row] = str(error)
    width = len(names) - len(needed)
    return Reading(table[:, :width], dict(zip(needed, table[:, width:].T, strict=True)), metrics, errors)
