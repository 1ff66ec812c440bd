"""A model study's space: the default one, and the checks on a user's."""

import difflib
from inspect import signature
from typing import Any

import numpy as np

from psoengine.errors import InputError
from psoengine.models.families import FAMILIES, Definitions, Shape
from psoengine.models.problem import Problem
from psoengine.models.recipes import FAMILY, MASK, MLP_SHAPE, builtin_class, settings_of
from psoengine.spec.model import ModelSpec, refuse_path

_FEWEST_TO_CALIBRATE = 10
_MANY_CLASSES = 6


def shape_of(problem: Problem) -> Shape:
    rows = max(len(train) for train, _ in problem.splits.folds)
    return Shape(rows, len(problem.decisions.features), problem.classes)


def settle_space(spec: ModelSpec, given: Definitions, problem: Problem) -> tuple[str, Definitions]:
    """The estimator, which stays `auto` only if the space chooses it, and the whole space."""
    space = dict(given)
    mask = {"type": "binary", "size": len(problem.decisions.features)}
    if spec.selects_features and space.pop(MASK, mask) != mask:
        raise InputError(f"feature selection defines it as {mask}; leave it out", f"space.{MASK}")
    estimator = spec.estimator
    if estimator == "auto":
        estimator = _infer_family([*space, *spec.fixed], problem.classes)
    if spec.imports and not space and not spec.selects_features:
        raise InputError(f"{estimator} has no default space; say what to search", "space")
    if not space and not spec.imports:
        space = _default_space(estimator, spec, problem)
    _check_settings(estimator, space, spec, problem.classes)
    if estimator == "auto":
        space = {name: _within_family(name, each, space[FAMILY]["choices"]) for name, each in space.items()}
    if spec.selects_features:
        space[MASK] = mask
    if not space:
        raise InputError("every setting of the default space is fixed; say what to search", "space")
    return estimator, space


def suitable_families(problem: Problem) -> list[str]:
    """Those that `auto` tries, in the order of their first trials: the quickest good guess leads."""
    shape = shape_of(problem)
    names = [name for name, family in FAMILIES.items() if shape.rows <= family.most_rows]
    if "svm" in names and shape.classes and np.bincount(problem.y).min() < _FEWEST_TO_CALIBRATE:
        names.remove("svm")
    if shape.classes > _MANY_CLASSES:  # boosting grows a tree for each class
        names.insert(1, names.pop(names.index("mlp")))
    return names


def _default_space(estimator: str, spec: ModelSpec, problem: Problem) -> Definitions:
    def own(family: str, fixed: set[str]) -> Definitions:
        if "hidden_layer_sizes" in fixed:
            fixed |= MLP_SHAPE.keys()
        return {
            name: each
            for name, each in FAMILIES[family].space(shape_of(problem)).items()
            if name not in fixed
        }

    if estimator != "auto":
        return own(estimator, set(spec.fixed))
    families = suitable_families(problem)
    space: Definitions = {FAMILY: {"type": "categorical", "choices": families}}
    for family in families:
        for name, definition in own(family, set(settings_of(family, spec.fixed))).items():
            space[f"{family}__{name}"] = definition
    return space


def _within_family(name: str, definition: dict[str, Any], families: list[str]) -> dict[str, Any]:
    """A family's setting is active only with that family, or trials that differ in it would fit one model."""
    if name == FAMILY:
        return definition
    family = name.partition("__")[0]
    if family not in families:
        raise InputError(f"{family} is not among the choices of `{FAMILY}`", f"space.{name}")
    chosen, own = f"{FAMILY} == '{family}'", definition.get("when")
    if own and (own == chosen or own.startswith(f"{chosen} and (")):
        return definition
    return {**definition, "when": f"{chosen} and ({own})" if own else chosen}


def _accepted(family: str, classes: int) -> set[str]:
    names = set(signature(builtin_class(FAMILIES[family].path(classes))).parameters)
    return names | MLP_SHAPE.keys() if family == "mlp" else names


def _infer_family(names: list[str], classes: int) -> str:
    """Settings with no `FAMILY__` prefix mean one family, if only one has them all."""
    if all(name == FAMILY or "__" in name for name in names):
        return "auto"
    fitting = [family for family in FAMILIES if _accepted(family, classes) >= set(names)]
    if len(fitting) == 1:
        return fitting[0]
    cause = f"could be those of {' or '.join(fitting)}" if fitting else "are not those of one estimator"
    rule = f"name it, because the settings {', '.join(names[:10])} {cause}; with auto, write FAMILY__setting"
    raise InputError(rule, "objective.estimator")


def _check_settings(estimator: str, space: Definitions, spec: ModelSpec, classes: int) -> None:
    if estimator == "auto":
        choices = space.get(FAMILY, {}).get("choices", [None])
        if not all(isinstance(choice, str) and choice in FAMILIES for choice in choices) or (
            space[FAMILY].keys() & {"size", "when"}
        ):
            raise InputError(
                f"with auto, must be a categorical among {', '.join(FAMILIES)}", f"space.{FAMILY}"
            )
    fields = {name: f"objective.fixed.{name}" for name in spec.fixed}
    for name, definition in space.items():
        if name in fields:
            raise InputError("is searched in `space`, so it cannot be fixed too", fields[name])
        fields[name] = f"space.{name}"
        refuse_path(name, None, fields[name])
        for choice in definition.get("choices", ()):
            refuse_path(name, choice, fields[name])
    if spec.imports:
        return
    for name, field in fields.items():
        if (estimator, name) != ("auto", FAMILY):
            family, _, setting = name.partition("__") if estimator == "auto" else (estimator, "", name)
            _check_name(family, setting, classes, field)
            if setting in MLP_SHAPE and name.removesuffix(setting) + "hidden_layer_sizes" in fields:
                raise InputError("give `layers` and `width`, or `hidden_layer_sizes`", field)
            if name in spec.fixed:
                _check_value(family, setting, spec.fixed[name], classes, field)


def _check_name(family: str, setting: str, classes: int, field: str) -> None:
    if family not in FAMILIES:
        raise InputError(f"with auto, a setting starts with one of {', '.join(FAMILIES)}, then __", field)
    if setting not in (accepted := _accepted(family, classes)):
        near = difflib.get_close_matches(setting, accepted, n=1)
        hint = f"did you mean {near[0]}?" if near else f"it has {', '.join(sorted(accepted))}"
        raise InputError(f"{FAMILIES[family].path(classes)} has no setting {setting!r}; {hint}", field)


def _check_value(family: str, setting: str, value: Any, classes: int, field: str) -> None:
    """A fixed value that the estimator refuses would fail every trial."""
    if setting in MLP_SHAPE:
        if type(value) is not int or value < 1:
            raise InputError(f"must be a whole number from 1, not {value!r}", field)
        return
    try:
        builtin_class(FAMILIES[family].path(classes))(**{setting: value})._validate_params()
    except ValueError as error:
        raise InputError(str(error), field) from None
