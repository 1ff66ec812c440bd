"""scikit-learn's `param_distributions` as a space that a swarm can move in."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from psoengine.models.families import Definitions
from psoengine.spec.plain import Params

_GRID = "grid"
_TAIL = 0.001  # of an unbounded distribution, left unexplored at each end
_DRAWS = 200

Decoder = Callable[[Any], Any]


class DistributionSpace:
    """Lists are searched by position and distributions by quantile, so any object can be a value."""

    def __init__(self, grids: Sequence[Mapping[str, Any]], generator: np.random.RandomState) -> None:
        self.definitions: Definitions = {}
        self._decoders: dict[str, tuple[str, Decoder]] = {}
        for number, grid in enumerate(grids):
            for name in sorted(grid):
                key = f"p{len(self._decoders)}"
                self.definitions[key], decoder = _translate(name, grid[name], generator)
                self._decoders[key] = name, decoder
                if len(grids) > 1:
                    self.definitions[key]["when"] = f"{_GRID} == {number}"
        if len(grids) > 1 or not self.definitions:
            self.definitions[_GRID] = {"type": "categorical", "choices": list(range(len(grids)))}

    def decode(self, point: Params) -> Params:
        return {name: decoder(point[key]) for key, (name, decoder) in self._decoders.items() if key in point}


def _translate(name: str, values: Any, generator: np.random.RandomState) -> tuple[dict[str, Any], Decoder]:
    if hasattr(values, "ppf"):
        low, high = values.support()
        if getattr(getattr(values, "dist", None), "name", None) == "randint":
            return {"type": "int", "low": int(low), "high": int(high)}, int
        # The ends themselves, such as the 0 of uniform(0, 1), are often values that an estimator refuses.
        first, last = (1e-6 if np.isfinite(end) else _TAIL for end in (low, high))
        if not hasattr(values, "pmf"):
            return {"type": "float", "low": first, "high": 1 - last}, lambda share: float(values.ppf(share))
        # Many quantiles give one value, so the values are listed, and none is tried twice.
        steps = np.unique(values.ppf(np.linspace(first, 1 - last, _DRAWS)))
        values = (steps if (steps % 1).any() else steps.astype(int)).tolist()
    elif hasattr(values, "rvs"):
        values = [values.rvs(random_state=generator) for _ in range(_DRAWS)]
    if not len(values := list({_identity(each): each for each in values}.values())):
        raise ValueError(f"The list of values for {name!r} is empty.")
    if all(isinstance(value, Real) and not isinstance(value, bool) for value in values):
        values.sort(key=lambda each: (each, type(each).__name__))
        return {"type": "int", "low": 0, "high": len(values) - 1}, values.__getitem__
    return {"type": "categorical", "choices": list(range(len(values)))}, values.__getitem__


def _identity(value: Any) -> tuple[Any, ...]:
    """By type as well: to a forest, max_features 1 is not 1.0."""
    if isinstance(value, list | tuple):
        return type(value), *map(_identity, value)
    if isinstance(value, dict):
        return dict, _identity(list(value.items()))
    return type(value), value if isinstance(value, Hashable) else id(value)
