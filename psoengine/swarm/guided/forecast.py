"""Predicts one quantity: an objective, a constraint's residual, or success."""

from typing import Any

import numpy as np

from psoengine.space.arrays import Floats
from psoengine.swarm.guided.features import Sight
from psoengine.swarm.guided.process import Posterior, Prior, expected

_GROWTH = 1.15
_OFFSETS = np.arange(-3.0, 6.0)  # natural logarithms, relative to the gap from the best value to the median
_OFFSET_PRIOR = -0.5 * (_OFFSETS - 1.2) ** 2
_LARGEST = 1e150


class Forecast:
    """Keeps a kernel's settings from one ask to the next, and refits them as the results grow."""

    def __init__(self, prior: Prior) -> None:
        self._prior = prior
        self._settings = np.zeros(prior.size)
        self._next_fit = 0.0
        self._offset = len(_OFFSETS) // 2

    def _refit(self, sight: Sight, values: Floats, total: int) -> Posterior:
        known = len(values)
        if total >= self._next_fit and known > 2:
            self._settings = self._prior.fit(self._settings, sight.take(slice(known)), values)
            self._next_fit = total + known * (_GROWTH - 1)
        return Posterior(self._prior.kernel(self._settings), sight, known)

    def level(self, sight: Sight, values: Floats, total: int) -> "Prediction":
        """For values whose scale is already about 1. `sight` may end with points that have none."""
        centre = float(values.mean())
        posterior = self._refit(sight, values - centre, total)
        return Prediction(posterior, posterior.condition(values - centre) + centre, centre)

    def objective(self, sight: Sight, values: Floats, total: int) -> "ObjectivePrediction":
        """For raw values, warped by log(value - best + offset) with the offset that explains them best."""
        known = len(values)
        gaps = values.clip(-_LARGEST, _LARGEST)
        least = gaps.min()
        gaps = gaps - least
        positive = np.sort(gaps[gaps > 0])
        unit = max(positive[(len(positive) - 1) // 2], 1e-150) if len(positive) else 1.0
        offsets = unit * np.exp(_OFFSETS)
        warped = np.log1p(gaps / offsets[:, None])
        centres, spreads = warped.mean(axis=1), np.maximum(warped.std(axis=1), 1e-9)
        prior_mean = expected(sight)
        options = (warped - centres[:, None]) / spreads[:, None] - prior_mean[:known]
        posterior = self._refit(sight, options[self._offset], total)
        # The likelihood of the raw values, scale profiled out. The best is left out of the Jacobian: it has
        # no gap by construction, which would favour ever smaller offsets.
        slopes = -warped.sum(axis=1) - len(positive) * np.log(offsets * spreads)
        likelihood = slopes - 0.5 * len(positive) * np.log(posterior.misfit(options) + 1e-12)
        self._offset = chosen = int((likelihood + _OFFSET_PRIOR).argmax())
        fitted = posterior.condition(options[chosen]) + prior_mean
        warp = (least, offsets[chosen], centres[chosen], spreads[chosen])
        return ObjectivePrediction(posterior, fitted, options[chosen] + prior_mean[:known], warp)

    def state(self) -> list[Any]:
        return [self._settings, self._next_fit, self._offset]

    def load(self, state: list[Any]) -> None:
        self._settings, self._next_fit, self._offset = state


class Prediction:
    def __init__(self, posterior: Posterior, fitted: Floats, centre: float) -> None:
        self._posterior = posterior
        self.fitted = fitted
        """The mean at each point that it was given, with a result or without."""
        self._centre = centre

    def __call__(self, sight: Sight) -> tuple[Floats, Floats]:
        mean, deviation = self._posterior.predict(sight)
        return mean + self._centre, deviation


class ObjectivePrediction(Prediction):
    """On the warped scale."""

    def __init__(
        self, posterior: Posterior, fitted: Floats, observed: Floats, warp: tuple[float, float, float, float]
    ) -> None:
        super().__init__(posterior, fitted, 0.0)
        self.observed = observed
        self.noise = posterior.kernel.noise
        self._warp = warp

    def __call__(self, sight: Sight) -> tuple[Floats, Floats]:
        mean, deviation = self._posterior.predict(sight)
        return mean + expected(sight), deviation

    def unwarp(self, warped: Floats) -> Floats:
        least, offset, centre, spread = self._warp
        return least + offset * np.expm1(np.minimum(warped * spread + centre, 300))
