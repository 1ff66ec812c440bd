"""What a swarm and its caller pass to each other."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from psoengine.spec.plain import Params


class Trial(NamedTuple):
    """A point to evaluate."""

    number: int
    params: Params
    particle: int
    """The particle that moved there; -1 for a start point that no particle took."""


class Result(NamedTuple):
    """How a trial ended. A value that is None, NaN or infinite is a failure."""

    number: int
    value: float | Mapping[str, Any] | None
    metrics: Mapping[str, Any] | None = None
    seconds: float | None = None
    pruned: bool = False
    """The value is an estimate: it teaches the guide, and never wins."""


class Verdict(NamedTuple):
    """What the swarm made of a result."""

    error: str | None
    """Why the trial counts as failed, if it does."""
    feasible: bool
    improved: bool
    """It became the best, or entered the front."""


class Best(NamedTuple):
    """A completed, feasible trial. With several objectives `value` is None, and they are in `metrics`."""

    number: int
    params: Params
    value: float | None
    metrics: dict[str, Any]
