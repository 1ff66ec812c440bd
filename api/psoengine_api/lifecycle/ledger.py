"""A study's bookkeeping beside its swarm. It holds what is in flight, so it does not grow with the study."""

from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic import TypeAdapter

from psoengine.spec.views import Counts, StudyState
from psoengine.spec.work import CONCLUSION, Leader, Result


@dataclass
class Batch:
    """Trials that travel together: `held` under a lease, `lost` when it ran out, or `free` to take."""

    numbers: list[int]
    status: Literal["held", "lost", "free"] = "free"
    attempt: int = 1
    lease: str | None = None
    leaders: list[Leader] | None = None
    """In a reproducible study, the leaders as they stood when the trial was proposed."""

    @property
    def concludes(self) -> bool:
        return self.numbers == [CONCLUSION]


@dataclass
class Arrival:
    """A result, and the attempt that brought it."""

    result: Result
    attempt: int
    lease: str | None


@dataclass
class Ledger:
    format: Literal[1] = 1
    state: StudyState = "running"
    stop_reason: str | None = None
    """Set once the search is over, though a model may still have to be fitted."""
    message: str | None = None
    error: str | None = None
    counts: Counts = field(default_factory=Counts)
    batches: list[Batch] = field(default_factory=list)
    early: dict[int, Arrival] = field(default_factory=dict)
    """In a reproducible study, results that wait for those before them."""
    checkpoints: dict[int, str] = field(default_factory=dict)
    leaders: list[Leader] = field(default_factory=list)
    best: dict[str, Any] | None = None
    unfit: dict[str, str] = field(default_factory=dict)
    """Workers that cannot load the objective, and why."""
    unfit_at: float = 0.0
    first_error: str | None = None
    awaits_results: bool = False
    """The swarm proposes nothing more until a result arrives."""
    trial_seconds: float | None = None
    last_gain_value: float | None = None
    last_gain_at: int = 0
    elapsed: float = 0.0
    ticked_at: float = 0.0
    finished_at: float | None = None
    model: str | None = None
    model_trial: int | None = None
    model_lease: str | None = None

    @property
    def proposed(self) -> int:
        return self.counts.spent + self.counts.running + self.counts.cancelled


LEDGER_FORMAT = TypeAdapter(Ledger)
