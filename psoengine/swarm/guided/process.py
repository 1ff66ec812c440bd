"""A Gaussian process: Matérn 5/2 with a length scale for each parameter, on top of broad trends."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from psoengine.space.arrays import Floats
from psoengine.swarm.guided.features import Features, Sight

# Log-normal priors, as (median, deviation of the logarithm). Variances are of standardised values.
_SCALE = (5**0.5 / 0.7, 0.5)  # a length scale of 0.7
_CONSTANT = (1.0, 0.0)
_BOWL = (0.1, 0.5)
_SLOPE = (0.2, 1.0)
_CURVE = (0.1, 1.0)
_SIGNAL = (0.7, 1.0)
_NOISE = (0.005, 2.2)
_ROUGHNESS = (0.03, 1.0)
_RELEVANCE = 0.45  # one parameter's log scale about the common one; its trends grow with that scale

_BOWL_MEAN = 0.2
_JITTER = 1e-8
_FIT_STEPS = 5


class Kernel(NamedTuple):
    scales: Floats
    """The inverse length scale of each feature, times the square root of 5."""
    variances: Floats
    """Of each trend's coefficient."""
    signal: float
    noise: float
    roughness: float
    """The further noise of an estimate."""

    def noises(self, sight: Sight) -> Floats:
        return _JITTER + self.noise + self.roughness * sight.rough


class Prior:
    """Turns settings, which are standard normal a priori, into a kernel."""

    def __init__(self, features: Features) -> None:
        groups, curved = features.groups, features.curved_groups
        counts = [len(groups), 1, 1, len(groups), len(curved), 1, 1, 1]
        kinds = [_SCALE, _CONSTANT, _BOWL, _SLOPE, _CURVE, _SIGNAL, _NOISE, _ROUGHNESS]
        self._medians = np.log(np.repeat([median for median, _ in kinds], counts))
        self._features = len(groups)
        self.size = len(kinds) + int(groups.max(initial=0)) + 1
        # Each logarithm in the kernel is its median, plus its kind's setting, plus its parameter's.
        own = np.concatenate([groups, [0, 0], groups, curved, [0, 0, 0]]) + len(kinds)
        self._settings = np.array([np.repeat(np.arange(len(kinds)), counts), own], dtype=np.intp)
        relevance = _RELEVANCE * np.array([1, 0, 0, 2, 2, 0, 0, 0])
        self._weights = np.repeat([[deviation for _, deviation in kinds], relevance], counts, axis=1)

    def kernel(self, settings: Floats) -> Kernel:
        values = np.exp((self._medians + (self._weights * settings[self._settings]).sum(axis=0)).clip(-20, 7))
        return Kernel(values[: self._features], values[self._features : -3], *values[-3:])

    def fit(self, settings: Floats, sight: Sight, values: Floats) -> Floats:
        """A few steps from `settings` toward the most probable ones."""
        options = {"maxiter": _FIT_STEPS, "maxfun": _FIT_STEPS + 4, "ftol": 1e-3}
        fitted: Floats = minimize(self.loss, settings, (sight, values), "L-BFGS-B", True, options=options).x
        return fitted

    def loss(self, settings: Floats, sight: Sight, values: Floats) -> tuple[float, Floats]:
        """Minus the log posterior, and its gradient (Rasmussen and Williams 2006, equation 5.9)."""
        kernel = self.kernel(settings)
        scaled = sight.features * kernel.scales
        distance = distances(scaled, scaled)
        decay = kernel.signal * np.exp(-distance)
        slope = (1 + distance) * decay
        local = slope + distance * distance * decay / 3
        whitener = _whitener(local + (sight.trends * kernel.variances) @ sight.trends.T, kernel.noises(sight))
        precision = whitener.T @ whitener
        weights = precision @ values
        spread = np.outer(weights, weights) - precision
        pull = spread * slope
        by_logarithm = np.concatenate(
            [
                (pull.sum(axis=1) @ np.square(scaled) - (scaled * (pull @ scaled)).sum(axis=0)) / 3,
                -0.5 * kernel.variances * (sight.trends * (spread @ sight.trends)).sum(axis=0),
                [-0.5 * np.vdot(spread, local), -0.5 * kernel.noise * spread.trace()],
                [-0.5 * kernel.roughness * (spread.diagonal() @ sight.rough)],
            ]
        )
        gradient = np.bincount(self._settings.ravel(), (self._weights * by_logarithm).ravel(), self.size)
        loss = 0.5 * (values @ weights + settings @ settings) - np.log(whitener.diagonal()).sum()
        return float(loss), gradient + settings


def distances(one: Floats, other: Floats) -> Floats:
    squares = one @ (-2 * other.T)
    squares += np.einsum("ij,ij->i", one, one)[:, None]
    squares += np.einsum("ij,ij->i", other, other)
    np.sqrt(np.abs(squares, out=squares), out=squares)
    return squares


def _whitener(covariance: Floats, noise: Floats) -> Floats:
    """The inverse of the Cholesky factor, with as much more noise as it takes to have one."""
    for boost in range(12):
        covariance.flat[:: len(covariance) + 1] += noise * 10.0**boost
        factor, failed = lapack.dpotrf(covariance, lower=True)
        if not failed:
            inverse: Floats = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
            return inverse
    raise np.linalg.LinAlgError("the guide's covariance is not positive definite")


def expected(sight: Sight) -> Floats:
    """The prior mean of an objective: users put their bounds around where they expect the best."""
    return _BOWL_MEAN * sight.trends[:, 1]


class Posterior:
    """What a kernel and some results say about other points.

    The first `known` points have results. The rest, such as trials in flight, count as observed at their
    predicted mean: they leave the mean alone and take away the uncertainty around them.
    """

    def __init__(self, kernel: Kernel, sight: Sight, known: int) -> None:
        self.kernel = kernel
        self._scaled = sight.features * kernel.scales
        self._trends = (sight.trends * kernel.variances).T
        self._covariance = self._covariances(sight)
        self._whitener = _whitener(self._covariance.copy(), kernel.noises(sight)).T
        self._known = known
        self._weights = np.zeros(len(self._scaled))

    def misfit(self, values: Floats) -> Floats:
        """The squared Mahalanobis length of each row of candidate results."""
        lengths: Floats = np.square(values @ self._whitener[: self._known, : self._known]).sum(axis=1)
        return lengths

    def condition(self, values: Floats) -> Floats:
        """Take the results, and return the mean at all the points given."""
        whitener = self._whitener[: self._known, : self._known]
        self._weights[: self._known] = whitener @ (values @ whitener)
        return self._covariance @ self._weights

    def _covariances(self, sight: Sight) -> Floats:
        distance = distances(sight.features * self.kernel.scales, self._scaled)
        covariance = distance * (self.kernel.signal / 3)
        covariance += self.kernel.signal
        covariance *= distance
        covariance += self.kernel.signal
        covariance *= np.exp(np.negative(distance, out=distance), out=distance)
        covariance += sight.trends @ self._trends
        return covariance

    def predict(self, sight: Sight) -> tuple[Floats, Floats]:
        """The mean and deviation, noise aside."""
        covariance = self._covariances(sight)
        explained = covariance @ self._whitener
        prior = self.kernel.signal + np.square(sight.trends) @ self.kernel.variances
        variance = prior - np.einsum("ij,ij->i", explained, explained)
        return covariance @ self._weights, np.sqrt(np.maximum(variance, 1e-12))
