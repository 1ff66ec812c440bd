"""The second argument of a `python` objective."""

import json
import math

from psoengine.errors import InputError
from psoengine.objectives.base import Context, Outcome
from psoengine.objectives.stopping import Race
from psoengine.scalars import as_number
from psoengine.spec.plain import MOST_CURVE_POINTS

_CHECKPOINT_VERSION = 1


class TrialStopped(BaseException):
    """Ends a trial early. It is no `Exception`, so that a training loop's own handlers let it pass."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class Progress:
    """Lets a running trial report its scores and save its work.

    Attributes:
        number: The trial's number in its study.
        attempt: 1, or more when an earlier attempt was lost with its worker.
        seed: The study's seed.
        step: How many scores have been reported, counting those before the checkpoint.
        checkpoint: What `save_checkpoint` last saved for this trial, or None.
        curve: The scores reported.
    """

    def __init__(self, context: Context, seed: int, race: Race | None) -> None:
        self.number, self.attempt, self.seed = context.number, context.attempt, seed
        self.step = 0
        self.checkpoint: bytes | None = None
        self.curve: list[float] = []
        self._save, self._race = context.save_checkpoint, race
        if context.checkpoint is not None:
            self._resume(context.checkpoint)

    def report(self, score: float) -> None:
        """Give the score after one more step, such as an epoch, on the scale of the function's result.

        Does not return if the trial trails the leaders, or if the score is not finite.
        """
        score = as_number(score, "a reported score")
        if not math.isfinite(score):
            raise TrialStopped(Outcome(error=f"the score after step {self.step + 1} is {score}"))
        self.step += 1
        if self.step <= MOST_CURVE_POINTS:
            self._record(score)
            if self._race and (estimate := self._race.estimate_if_lost()) is not None:
                raise TrialStopped(Outcome(estimate, pruned=True))

    def save_checkpoint(self, content: bytes) -> None:
        """Keep `content` on the server, for a retry of this trial on any worker."""
        if not isinstance(content, bytes | bytearray | memoryview):
            raise InputError(f"a checkpoint is bytes, not {type(content).__name__}; try pickle.dumps")
        header = {"version": _CHECKPOINT_VERSION, "step": self.step, "curve": self.curve}
        self._save(json.dumps(header).encode() + b"\n" + content)
        self.checkpoint = bytes(content)

    def _record(self, score: float) -> None:
        self.curve.append(score)
        if self._race:
            self._race.add(score)

    def _resume(self, saved: bytes) -> None:
        line, _, content = saved.partition(b"\n")
        header = json.loads(line)
        if header["version"] == _CHECKPOINT_VERSION:
            self.step, self.checkpoint = header["step"], content
            for score in header["curve"]:
                self._record(score)
