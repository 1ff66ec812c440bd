"""The `model` objective: cross-validation of an estimator on a table.

A server imports this module, so scikit-learn, which would double its memory, is loaded only elsewhere.
"""

import atexit
import signal
from concurrent.futures import BrokenExecutor
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psoengine.errors import UnavailableError
from psoengine.objectives.base import FittedObjective, Plan, Setup
from psoengine.spec.model import ModelSpec
from psoengine.spec.plain import Params

if TYPE_CHECKING:
    from psoengine.spec.study import StudySpec

METRICS = ("score", "fit_seconds", "model_bytes", "feature_count")
"""What each outcome holds, for constraints and `directions`."""
_PLANNER_IDLE_SECONDS = 10


def plan(study: "StudySpec", table: Path | None) -> Plan:
    """Plans in a helper process, which gives the table's memory back when it has been idle for a while."""
    try:
        planned: Plan = _planners().submit(_plan_here, study, table and table.absolute()).result()
    except BrokenExecutor:
        _planners.cache_clear()
        raise UnavailableError("the process that read the table died, perhaps for lack of memory") from None
    return planned


@cache
def _planners() -> Any:
    from joblib.externals.loky import ProcessPoolExecutor

    atexit.register(_planners.cache_clear)  # an executor that outlives the modules prints an error
    # Ctrl-C reaches the whole process group, and is the server's to act on.
    ignore_interrupts = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    return ProcessPoolExecutor(1, timeout=_PLANNER_IDLE_SECONDS, **ignore_interrupts)


def _plan_here(study: "StudySpec", table: Path | None) -> Plan:
    from psoengine.models.planning import plan_study

    return plan_study(study, table, METRICS)


def preload() -> None:
    import_module("psoengine.models.trials")


def build(setup: Setup) -> FittedObjective:
    from psoengine.models.trials import ModelObjective

    return ModelObjective(setup)


def describe(objective: ModelSpec, details: dict[str, Any], params: Params) -> dict[str, Any]:
    """The callable and the keyword arguments that build the trial's estimator, and any features it chose."""
    from psoengine.models.decisions import Decisions
    from psoengine.models.recipes import builder_path, make_recipe

    decisions = Decisions.model_validate(details)
    recipe = make_recipe(objective, details["estimator"], decisions, params)
    chosen = {"features": recipe.features} if objective.selects_features else {}
    return {"estimator": builder_path(recipe, decisions), "estimator_params": recipe.settings, **chosen}
