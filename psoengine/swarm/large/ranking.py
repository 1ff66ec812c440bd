"""Ranks under equality constraints that start wide and tighten."""

import numpy as np

from psoengine.space.arrays import Floats
from psoengine.swarm.large.team import Results, Team

_TIGHT_AT = 0.6
_NARROWEST = 1e-12


class RelaxedTeam(Team):
    """Chance never meets an equality, so each is at first as wide as the first round's median miss."""

    widths: Floats | None = None

    def measure_widths(self, results: Results) -> None:
        if self.widths is None and self._problem.returned.equalities.any():
            misses = np.abs(results.residuals[np.isfinite(results.values)])
            if len(misses):
                self.widths = np.maximum(np.median(misses, axis=0), self._problem.returned.tolerance)

    def rank(self, values: Floats, residuals: Floats) -> tuple[Floats, Floats]:
        if self.widths is None or (tightness := self.progress / _TIGHT_AT) >= 1:
            return self._problem.rank(values, residuals)
        final = max(self._problem.returned.tolerance, _NARROWEST)
        return self._problem.rank(values, residuals, self.widths ** (1 - tightness) * final**tightness)
