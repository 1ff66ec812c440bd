"""What the service asks of an objective kind.

A kind's module has `build(setup) -> Objective`, which runs in a worker's evaluator subprocess. A kind that
must look at a table before its study starts also has `plan(study, table) -> Plan`, and one whose winner is
an estimator has `describe(objective, details, params) -> dict`, the extra fields of `/best`. Those two run
on the server, so they import none of the user's code. `preload()`, if there is one, imports what `build`
will need, while the study is still being planned.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from psoengine.spec.plain import Direction, Params


@dataclass(frozen=True)
class Plan:
    """What a kind settles, once, when a study is submitted."""

    changes: dict[str, Any] = field(default_factory=dict)
    """Top-level fields of the study definition to fill in: `space`, `direction`, `start`, `constraints`."""
    details: dict[str, Any] = field(default_factory=dict)
    """Decisions about the table, as JSON. Workers get them, and the study shows them."""
    notes: list[str] = field(default_factory=list)
    """The decisions that users should know of, as sentences."""


@dataclass(frozen=True)
class Permissions:
    """What a worker's operator allows studies to run."""

    modules: Sequence[str] = ()
    commands: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Setup:
    """All that a worker knows of a study."""

    objective: Any
    """The kind's own definition, validated."""
    space: dict[str, Any]
    """Parameter definitions by name, as JSON."""
    details: dict[str, Any]
    direction: Direction | None
    """None with several objectives."""
    seed: int
    table: Path | None
    """The dataset's file. Its name says nothing of its format. None for none, or a built-in set."""
    permissions: Permissions


@dataclass(frozen=True)
class Leader:
    """One of the best completed, feasible trials so far."""

    number: int
    params: Params
    value: float
    curve: list[float]


@dataclass(frozen=True)
class Context:
    """What one evaluation may use beside its params."""

    number: int = 0
    attempt: int = 1
    leaders: Sequence[Leader] = ()
    """Up to 8, best first: what a trial races against."""
    checkpoint: bytes | None = None
    """What an earlier attempt at this trial saved."""
    save_checkpoint: Callable[[bytes], None] = lambda content: None
    """Returns once the server holds the content."""


@dataclass(slots=True)
class Outcome:
    """The result of one evaluation. With `error` set, or a value that is not finite, the trial failed."""

    value: float | None = None
    """For a pruned trial, the estimate that should teach the guide."""
    metrics: dict[str, float] | None = None
    curve: list[float] | None = None
    """Scores by fold or by step, finite and in the objective's own direction."""
    pruned: bool = False
    error: str | None = None
    seconds: float | None = None
    """What the whole evaluation would cost, where that differs from the time that it took."""


class Objective(ABC):
    """Evaluates a study's trials. An exception fails the trial; one from `build` fails every trial."""

    vectorised: ClassVar[bool] = False
    """Whether a batch should go to `evaluate_many` whole."""

    @abstractmethod
    def evaluate(self, params: Params, context: Context) -> Outcome: ...

    def evaluate_many(self, batch: Sequence[Params]) -> list[Outcome]:
        return [self.evaluate(params, Context()) for params in batch]


class FittedObjective(Objective):
    """An objective whose study ends with a model."""

    @abstractmethod
    def conclude(self, leaders: Sequence[Leader], model_file: Path) -> dict[str, Any]:
        """Fit the first leader, save it as `model_file`, and return its assessment as strict JSON."""
