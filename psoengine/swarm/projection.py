"""Newton steps that bring continuous parameters onto the constraints known beforehand."""

import numpy as np

from psoengine.space import Space
from psoengine.space.arrays import Floats
from psoengine.space.constraints import Constraints

_STEPS = 12
_PROBE = 1e-7
_MARGIN = 1e-10  # how far inside an inequality to aim, in the unit cube, so that rounding cannot break it
_MOST_CELLS = 2_000_000
_MOST_PROBE_CELLS = 100_000  # a point's probes; beyond it, neighbouring coordinates move as one handle


class Projector:
    """Chance never meets an equality, and the optimum often lies right on an inequality."""

    def __init__(self, space: Space, known: Constraints) -> None:
        self._space = space
        self._known = known
        named = np.zeros(space.dimensions, dtype=bool)
        for name in known.parameters:
            named[space.parameters[name].span] = True
        self._axes = np.flatnonzero(named & np.isinf(space.levels))
        self.handles = min(len(self._axes), _MOST_PROBE_CELLS // space.dimensions)
        """How many evaluations of the constraints one step takes for one point."""
        self._handle_of = np.arange(len(self._axes)) * self.handles // max(len(self._axes), 1)
        _, self._firsts, self._sizes = np.unique(self._handle_of, return_index=True, return_counts=True)

    def __call__(self, positions: Floats) -> Floats:
        """Each infeasible position moved a short way to a feasible one, or as near as the steps came."""
        if not self.handles or not len(positions):
            return positions
        positions = positions.copy()
        rules = len(self._known)
        chunk = _MOST_CELLS // (max(self.handles, rules) * max(self._space.dimensions, rules)) or 1
        for first in range(0, len(positions), chunk):
            self._project(positions[first : first + chunk])
        return positions

    def _residuals(self, positions: Floats) -> Floats:
        return self._known.residuals(self._space.codes(positions))

    def _project(self, positions: Floats) -> None:
        rows = np.arange(len(positions))
        binding = np.tile(self._known.equalities, (len(rows), 1))
        for _ in range(_STEPS):
            residuals = self._residuals(positions[rows])
            broken = self._known.violation(residuals) > 0
            rows, residuals = rows[broken], residuals[broken]
            if not len(rows):
                return
            # A rule stays binding once broken, or the steps would zigzag between two of them.
            binding[rows] |= residuals > 0
            coordinates = positions[np.ix_(rows, self._axes)]
            here = np.add.reduceat(coordinates, self._firsts, axis=1) / self._sizes
            slopes = self._slopes(positions[rows], here, residuals) * binding[rows, :, None]
            step = self._step(slopes, residuals)
            blocked = ((here <= 0) & (step < 0)) | ((here >= 1) & (step > 0))
            if blocked.any():
                step = self._step(slopes * ~blocked[:, None, :], residuals)
            positions[np.ix_(rows, self._axes)] = (coordinates + step[:, self._handle_of]).clip(0, 1)
            rows = rows[step.any(axis=1)]

    def _slopes(self, positions: Floats, here: Floats, residuals: Floats) -> Floats:
        """Finite differences, indexed by point, rule and handle."""
        count = len(positions)
        probe = np.where(here < 0.5, _PROBE, -_PROBE)
        probes = np.repeat(positions[:, None, :], self.handles, axis=1)
        probed = positions[:, self._axes] + probe[:, self._handle_of]
        probes[:, self._handle_of, self._axes] = probed.clip(0, 1)
        shifted = self._residuals(probes.reshape(count * self.handles, -1)).reshape(count, self.handles, -1)
        slopes: Floats = ((shifted - residuals[:, None, :]) / probe[:, :, None]).transpose(0, 2, 1)
        return slopes

    def _step(self, slopes: Floats, residuals: Floats) -> Floats:
        """The shortest step that zeroes the linearised residuals."""
        norms = np.linalg.norm(slopes, axis=2)
        norms[norms == 0] = np.inf
        normals = slopes / norms[:, :, None]
        distances = (residuals / norms).clip(-1e3, 1e3)
        # Overshoot an inequality slightly: on a curved boundary, Newton steps approach from outside.
        distances += ~self._known.equalities * (_MARGIN + 1e-3 * np.abs(distances))
        gram = normals @ normals.transpose(0, 2, 1) + 1e-9 * np.eye(len(self._known))
        step: Floats = -(normals * np.linalg.solve(gram, distances[:, :, None])).sum(axis=1)
        return step
