"""Points to try first: each family's known good settings, moved into the study's space."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from psoengine.models.families import FAMILIES, Shape
from psoengine.models.recipes import FAMILY, MASK, MLP_SHAPE, builtin_class, settings_of
from psoengine.space import Space
from psoengine.space.constraints import Constraints
from psoengine.space.parameters import Parameter
from psoengine.spec.plain import Params
from psoengine.spec.space import CategoricalSpec, FloatSpec, IntSpec

_MOST_STRETCH = 3


def first_points(
    estimator: str, space: Space, fixed: Params, known: Constraints, shape: Shape, masks: Sequence[list[bool]]
) -> list[Params]:
    """Those that meet the `known` constraints. Each takes the first of `masks`; the first takes them all."""
    wishes = list(_wishes(estimator, space, fixed, shape))
    if masks:
        wishes = [{**wishes[0], MASK: mask} for mask in masks] + [
            {**wish, MASK: masks[0]} for wish in wishes[1:]
        ]
    points: list[Params] = []
    for wish in wishes:
        nearest = {
            name: _nearest(parameter, wish.get(name, ...)) for name, parameter in space.parameters.items()
        }
        codes = space.encode(nearest)[None]
        if not known.violation(known.residuals(codes))[0] and (point := space.params(codes)[0]) not in points:
            points.append(point)
    return points


def _wishes(estimator: str, space: Space, fixed: Params, shape: Shape) -> Iterator[Params]:
    if estimator != "auto":
        yield from (
            _family_wishes(estimator, space.parameters, fixed, shape) if estimator in FAMILIES else [{}]
        )
        return
    chooser: Any = space.parameters[FAMILY].spec
    by_family = {
        family: _family_wishes(
            family, settings_of(family, space.parameters), settings_of(family, fixed), shape
        )
        for family in chooser.choices
    }
    for rank in range(max(map(len, by_family.values()))):
        for family, wishes in by_family.items():
            for wish in wishes[rank : rank + 1]:
                yield {FAMILY: family, **{f"{family}__{name}": value for name, value in wish.items()}}


def _family_wishes(name: str, searched: Mapping[str, Parameter], fixed: Params, shape: Shape) -> list[Params]:
    family = FAMILIES[name]
    defaults = builtin_class(family.path(shape.classes))().get_params()
    wishes = [{**defaults, **family.presets, **start} for start in family.starts(shape)]
    for wish in wishes:
        if name == "mlp":
            layers, width = (wish.setdefault(setting, default) for setting, default in MLP_SHAPE.items())
            wish["hidden_layer_sizes"] = [width] * layers
        if family.rate:
            # Where the study allows fewer rounds than a start wants, longer steps go as far.
            wanted, rounds = wish["max_iter"], {**defaults, **fixed}["max_iter"]
            if "max_iter" in searched:
                rounds = _nearest(searched["max_iter"], wanted)
            wish[family.rate] *= min(
                max(wanted / (_magnitude(rounds) or wanted), 1 / _MOST_STRETCH), _MOST_STRETCH
            )
    return wishes


def _nearest(parameter: Parameter, wish: Any) -> Any:
    """The parameter's value that is most like `wish`, or its middle one where nothing is."""
    spec, position = parameter.spec, np.full((1, parameter.width), 0.5)
    size = _magnitude(wish)
    if isinstance(spec, FloatSpec | IntSpec) and size is not None:
        size = min(max(wish[0] if isinstance(wish, list) else float(f"{size:.3g}"), spec.low), spec.high)
        if spec.step is None:
            return size if spec.size is None else [size] * spec.size
        position = parameter.positions(np.full_like(position, size))
    else:
        with suppress(ValueError, TypeError):
            return parameter.values(np.array([parameter.code(wish)]))[0]
        if isinstance(spec, CategoricalSpec) and spec.size is None and size:
            sizes = enumerate(map(_magnitude, spec.choices))
            if gaps := [(abs(math.log(each / size)), index) for index, each in sizes if each]:
                return spec.choices[min(gaps)[1]]
    return parameter.values(parameter.codes(position))[0]


def _magnitude(value: Any) -> float | None:
    """A number that is not negative, or the total of a list of them."""
    items = value if isinstance(value, list) else [value]
    return sum(items) if all(type(item) in (int, float) and item >= 0 for item in items) else None
