"""The study definition."""

import math
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from psoengine.errors import InputError
from psoengine.spec.base import Spec
from psoengine.spec.objective import ObjectiveSpec
from psoengine.spec.plain import Direction, Params
from psoengine.spec.space import SpaceSpec
from psoengine.spec.swarm import MOST_CONSTRAINTS, MOST_OBJECTIVES, MOST_START_POINTS, MOST_TRIALS, SwarmSpec
from psoengine.spec.work import Name, Queue

DEFAULT_TRIALS = 100
TRIALS_WITHIN_TIME_LIMIT = 10_000
MOST_IN_FLIGHT = 10_000
REPRODUCIBLE_PARALLELISM = 4
_DEEPEST = 32
_MOST_VALUES = 500_000


def _refuse_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


_Number = BeforeValidator(_refuse_flag)
Count = Annotated[int, Field(ge=1, le=MOST_TRIALS), _Number]
Seconds = Annotated[float, Field(gt=0, le=366 * 86_400), _Number]
Parallelism = Annotated[int, Field(ge=1, le=MOST_IN_FLIGHT), _Number]


class StopSpec(Spec):
    """The first rule reached ends the search."""

    trials: Count | None = None
    seconds: Seconds | None = None
    target: Annotated[float, _Number] | None = None
    patience: Count | None = None
    tolerance: Annotated[float, Field(ge=0), _Number] = 0.0

    @property
    def budget(self) -> int:
        return self.trials or (TRIALS_WITHIN_TIME_LIMIT if self.seconds else DEFAULT_TRIALS)


class WarmStartSpec(Spec):
    """Past results that teach the guide and spend no budget."""

    study: Name | None = None
    dataset: Name | None = None
    value: Name = Field("value", description="The dataset's column of results")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.study is None) == (self.dataset is None):
            raise InputError("give either `study` or `dataset`")
        return self


class StudySpec(Spec):
    name: Name | None = None
    objective: ObjectiveSpec
    space: SpaceSpec | None = None
    constraints: list[str] = Field([], max_length=MOST_CONSTRAINTS)
    direction: Direction | None = None
    directions: dict[Name, Direction] | None = Field(None, min_length=2, max_length=MOST_OBJECTIVES)
    start: list[Params] = Field([], max_length=MOST_START_POINTS)
    warm_start: WarmStartSpec | None = None
    stop: StopSpec = StopSpec()
    seed: Annotated[int, Field(ge=0, lt=2**32), _Number] = 0
    swarm: SwarmSpec = SwarmSpec()
    parallelism: Parallelism | None = None
    queue: Queue = "default"
    trial_timeout: Seconds | None = None
    reproducible: bool = False

    @model_validator(mode="before")
    @classmethod
    def _is_plain_json(cls, document: Any) -> Any:
        if isinstance(document, dict):
            _check_plain(document)
        return document

    @model_validator(mode="after")
    def _fields_agree(self) -> Self:
        if self.directions and self.direction:
            raise InputError("give `direction` for one objective or `directions` for several", "directions")
        if self.directions and self.stop.target is not None:
            raise InputError("a target needs a single objective", "stop.target")
        if self.objective.kind == "external" and self.trial_timeout:
            raise InputError("an external study times its trials by `lease_seconds`", "trial_timeout")
        return self

    @property
    def most_in_flight(self) -> int:
        return self.parallelism or (REPRODUCIBLE_PARALLELISM if self.reproducible else MOST_IN_FLIGHT)

    @property
    def dataset(self) -> str | None:
        """The uploaded table that the objective reads, if any."""
        dataset: str | None = getattr(self.objective, "dataset", None)
        return None if dataset is None or dataset.startswith("builtin:") else dataset

    def document(self) -> dict[str, Any]:
        """The definition as its author would write it."""
        return self.model_dump(mode="json", exclude_unset=True)


class StudyChange(Spec):
    """What may change after submission. A rule under `stop` that is set to null is lifted."""

    name: Name | None = None
    stop: StopSpec | None = None
    parallelism: Parallelism | None = None
    queue: Queue | None = None


def _check_plain(document: dict[str, Any]) -> None:
    """Free-form parts, such as choices, must survive JSON and every database unchanged."""
    pending: list[tuple[tuple[object, ...], object]] = [((), document)]
    for _ in range(_MOST_VALUES):
        if not pending:
            return
        path, value = pending.pop()
        rule = None
        if len(path) > _DEEPEST:
            rule = f"nested more than {_DEEPEST} deep"
        elif isinstance(value, dict):
            pending += [((*path, key), inner) for key, inner in value.items()]
            pending += [(path, key) for key in value]
        elif isinstance(value, list | tuple):
            pending += [((*path, index), inner) for index, inner in enumerate(value)]
        elif isinstance(value, float) and not math.isfinite(value):
            rule = f"must be a finite number (got {value})"
        elif isinstance(value, str) and value.encode(errors="ignore").decode() != value:
            rule = "must be valid Unicode text"
        if rule:
            raise InputError(rule, ".".join(map(str, path)))
    raise InputError(f"a study definition holds at most {_MOST_VALUES:,} values")
