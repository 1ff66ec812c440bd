"""What the user's code returns, as an outcome."""

import reprlib
from collections.abc import Mapping

from psoengine.errors import InputError
from psoengine.objectives.base import Outcome
from psoengine.scalars import as_number
from psoengine.spec.plain import MOST_METRICS


def outcome_of(result: object, source: str, single: bool) -> Outcome:
    """A number or a dict of metrics, from `source`. `single` is whether the study has one objective."""
    try:
        if not isinstance(result, Mapping):
            if single:
                return Outcome(as_number(result, "its result", "a number or a dict of metrics"))
            raise InputError(f"with `directions` it must give a dict of metrics, not {reprlib.repr(result)}")
        if len(result) > MOST_METRICS:
            raise InputError(f"it may give at most {MOST_METRICS} metrics, not {len(result):,}")
        if single and "value" not in result:
            raise InputError(
                f"its metrics need the objective under 'value', and are {reprlib.repr([*result])}"
            )
        metrics = {_name(name): as_number(value, f"the metric {name!r}") for name, value in result.items()}
    except InputError as error:
        return Outcome(error=f"{source}: {error}")
    return Outcome(metrics.pop("value", None), metrics or None)


def _name(name: object) -> str:
    if isinstance(name, str) and name.isprintable() and 0 < len(name) <= 200:
        return name
    raise InputError(f"a metric's name must be one line of 1 to 200 characters, not {reprlib.repr(name)}")
