"""Types and limits that need no pydantic, which would take most of a `python` evaluator's start-up."""

from typing import Any, Literal

Direction = Literal["minimize", "maximize"]
Params = dict[str, Any]

MOST_METRICS = 200
MOST_CURVE_POINTS = 10_000
