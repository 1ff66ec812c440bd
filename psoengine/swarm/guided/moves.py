"""The moves that a particle imagines, and the search among them for the best."""

from collections.abc import Callable

import numpy as np

from psoengine.space.arrays import Floats
from psoengine.swarm.mutation import Mutator
from psoengine.swarm.strategy import Problem

_INERTIA, _ATTRACTION = 0.6, 1.5
_FLIGHTS, _AROUND_GBEST, _AROUND_PBEST = 64, 96, 32
_BRANCHES = 32  # of those around gbest
_STEPS = (0.015, 0.5)
_REFINEMENTS = (0.08, 0.025)
_PARENTS, _CHILDREN, _CROSSED = 6, 64, 16
_INFEASIBLE = -1e15  # below any merit that the guide gives


class Imagination:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._mutate = Mutator(problem.space, problem.rng)
        self._switches = np.zeros(problem.space.dimensions, dtype=bool)
        for condition in problem.space.conditions.values():
            for name in condition.names:
                self._switches[problem.space.parameters[name].span] = True

    def options(self, here: Floats, velocity: Floats, pbest: Floats, gbest: Floats) -> Floats:
        """Velocity updates with fresh random factors, and mutations of gbest and pbest."""
        rng, space = self._problem.rng, self._problem.space
        own, social = rng.random((2, _FLIGHTS, len(here)))
        flights = here + _INERTIA * velocity + _ATTRACTION * (own * (pbest - here) + social * (gbest - here))
        if space.unordered.any():
            # A choice has no geometry: copy it from gbest or pbest, keep it, or draw it again.
            copied = np.where(
                own < 0.45, gbest, np.where(own < 0.75, pbest, np.where(own < 0.9, here, social))
            )
            flights = np.where(space.unordered, copied, flights)
        origins = np.repeat([gbest, pbest], [_AROUND_GBEST, _AROUND_PBEST], axis=0)
        if space.conditions:  # other branches, each with the best values known for it
            origins[:_BRANCHES] = np.where(self._switches, rng.random((_BRANCHES, len(here))), gbest)
        sizes, shares = rng.random((2, len(origins), 1))
        steps = _STEPS[0] * (_STEPS[1] / _STEPS[0]) ** sizes
        changes = 1 + 3 * shares**2
        return np.concatenate([flights.clip(0, 1), self._mutate(origins, steps, changes)])

    def best(self, options: Floats, gbest: Floats, merit: Callable[[Floats], Floats]) -> Floats:
        """The position of most merit that may be tried, after breeding from the best options."""
        rng, region = self._problem.rng, self._problem.region
        options, merits = self._assess(options, merit)
        for step in _REFINEMENTS:
            parents = options[np.argsort(-merits)[:_PARENTS]]
            # Steps shrink as the winner nears gbest, so that the last digits can be found.
            reach = min(1.0, 0.1 + 5 * float(np.abs(parents[0] - gbest).max()))
            one, other = parents[rng.integers(len(parents), size=(2, _CHILDREN))]
            children = self._mutate(one, step * reach)
            # Two changes to gbest that each look good may look better together: side by side, or added up.
            first, last = slice(_CROSSED), slice(-_CROSSED, None)
            children[first] = np.where(one[first] == gbest, other[first], children[first])
            stride = (other[last] - gbest) * rng.uniform(-0.3, 0.7, (_CROSSED, 1))
            children[last] = (one[last] + stride * ~self._problem.space.unordered).clip(0, 1)
            children, child_merits = self._assess(children, merit)
            options, merits = np.concatenate([options, children]), np.concatenate([merits, child_merits])
        order = np.argsort(-merits)
        for rows in (order[:1], order[1:]):
            allowed = np.flatnonzero(region.allows(self._problem.space.codes(options[rows])))
            if len(allowed):
                return options[rows[allowed[0]], :]
        return options[order[0], :]

    def _assess(self, options: Floats, merit: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        region = self._problem.region
        if not region.known:
            return options, merit(options)
        options = region.project(options)
        violation = region.violation(self._problem.space.codes(options))
        return options, np.where(violation > 0, _INFEASIBLE * (1 + violation), merit(options))
