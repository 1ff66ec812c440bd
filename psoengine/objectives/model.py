"""The `model` objective: cross-validation of an estimator on a table.

pandas and scikit-learn are imported where they are used, so that `METRICS` costs a server nothing.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from psoengine.objectives.base import FittedObjective, Plan, Setup
from psoengine.spec.base import Params
from psoengine.spec.model import ModelSpec

if TYPE_CHECKING:
    from psoengine.spec.study import StudySpec

METRICS = ("score", "fit_seconds", "model_bytes", "feature_count")
"""What each outcome holds, for constraints and `directions`."""


def plan(study: "StudySpec", table: Path | None) -> Plan:
    from psoengine.models.planning import plan_study

    return plan_study(study, table, METRICS)


def build(setup: Setup) -> FittedObjective:
    from psoengine.models.trials import ModelObjective

    return ModelObjective(setup)


def describe(objective: ModelSpec, details: dict[str, Any], params: Params) -> dict[str, Any]:
    """The class and the keyword arguments that build the trial's estimator, and any features it chose."""
    from psoengine.models.problem import Decisions
    from psoengine.models.recipes import make_recipe

    recipe = make_recipe(objective, details["estimator"], Decisions.model_validate(details), params)
    chosen = {"features": recipe.features} if objective.selects_features else {}
    return {"estimator": recipe.path, "estimator_params": recipe.settings, **chosen}
