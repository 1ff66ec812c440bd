"""From a trial's params to the estimator, preprocessing and features that they stand for."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from psoengine.models.decisions import Decisions, find_class
from psoengine.models.families import FAMILIES, UNSEEDED, Style
from psoengine.spec.model import ModelSpec
from psoengine.spec.plain import Params

FAMILY, MASK = "estimator", "features"
"""The parameters that choose the family under `auto`, and the features."""
MLP_SHAPE = {"layers": 1, "width": 100}
"""Two plain numbers that stand for `hidden_layer_sizes`, with its default."""
_SCALED = {"sklearn.neural_network.MLPRegressor": "scaled_mlp_regressor", "sklearn.svm.SVR": "scaled_svr"}


@dataclass(frozen=True)
class Recipe:
    path: str
    """The estimator's import path."""
    settings: Params
    style: Style
    scale_target: bool
    features: list[str]


def builtin_class(path: str) -> Any:
    """Only for the paths in `FAMILIES`."""
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def make_recipe(
    spec: ModelSpec, estimator: str, decisions: Decisions, params: Params, tuned: bool = True
) -> Recipe:
    """`estimator` is the one that the plan settled on. Not `tuned`, it keeps its own defaults."""
    settings = {**spec.fixed, **(params if tuned else {})}
    features = list(decisions.features)
    if spec.selects_features and tuned:
        features = [name for name, kept in zip(features, settings.pop(MASK), strict=True) if kept]
    if estimator == "auto":
        estimator = params[FAMILY]
        settings = settings_of(estimator, settings)
    if isinstance(weights := settings.get("class_weight"), dict) and decisions.classes:
        settings["class_weight"] = {
            find_class(label, decisions.classes, "class_weight"): weight for label, weight in weights.items()
        }
    if estimator not in FAMILIES:
        return Recipe(estimator.replace(":", "."), settings, spec.preprocessing or "scaled", False, features)

    family = FAMILIES[estimator]
    path = family.path(len(decisions.classes or ()))
    if estimator == "mlp" and settings.keys() & MLP_SHAPE:
        layers, width = (settings.pop(name, default) for name, default in MLP_SHAPE.items())
        settings["hidden_layer_sizes"] = [width] * layers
    if path not in UNSEEDED:
        settings.setdefault("random_state", decisions.seed)
    # A Poisson loss needs the counts as they are.
    scale_target = family.scales_target and not decisions.classes and settings.get("loss") != "poisson"
    presets = family.presets if tuned else {}
    return Recipe(
        path, {**presets, **settings}, spec.preprocessing or family.preprocessing, scale_target, features
    )


def builder_path(recipe: Recipe, decisions: Decisions) -> str:
    """What makes the estimator from `recipe.settings`, with any target scaling or calibration around it."""
    if recipe.scale_target:
        return f"psoengine.models.wrapped.{_SCALED[recipe.path]}"
    lacks_probabilities = recipe.path == "sklearn.svm.SVC" and not recipe.settings.get("probability")
    if lacks_probabilities and decisions.needs_probabilities:
        return "psoengine.models.wrapped.calibrated_svc"
    return recipe.path


def settings_of(family: str, prefixed: Mapping[str, Any]) -> Params:
    """Those named `FAMILY__setting`, without the prefix."""
    prefix = f"{family}__"
    return {name.removeprefix(prefix): value for name, value in prefixed.items() if name.startswith(prefix)}
