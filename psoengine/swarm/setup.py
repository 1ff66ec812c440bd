"""Checks a swarm's arguments against each other, and builds its search."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import Field

from psoengine.errors import InputError
from psoengine.space import Space
from psoengine.space.arrays import Floats
from psoengine.space.constraints import Constraints, parse_constraints
from psoengine.space.space import fingerprints
from psoengine.spec.base import Spec
from psoengine.spec.plain import Direction
from psoengine.spec.swarm import MOST_OBJECTIVES, MOST_START_POINTS, MOST_TRIALS, SwarmSpec
from psoengine.swarm.region import Region
from psoengine.swarm.search import Repair, Search
from psoengine.swarm.strategy import Problem


class Arguments(Spec):
    """The arguments of `Swarm` that can be judged one by one."""

    budget: int = Field(100, ge=1, le=MOST_TRIALS)
    seed: int | None = Field(0, ge=0)
    direction: Direction = "minimize"
    directions: dict[str, Direction] | None = Field(None, min_length=1, max_length=MOST_OBJECTIVES)
    constraints: list[str] = Field([])
    start: list[Any] = Field([], max_length=MOST_START_POINTS)
    swarm: SwarmSpec = Field(default_factory=SwarmSpec)
    costly: bool = False
    weigh_cost: bool = False


def build_search(
    space: Space, arguments: Arguments, metrics: Collection[str] | None, repair: Repair | None
) -> Search:
    if repair is not None and not callable(repair):
        raise InputError("must be a function from params to params", "repair")
    directions: Mapping[str, Direction] = arguments.directions or {"value": arguments.direction}
    for name in directions:
        if metrics is not None and name != "value" and name not in metrics:
            raise InputError("not a metric that the objective returns", f"directions.{name}")
    settings = arguments.swarm
    known, returned = parse_constraints(arguments.constraints, space, metrics, settings.equality_tolerance)
    rng = np.random.default_rng(arguments.seed)
    region = Region(space, known, rng)
    problem = Problem(
        space, region, returned, len(directions), settings, rng, arguments.weigh_cost, arguments.budget
    )
    problem.costly, problem.start_count = arguments.costly, len(arguments.start)
    signs = np.array([1.0 if direction == "minimize" else -1.0 for direction in directions.values()])
    return Search(problem, signs, _encode_start(arguments.start, space, known), repair)


def _encode_start(start: Sequence[Any], space: Space, known: Constraints) -> Floats:
    rows = [space.encode(params, f"start.{index}") for index, params in enumerate(start)]
    codes = np.array(rows).reshape(len(rows), space.dimensions)
    if rows and len(broken := np.argwhere(known.excess(known.residuals(codes)) > 0)):
        index, rule = broken[0]
        raise InputError(f"breaks the constraint {known.texts[rule]!r}", f"start.{index}")
    first = np.unique(np.array(fingerprints(codes), dtype=np.uint64), return_index=True)[1]
    return codes[np.sort(first)]
