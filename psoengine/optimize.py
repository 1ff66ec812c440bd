"""Minimise a Python function in this process."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from psoengine.swarm import Swarm


@dataclass(frozen=True)
class OptimizeResult:
    """`x` and `fun` are None if no trial was both completed and feasible."""

    x: Any
    fun: float | None
    nfev: int


def minimize(
    f: Callable[[Any], Any],
    space: Mapping[str, Any],
    budget: int = 100,
    seed: int = 0,
    constraints: Sequence[str] = (),
) -> OptimizeResult:
    """Search `space` for the params that give the least `f(params)`."""
    swarm = Swarm(space, budget, seed, constraints=constraints)
    evaluations = 0
    while (trial := swarm.ask()) is not None:
        swarm.tell(trial, f(trial.params))
        evaluations += 1
    best = swarm.best
    return OptimizeResult(best.params if best else None, best.value if best else None, evaluations)
