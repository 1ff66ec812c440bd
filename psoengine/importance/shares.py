"""Each parameter's share in the objective's variation.

A model is fitted to the trials: a forest, or a Gaussian process if that predicts better. A parameter's
importance is its total Sobol effect on that model (Jansen's estimator): how far predictions move when it
alone is drawn again. The draws cover the whole space evenly, so a parameter gains nothing from having settled
while the swarm was improving.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from psoengine.errors import InputError
from psoengine.importance.forest import Forest
from psoengine.importance.process import Process, suits_process
from psoengine.space import Space
from psoengine.space.arrays import Floats
from psoengine.spec.plain import Direction, Params

FEWEST_TRIALS = 8
_DRAWS = 512
_MOST_CELLS = 500_000  # in the table of draws
_MOST_MEASURED = 30
_LONGEST_SPLIT_VECTOR = 100
_INACTIVE = -1.0
_EARLY = 20  # trials, which still cover the whole space
_WORST = 10  # times the typical early distance from the best; any worse trial counts as that


@dataclass(frozen=True)
class Importance:
    shares: dict[str, float]
    """Largest first, summing to 1; at most 30. A vector's elements count apart, as `x[0]` and so on."""
    trials: int
    explained: float | None = None
    """The model's R² on trials that it left out. Near 0, the shares mean little."""
    message: str | None = None
    """Why there are no shares."""


def parameter_importance(
    space: Mapping[str, object],
    params: Sequence[Params],
    values: Sequence[float | None],
    direction: Direction = "minimize",
) -> Importance:
    """`params` and `values` are trials in the order tried. Those without a finite value are left out."""
    if len(params) != len(values):
        raise InputError(f"there are {len(values)} values for {len(params)} params", "values")
    if direction not in ("minimize", "maximize"):
        raise InputError(f"must be minimize or maximize, not {direction!r}", "direction")
    searched = Space(space)
    losses = np.array(values, dtype=float) * (-1 if direction == "maximize" else 1)
    scored = np.isfinite(losses)
    count = int(scored.sum())
    if count < FEWEST_TRIALS:
        message = f"There are too few trials: {count} with a score, and importance needs {FEWEST_TRIALS}."
        return Importance({}, count, message=message)
    if losses[scored].min() == losses[scored].max():
        return Importance(
            {}, count, message="Every trial has the same score, so no parameter matters so far."
        )
    features = _features(searched, searched.encode_trials(params)[scored])
    effects, explained = _total_effects(searched, features, _tamed(losses[scored]))
    total = sum(effects.values())
    if total == 0:
        return Importance({}, count, message="The scores differ, but no parameter accounts for it so far.")
    ranked = sorted(effects.items(), key=lambda item: -item[1])
    return Importance({name: effect / total for name, effect in ranked}, count, explained)


def _features(space: Space, codes: Floats) -> Floats:
    return np.where(np.isnan(codes), _INACTIVE, space.positions(codes))


def _tamed(losses: Floats) -> Floats:
    """About linear over the range of the early trials. Beyond it, where a few may blow up, it levels off."""
    gaps: Floats = losses / 2 - losses.min() / 2  # halved, so that no difference overflows
    behind = gaps[gaps > 0]
    if not len(behind):
        return gaps
    typical = np.quantile(behind[:_EARLY], 0.75, method="lower")
    return np.asarray(np.log1p(np.minimum(gaps / _WORST, typical) / typical * _WORST))


def _groups(space: Space) -> dict[str, slice]:
    """The columns behind each name."""
    groups = {name: parameter.span for name, parameter in space.parameters.items()}
    for name, parameter in space.parameters.items():
        size = parameter.spec.size or 0
        elements = [f"{name}[{index}]" for index in range(size)]
        independent = parameter.spec.type not in ("permutation", "simplex")
        if independent and 0 < size <= _LONGEST_SPLIT_VECTOR and groups.keys().isdisjoint(elements):
            first = groups.pop(name).start
            groups |= {element: slice(at, at + 1) for at, element in enumerate(elements, first)}
    return groups


def _total_effects(space: Space, features: Floats, targets: Floats) -> tuple[dict[str, float], float]:
    rng = np.random.default_rng(0)
    models: list[Forest | Process] = [Forest(features, targets, rng)]
    if suits_process(features):
        models.append(Process(features, targets))
    model, groups = max(models, key=lambda each: each.explained), _groups(space)
    measured = sorted(groups, key=lambda name: -model.gains[groups[name]].sum())[:_MOST_MEASURED]

    def predict(positions: Floats) -> Floats:
        return model.predict(_features(space, space.codes(positions)))

    draws = min(_DRAWS, _MOST_CELLS // space.dimensions)
    first, second = space.latin_positions(draws, rng), space.latin_positions(draws, rng)
    before = predict(first)
    effects = {}
    for name in measured:
        mixed = first.copy()
        mixed[:, groups[name]] = second[:, groups[name]]
        effects[name] = float(np.mean((predict(mixed) - before) ** 2))
    return effects, model.explained
