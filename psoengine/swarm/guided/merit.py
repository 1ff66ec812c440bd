"""What a candidate is worth, as logarithms that add up."""

import numpy as np
from scipy.special import erfcx, log_ndtr

from psoengine.space.arrays import Floats

_RAYS = 64
# The reference point lies a little beyond the front and most results, so that the front's ends count.
_REFERENCE_QUANTILE, _MARGIN = 0.9, 1.2


def log_improvement(mean: Floats, deviation: Floats, record: float) -> Floats:
    """The logarithm of the expected improvement, finite however unlikely (Ament et al. 2023)."""
    z = ((record - mean) / deviation).clip(-1e6, None)
    below = np.minimum(z, 5.0)
    # phi(z) + z Phi(z), with phi(z) taken out. Past z = 5 it is z itself.
    rest = np.log(np.maximum(1 + below * (np.pi / 2) ** 0.5 * erfcx(-below / 2**0.5), 1e-14))
    gain: Floats = rest - 0.5 * (below * below + np.log(2 * np.pi)) + np.log(deviation * np.maximum(z / 5, 1))
    return gain


def log_within(mean: Floats, deviation: Floats, tolerance: float | None) -> Floats:
    """The log probability of a residual at most 0, or for an equality, within `tolerance` of 0."""
    if tolerance is None:
        return np.asarray(log_ndtr(-mean / deviation))
    near, far = (
        log_ndtr((tolerance - np.abs(mean)) / deviation),
        log_ndtr((-tolerance - np.abs(mean)) / deviation),
    )
    return np.asarray(near + np.log(np.maximum(-np.expm1(far - near), 1e-300)))


class Hypervolume:
    """Estimates what a point adds to a front's hypervolume, along random rays (Golovin and Zhang 2020)."""

    def __init__(self, front: Floats, everything: Floats, rng: np.random.Generator) -> None:
        best = front.min(axis=0)
        worst = np.maximum(front.max(axis=0), np.quantile(everything, _REFERENCE_QUANTILE, axis=0))
        self._extent = np.maximum(worst - best, 1e-150) * _MARGIN
        self._reference = best + self._extent
        rays = np.abs(rng.standard_normal((_RAYS, front.shape[1]))) + 1e-6
        self._inverse_rays = np.linalg.norm(rays, axis=1) / rays.T
        self._covered = np.maximum(self._reach(front).max(axis=0), 0)

    def _reach(self, points: Floats) -> Floats:
        """How far from the reference point each point dominates each ray."""
        room = ((self._reference - points) / self._extent).clip(-1e6, 1e6)
        reach: Floats = room[:, :1] * self._inverse_rays[0]
        for column, inverse in zip(room.T[1:], self._inverse_rays[1:], strict=True):
            np.minimum(reach, column[:, None] * inverse, out=reach)
        return reach

    def log_gain(self, points: Floats) -> Floats:
        """Points that add nothing come last, the nearest to the front first."""
        reach, power = self._reach(points), points.shape[1]
        gain = (np.maximum(reach, self._covered) ** power - self._covered**power).mean(axis=1)
        shortfall = np.maximum((self._covered - reach).min(axis=1), 0)
        return np.asarray(np.log(gain + 1e-9) - 20 * shortfall)
