"""What workers and outside programs exchange with a server."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from psoengine.spec.plain import MOST_CURVE_POINTS, MOST_METRICS, Direction, Params

CONCLUSION = -1
"""The trial number under which the winner's final fit is leased."""
MOST_LOG_BYTES = 16_384
MOST_ERROR_CHARACTERS = 2_000
MOST_BATCH = 1_000


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, and no database takes half of a surrogate pair."""
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")


Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]+$")]
Queue = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$")]
Key = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{8,64}$")]
Attempt = Annotated[int, Field(ge=1, le=1_000)]
ErrorText = Annotated[str, AfterValidator(lambda text: storable(text[:MOST_ERROR_CHARACTERS]))]
LogText = Annotated[str, AfterValidator(lambda text: storable(text[-MOST_LOG_BYTES:]))]
Finite = Annotated[float, Field(allow_inf_nan=False)]


class Message(BaseModel):
    # A NaN must reach the server as it is, to fail its trial under its own name.
    model_config = ConfigDict(extra="forbid", defer_build=True, ser_json_inf_nan="constants")


class WorkerInfo(Message):
    """Who a worker is, and what it may run."""

    id: Key
    name: Name
    slots: int = Field(ge=1, le=1_000)
    queues: list[Queue] = Field(max_length=100)
    modules: list[Name] = Field([], max_length=1_000)
    commands: list[Annotated[str, AfterValidator(storable)]] = Field([], max_length=1_000)


class Claim(Message):
    lease: Key = Field(description="Chosen by the worker, so that a claim sent twice yields the same trials")
    worker: WorkerInfo
    warm: Key | None = Field(None, description="The study that the slot has loaded, which wins ties")


class Score(Message):
    value: float | None = None
    metrics: dict[Name, float | None] | None = Field(None, max_length=MOST_METRICS)
    error: ErrorText | None = None
    pruned: bool = False
    curve: list[Finite] | None = Field(None, max_length=MOST_CURVE_POINTS)
    seconds: Annotated[Finite, Field(ge=0, le=1e9)] | None = None
    log: LogText | None = None


class Result(Score):
    number: int = Field(ge=CONCLUSION, lt=2**31)
    full_seconds: Annotated[Finite, Field(ge=0)] | None = Field(None, description="Had it not been pruned")
    crashed: bool = Field(False, description="The process died, so the trial may be tried again")
    assessment: dict[str, Any] | None = None
    model: Key | None = None


class Unfit(Message):
    """A worker cannot load the study's objective."""

    worker: Key
    error: ErrorText


class Report(Message):
    """Ends a lease. Trials of the lease that have no result are handed back at no cost."""

    study: Key
    lease: Key
    attempt: Attempt
    results: list[Result] = Field([], max_length=MOST_BATCH)
    unfit: Unfit | None = None
    next: Claim | None = None


class Leader(Message):
    number: int
    params: Params
    value: float
    curve: list[float]


class Assignment(Message):
    """The part of a study that a worker needs."""

    id: str
    objective: dict[str, Any]
    space: dict[str, Any]
    details: dict[str, Any]
    direction: Direction | None
    seed: int
    dataset: str | None
    trial_timeout: float | None
    runs_user_code: bool


class Lease(Message):
    id: str
    study: Assignment
    attempt: int
    trials: list[tuple[int, Params]]
    leaders: list[Leader]
    checkpoints: dict[int, str]


class Offer(Message):
    lease: Lease | None = None
    rest: float = Field(0, description="Seconds to leave waiting work to other workers")


class Heartbeat(Message):
    worker: WorkerInfo
    leases: list[Key] = Field([], max_length=1_000)
    leaving: bool = False


class HeartbeatReply(Message):
    revoked: list[str]
    interval: float


class Renewal(Message):
    attempt: Attempt


class Ask(Message):
    count: int = Field(1, ge=1, le=MOST_BATCH)
    lease_seconds: Finite = Field(86_400, gt=0, le=366 * 86_400)


class Tell(Score):
    attempt: Attempt
