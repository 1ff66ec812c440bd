"""When a trial that reports its progress trails the leaders too far to go on."""

from collections.abc import Sequence

import numpy as np

from psoengine.objectives.base import Leader

FEWEST_RIVALS = 3


class Race:
    """Follows one trial's scores against the leaders' curves. `sign` is 1 to minimise and -1 to maximise."""

    def __init__(self, leaders: Sequence[Leader], sign: float) -> None:
        self._sign = sign
        rivals = [leader for leader in leaders if leader.curve]
        self._finals = np.array([sign * leader.value for leader in rivals])
        self._curves = [np.minimum.accumulate(sign * np.array(leader.curve)) for leader in rivals]
        self._best = np.inf
        self._steps = 0

    def add(self, score: float) -> None:
        self._best = min(self._best, self._sign * score)
        self._steps += 1

    def estimate_if_lost(self) -> float | None:
        """None while the trial should go on; otherwise the value at which it would probably have ended."""
        if len(self._curves) < FEWEST_RIVALS or self._steps >= max(map(len, self._curves)):
            return None
        now = np.array([curve[min(self._steps, len(curve)) - 1] for curve in self._curves])
        if self._best <= now[:FEWEST_RIVALS].max():
            return None
        return float(self._sign * (self._finals[0] + self._best - now[0]))
