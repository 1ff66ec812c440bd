"""A Gaussian process (Matérn 5/2) whose prior lets a column drop out altogether.

In a short study all parameters settle together as the score improves, and trees credit any of them. A smooth
fit can tell them apart. The guide's process cannot serve: its prior keeps every parameter in play.
"""

import numpy as np

from psoengine.space.arrays import Floats

_FEWEST_ROWS, _MOST_ROWS = 20, 200  # on fewer, some columns always fit noise
_MOST_CELLS = 2_000_000  # pairs of rows times columns
_SPARSITY = 0.3  # the rate of the exponential prior on each inverse length scale
_FIRST_LOG_WEIGHTS = (0.5, 2.5)  # from a smooth fit and from a wavy one
_LEAST_WEIGHT_THAT_COUNTS = 0.1


def suits_process(features: Floats) -> bool:
    return _FEWEST_ROWS <= len(features) <= _MOST_ROWS and len(features) * features.size <= _MOST_CELLS


class Process:
    def __init__(self, features: Floats, targets: Floats) -> None:
        from scipy.optimize import minimize  # slow to import

        count, width = features.shape
        self._features = features
        self._squares = np.square(features[:, None] - features)
        self._targets = (targets - targets.mean()) / targets.std()
        options = {"jac": True, "bounds": [(-8, 7)] * width + [(-3, 4), (-9, 0)], "options": {"maxiter": 40}}
        fits = [minimize(self._fit, [first] * width + [0, -3], **options) for first in _FIRST_LOG_WEIGHTS]
        self._fit(min(fits, key=lambda fit: fit.fun).x)
        error = np.mean(np.square(self._pulls / self._precision.diagonal()))
        fitted = 2 + (1 + np.log(width)) * np.count_nonzero(self.gains > _LEAST_WEIGHT_THAT_COUNTS)
        self.explained = max(float(1 - error * np.exp(2 * fitted / count)), 0.0)
        """R² with each row left out, less an allowance for the columns and settings chosen on all rows."""

    def _fit(self, logarithms: Floats) -> tuple[float, Floats]:
        """Take these settings, and return minus their log posterior, with its gradient."""
        self.gains: Floats = np.exp(logarithms[:-2])
        """By column, the weight of its squared differences."""
        self._signal, noise = np.exp(logarithms[-2:])
        distance = np.sqrt(self._squares @ self.gains)
        covariance = self._covariance(distance)
        whitener = np.linalg.inv(np.linalg.cholesky(covariance + noise * np.eye(len(covariance))))
        self._precision = whitener.T @ whitener
        self._pulls = self._precision @ self._targets
        spread = np.outer(self._pulls, self._pulls) - self._precision
        slope = spread * (1 + distance) * np.exp(-distance) * self._signal / 12
        penalties = _SPARSITY * np.sqrt(self.gains)
        by_weight = np.tensordot(slope, self._squares) * self.gains + penalties / 2
        gradient = np.append(by_weight, [-np.vdot(spread, covariance) / 2, -noise * spread.trace() / 2])
        return self._targets @ self._pulls / 2 - np.log(whitener.diagonal()).sum() + penalties.sum(), gradient

    def _covariance(self, distance: Floats) -> Floats:
        return np.asarray(self._signal * (1 + distance + distance**2 / 3) * np.exp(-distance))

    def predict(self, features: Floats) -> Floats:
        """In standard deviations from the mean."""
        from scipy.spatial.distance import cdist

        scales = np.sqrt(self.gains)
        return np.asarray(self._covariance(cdist(features * scales, self._features * scales)) @ self._pulls)
