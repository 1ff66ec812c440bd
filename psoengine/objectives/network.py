"""The `network` objective: the swarm trains a perceptron's weights.

pandas and scikit-learn are imported where they are used, so that `METRICS` costs a server nothing.
"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psoengine.errors import InputError
from psoengine.objectives.base import FittedObjective, Plan, Setup
from psoengine.spec.objective import NetworkSpec
from psoengine.spec.space import MOST_DIMENSIONS

if TYPE_CHECKING:
    from psoengine.spec.study import StudySpec

METRICS = ()

DEFAULT_TRIALS = 30_000
_WIDEST_BOUND = 10.0
_NARROWEST_BOUND = {"classification": 2.0, "regression": 5.0}


def plan(study: "StudySpec", table: Path | None) -> Plan:
    from psoengine.models.deciding import decide
    from psoengine.models.problem import load_table
    from psoengine.network.training import WEIGHTS, Training

    spec = study.objective
    assert isinstance(spec, NetworkSpec)
    if study.directions or study.direction == "maximize":
        raise InputError(
            "a network's squared error is always minimized", "directions" if study.directions else "direction"
        )
    problem, _ = decide(load_table(spec, table), spec, 0, study.seed)
    layers = Training(problem, spec.hidden).layers
    shape = f"{layers.inputs}-{layers.hidden}-{layers.outputs}"
    if layers.size > MOST_DIMENSIONS:
        rule = f"a {shape} network has {layers.size:,} weights, and a swarm takes at most {MOST_DIMENSIONS:,}"
        raise InputError(f"{rule}; use fewer units or columns, or `kind: model`", "objective.hidden")

    decided, rows = (
        problem.decisions,
        {"search": len(problem.splits.search), "test": len(problem.splits.test)},
    )
    bound = _bound(decided.task, rows, layers.size)
    weights: dict[str, Any] = {"type": "float", "low": -bound, "high": bound}
    if study.space is not None:
        given = study.space.get(WEIGHTS)
        if (
            len(study.space) > 1
            or given is None
            or given.type != "float"
            or given.size not in (None, layers.size)
        ):
            raise InputError(f"leave it out, or give only `{WEIGHTS}`, as a float with its bounds", "space")
        weights = given.model_dump(exclude_unset=True)
    changes: dict[str, Any] = {"space": {WEIGHTS: weights | {"size": layers.size}}, "direction": "minimize"}
    if study.stop.trials is None and study.stop.seconds is None:
        changes["stop"] = study.stop.model_dump(exclude_unset=True) | {"trials": DEFAULT_TRIALS}

    decided.notes.append(f"The network is {shape}, with {layers.size:,} weights and biases.")
    return Plan(changes, {**decided.model_dump(), "rows": rows}, decided.notes)


def _bound(task: str, rows: dict[str, int], weights: int) -> float:
    """Small weights keep a network with few rows from learning them by heart, unless that is the goal."""
    if not rows["test"]:
        return _WIDEST_BOUND
    return min(max(round(math.sqrt(rows["search"] / weights), 1), _NARROWEST_BOUND[task]), _WIDEST_BOUND)


def build(setup: Setup) -> FittedObjective:
    from psoengine.models.problem import Decisions, Problem, load_table
    from psoengine.network.training import Training

    problem = Problem(load_table(setup.objective, setup.table), Decisions.model_validate(setup.details))
    return Training(problem, setup.objective.hidden)
