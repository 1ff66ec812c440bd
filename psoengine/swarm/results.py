"""Results as users give them, read into arrays."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from psoengine.errors import InputError
from psoengine.scalars import as_number
from psoengine.space.arrays import Floats
from psoengine.swarm.records import Result


class Reading(NamedTuple):
    """Results row for row. A row with an error has NaN for its values."""

    values: Floats
    columns: dict[str, Floats]
    metrics: list[Mapping[str, Any] | None]
    errors: list[str | None]
    malformed: bool = False
    """Whether a result lacked a number altogether, which NaN and the infinities do not."""


def _finite(given: Any, what: str) -> float:
    if given is None:
        raise InputError(f"the objective returned no {what}")
    number = as_number(given, f"the objective's {what}")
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
        numbers = np.array(values, dtype=float)
        if np.isfinite(numbers).all():
            return Reading(numbers[:, None], {}, metrics, errors)
    names = [*(objectives or ["value"]), *needed]
    labels = ["value" if name == "value" else f"metric {name!r}" for name in names]
    table = np.full((len(results), len(names)), np.nan)
    width, malformed = len(names) - len(needed), False
    for row, value in enumerate(values):
        given = dict(metrics[row] or {})
        if isinstance(value, Mapping):
            given.update(value)
        elif value is not None or objectives is None:
            given["value"] = value
        # `value` is a metric like the others only where it is one of several objectives.
        metrics[row] = {name: given[name] for name in given if name != "value" or name in (objectives or ())}
        try:
            for column, name in enumerate(names):
                # A trial that was stopped early may not have come to its constraints' metrics.
                if column < width or not results[row].pruned or given.get(name) is not None:
                    table[row, column] = _finite(given.get(name), labels[column])
        except ValueError as error:
            table[row], errors[row] = np.nan, str(error)
            malformed |= isinstance(error, InputError)
    columns = dict(zip(needed, table[:, width:].T, strict=True))
    return Reading(table[:, :width], columns, metrics, errors, malformed)
