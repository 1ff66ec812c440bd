"""Stops a trial once its folds so far show that it will not beat the best. Higher scores are better."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Watch = Callable[[int, int], None]
"""Called with a fit's steps done and steps planned, while it can predict. May raise `Hopeless`."""

_PACEMAKERS = 5
_DEVIATIONS = 1.0
_LEAST_NOISE = 0.2
_LONE_NOISE = 0.5
_LOOKS = 12


@dataclass(frozen=True)
class Finish:
    scores: list[float]
    """Of the folds that were fitted in full."""
    value: float
    """The mean score, estimated if the trial was pruned."""
    pruned: bool
    share: float
    """How much of a whole evaluation's work was done."""


class Race:
    """Judges partial fold scores against the `curves` of completed trials, best first.

    A score is a trial's level, plus the fold's difficulty, plus noise. The leaders give the last two.
    """

    def __init__(self, curves: Sequence[Sequence[float]], folds: int) -> None:
        scores = np.array([curve for curve in curves if len(curve) == folds][:_PACEMAKERS], dtype=float)
        self.folds, self.leaders = folds, len(scores)
        if not self.leaders:
            return
        self._best = float(scores[0].mean())
        scores -= scores.mean(axis=1, keepdims=True)
        self.ease = scores.mean(axis=0)
        """How far each fold's scores lie above a trial's mean."""
        spread = math.sqrt(float(np.square(self.ease).sum()) / max(folds - 1, 1))
        freedom = (self.leaders - 1) * (folds - 1)
        noise = math.sqrt(np.square(scores - self.ease).sum() / freedom) if freedom else _LONE_NOISE * spread
        # Leaders that are near copies agree better with each other than a different model would with them.
        self._noise = max(noise, _LEAST_NOISE * spread)

    def estimate(self, scores: Sequence[float]) -> float:
        """The mean that all folds would give."""
        return float(np.mean(scores - self.ease[: len(scores)]))

    def is_lost(self, scores: Sequence[float]) -> bool:
        if not self.leaders:
            return False
        variance = (1 / len(scores) - 1 / self.folds) * (1 + 1 / self.leaders)
        return self._best - self.estimate(scores) > _DEVIATIONS * self._noise * math.sqrt(variance)

    def judge(self, scores: list[float]) -> Finish | None:
        """None while the next fold is worth fitting."""
        share = len(scores) / self.folds
        if share == 1 or not math.isfinite(scores[-1]):
            return Finish(scores, float(np.mean(scores)), False, share)
        return Finish(scores, self.estimate(scores), True, share) if self.is_lost(scores) else None


class Hopeless(Exception):
    """Ends a fit early. `score` is what its fold would likely have got, after `share` of the work."""

    def __init__(self, score: float, share: float) -> None:
        self.score, self.share = score, share


def run_race(score_fold: Callable[[int], float], race: Race) -> Finish:
    """Score fold after fold until the race is over."""
    scores: list[float] = []
    while True:
        try:
            scores.append(score_fold(len(scores)))
        except Hopeless as stop:
            share = (len(scores) + stop.share) / race.folds
            return Finish(scores, race.estimate([*scores, stop.score]), True, share)
        if finish := race.judge(scores):
            return finish


class Lookout:
    """Watches the first fold's fit, and raises `Hopeless` when even its present pace, kept up, would lose.

    Gains from more epochs or trees shrink, so a straight line is an optimistic forecast.
    """

    def __init__(self, race: Race, score_now: Callable[[], float]) -> None:
        self._race, self._score_now = race, score_now
        self._seen: list[tuple[int, float]] = []

    def __call__(self, done: int, planned: int) -> None:
        if done % max(planned // _LOOKS, 1) or done > 0.8 * planned:
            return
        score = self._score_now()
        self._seen.append((done, score))
        if len(self._seen) < 3 or not math.isfinite(score):
            return
        # Three looks, because one epoch's score may be a stumble.
        (then, before), (between, middle) = self._seen[-3:-1]
        pace = max((score - before) / (done - then), (middle - before) / (between - then) / 2, 0)
        if self._race.is_lost([max(score, middle, before) + pace * (planned - done)]):
            drift = (score - before) / math.log(done / then) * math.log(planned / done)
            raise Hopeless(score + min(drift, pace * (planned - done)), done / planned)
