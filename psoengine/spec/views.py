"""The documents that a server shows. Times are UTC."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from psoengine.spec.plain import Direction, Params

StudyState = Literal["running", "paused", "completed", "failed", "cancelled"]
TrialState = Literal["running", "completed", "pruned", "failed", "cancelled"]
Role = Literal["admin", "read", "worker"]
ENDED = ("completed", "failed", "cancelled")
ItemT = TypeVar("ItemT")
CursorT = TypeVar("CursorT")


class View(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Page(View, Generic[ItemT, CursorT]):
    items: list[ItemT]
    next: CursorT | None = Field(None, description="The following page's `after`; null at the end")


class Counts(View):
    running: int = 0
    completed: int = 0
    pruned: int = 0
    failed: int = 0
    cancelled: int = 0

    @property
    def spent(self) -> int:
        return self.completed + self.pruned + self.failed


class Point(View):
    trial: int | None = Field(None, description="The trial's number")
    trial_id: str | None = None
    params: Params | None = None
    value: float | None = None
    metrics: dict[str, float] | None = None


class Best(Point):
    study: str
    state: StudyState
    stop_reason: str | None
    message: str | None
    error: str | None
    revision: int = Field(description="Grows when this document changes; pass it as `since`")
    front: list[Point] | None = None
    estimator: str | None = None
    estimator_params: dict[str, Any] | None = None
    features: list[str] | None = Field(None, description="The columns that feature selection kept")
    assessment: dict[str, Any] | None = None
    notes: list[str] = []


class StudySummary(View):
    id: str
    name: str
    kind: str
    state: StudyState
    stop_reason: str | None
    message: str | None = Field(description="Why the search ended, as a sentence")
    error: str | None
    waiting: str | None = Field(description="What a running study waits for, if anything")
    counts: Counts
    budget: int
    best: Point | None
    direction: Direction | None
    strategy: str
    queue: str
    elapsed: float = Field(description="Seconds with trials in flight")
    seconds_left: float | None
    has_model: bool
    created_at: datetime
    finished_at: datetime | None


class Study(StudySummary):
    definition: dict[str, Any] = Field(description="With the defaults of its objective filled in")
    submitted: dict[str, Any] = Field(description="As it was submitted; submit it again to repeat the study")
    details: dict[str, Any]
    notes: list[str]
    assessment: dict[str, Any] | None


class Trial(View):
    id: str
    number: int
    state: TrialState
    params: Params
    value: float | None
    metrics: dict[str, float | None] | None = Field(description="Null stands for NaN or an infinity")
    feasible: bool | None
    curve: list[float] | None
    attempts: int
    error: str | None
    particle: int | None
    worker: str | None
    started_at: datetime | None
    finished_at: datetime | None
    seconds: float | None


class LoggedTrial(Trial):
    log: str | None


class AskedTrial(View):
    id: str
    number: int
    attempt: int
    params: Params


class Asked(View):
    trials: list[AskedTrial]
    done: bool


class Dataset(View):
    id: str
    name: str
    rows: int
    columns: list[dict[str, Any]]
    reading: dict[str, Any] = Field(description="The encoding, separator and the like that were used")
    created_at: datetime


class Activity(View):
    study: str
    study_name: str
    trials: int
    first_trial: int = Field(description="-1 while it fits the final model")
    since: datetime


class Worker(View):
    id: str
    name: str
    slots: int
    queues: list[str]
    modules: list[str]
    commands: list[str]
    alive: bool
    last_seen: datetime
    running: list[Activity]


class Token(View):
    name: str
    role: Role
    created_at: datetime | None = None


class NewToken(Token):
    token: str = Field(description="Shown only here")


class Problem(View):
    """An RFC 9457 problem document."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[dict[str, str | None]] = Field([], description="Each has `field`, `rule` and `value`")


class Preview(View):
    submitted: dict[str, Any]
    definition: dict[str, Any]
    strategy: str
    details: dict[str, Any]
    notes: list[str]
