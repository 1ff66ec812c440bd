"""When a trial that reports its progress trails the leaders too far to go on."""

import math
from collections.abc import Sequence
from itertools import accumulate

from psoengine.objectives.base import Leader

_RIVALS = 3
_LONGEST_WINDOW = 50
_SLOWEST = 2.5


class Race:
    """Follows one trial's scores against the leaders' curves. `sign` is 1 to minimise and -1 to maximise.

    At first a trial need only match one of the three best leaders at the same step. The field narrows, until
    it must match the best. Each side counts its best score over the latest quarter of the steps. After the
    first step a trial must trail twice running, so that one bad step does not end it.

    In its first half a trial may also lag the best leader by some steps. Otherwise the leaders could only be
    replaced by quicker learners, and a lower learning rate would never be seen to win.
    """

    def __init__(self, leaders: Sequence[Leader], sign: float) -> None:
        self._sign = sign
        timed = [leader for leader in leaders if leader.curve]
        # Only the better half, or the first few trials, however poor, would set the bar.
        rivals = timed[: min(_RIVALS, (len(timed) + 1) // 2)]
        self._curves = [[sign * score for score in leader.curve] for leader in rivals]
        # Curves that only worsen measure something else, such as a loss in a study of accuracy.
        misleading = all(curve[-1] > curve[0] for curve in self._curves)
        self._length = 0 if misleading else max(map(len, self._curves))
        self._pace: list[float] = list(accumulate(self._curves[0], min)) if rivals else []
        self._record = sign * rivals[0].value if rivals else math.inf
        self._returns_its_best = bool(rivals) and self._record == min(self._curves[0])
        self._scores: list[float] = []
        self._would_win = False

    def add(self, score: float) -> None:
        self._scores.append(self._sign * score)
        self._would_win |= self._returns_its_best and self._scores[-1] < self._record

    def estimate_if_lost(self) -> float | None:
        """None while the trial should go on; otherwise a guess at the value that it would have ended with."""
        step = len(self._scores)
        if self._would_win or step >= self._length:
            return None
        gap = self._gap(step)
        if not gap or (step > 1 and not self._gap(step - 1)):
            return None
        # Curves draw together as they converge, so an early gap says little about the last one.
        return self._sign * (self._record + gap * math.sqrt(step / self._length))

    def _gap(self, step: int) -> float:
        """How far the trial was behind the best leader, or 0 if it kept up with the field."""
        window = min(max(step // 4, 2), _LONGEST_WINDOW)
        narrowed = min(math.log(step) / math.log(max(self._length / 2, 2)), 1)
        field = self._curves[: round(_RIVALS ** (1 - narrowed))]
        own, *theirs = (_recent_best(curve, step, window) for curve in (self._scores, *field))
        return own - theirs[0] if own > max(*theirs, self._lagged(step)) else 0

    def _lagged(self, step: int) -> float:
        """The best leader's best score at an earlier step. The lag is gone by half-way."""
        pace, then = self._pace, step / math.pow(_SLOWEST, max(1 - 2 * step / self._length, 0))
        if then >= len(pace) or len(pace) < 2:
            return pace[-1]
        before = max(int(then), 1)  # before step 1, its first slope is carried back
        return pace[before - 1] + (then - before) * (pace[before] - pace[before - 1])


def _recent_best(curve: Sequence[float], step: int, window: int) -> float:
    """A curve that ended sooner stays where it ended."""
    end = min(step, len(curve))
    return min(curve[max(end - window, 0) : end])
