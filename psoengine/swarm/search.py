"""The engine under `Swarm`: budget, start points, strategy and leaders, on whole arrays."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from psoengine.errors import InputError
from psoengine.space.arrays import Array, Floats, Mask
from psoengine.space.space import fingerprints
from psoengine.spec.plain import Params
from psoengine.swarm.flight import Batch
from psoengine.swarm.leaders import Leaders
from psoengine.swarm.strategy import Moves, Problem, Scores, Strategy

Repair = Callable[[Params], Params]

GUIDED_BUDGET = 1_000
GUIDED_DIMENSIONS = 200
_SMALL_SPACE = 1_000_000
_REPAIR_ATTEMPTS = 100
_REPAIRS_USED_UP = ("exhausted", "The repair function gives no untried point that meets the constraints.")


class Judgement(NamedTuple):
    """What became of a batch's results, row for row."""

    failed: Mask
    feasible: Mask
    improved: Mask


class Search:
    """Proposes and takes batches. It keeps no list of them: the caller hands each back with its results."""

    def __init__(self, problem: Problem, signs: Floats, start: Floats, repair: Repair | None) -> None:
        self.problem = problem
        self.signs = signs
        """For each objective, 1 to minimise and -1 to maximise."""
        self.leaders = Leaders(problem.space.dimensions, len(signs))
        self.next_number = 0
        self.ended: tuple[str, str] | None = None
        """The stop reason and its sentence, once no further point can be found."""
        self._start = start
        self._started = 0
        self._repair = repair
        self._learned = np.empty(0, dtype=np.uint64)
        self._use(_choose_strategy(problem))
        few_trials = problem.budget <= GUIDED_BUDGET and self.strategy_name != "large"
        small_space = problem.space.size <= max(_SMALL_SPACE, 10 * problem.budget)
        problem.region.checks_repeats = (
            problem.costly or few_trials or small_space or self.strategy_name == "guided"
        )

    def _use(self, name: str) -> None:
        self.strategy_name = name
        self.strategy: Strategy = import_module(f"{__package__}.{name}").build(self.problem)

    def propose(self, count: int) -> Batch | None:
        """Up to `count` trials; None if the search has ended or must wait for results."""
        problem = self.problem
        count = min(count, problem.budget - problem.spent)
        if count <= 0 or self.ended or self.strategy.collapsed:
            return None
        moves, codes = self._next_start(count) or self._next_moves(count)
        if not len(codes):
            return None
        numbers = np.arange(self.next_number, self.next_number + len(codes))
        self.next_number += len(codes)
        problem.spent += len(codes)
        return Batch(numbers, moves, codes)

    def _next_start(self, count: int) -> tuple[Moves, Floats] | None:
        while self._started < len(self._start):
            codes = self._start[self._started : self._started + count]
            self._started += len(codes)
            codes = codes[self.problem.region.claim(codes)]
            if len(codes):
                return self.strategy.adopt(self.problem.space.positions(codes)), codes
        return None

    def _next_moves(self, count: int) -> tuple[Moves, Floats]:
        moves = self.strategy.propose(count)
        if not len(moves.positions):
            return moves, moves.positions
        positions, codes, found = self.problem.region.admit(moves.positions)
        admitted = found.any()
        if self._repair is not None:
            positions = positions.copy()
            self.problem.region.release(codes[found])
            for row in np.flatnonzero(found).tolist():
                found[row] = self._repair_row(self._repair, positions, codes, row)
        if not found.all():
            self.strategy.withdraw(moves.take(~found))
            if not found.any():
                self.ended = _REPAIRS_USED_UP if admitted else self.problem.region.explain_failure()
            return moves._replace(positions=positions).take(found), codes[found]
        return Moves(positions, moves.particles, moves.notes), codes

    def _repair_row(self, repair: Repair, positions: Floats, codes: Floats, row: int) -> bool:
        """Replace a point by its repaired form. If that may not be tried, repair a random point instead."""
        space = self.problem.space
        params = space.params(codes[row, None])[0]
        for _ in range(_REPAIR_ATTEMPTS):
            repaired = space.encode(repair(params), "repair")[None]
            if self.problem.region.claim(repaired)[0]:
                positions[row], codes[row] = space.positions(repaired)[0], repaired[0]
                return True
            params = space.sample(1, self.problem.rng)[0]
        return False

    def score(
        self,
        codes: Floats,
        values: Floats,
        metrics: Mapping[str, Array] | None = None,
        pruned: Mask | None = None,
        seconds: Floats | None = None,
    ) -> Scores:
        """`values` has one column an objective, in the user's direction; `metrics` one array a name."""
        count, returned = len(codes), self.problem.returned
        objectives = values.reshape(count, -1) * self.signs
        failed = ~np.isfinite(objectives).all(axis=1)
        columns = {"value": values.reshape(count, -1)[:, 0], **(metrics or {})}
        pruned = np.zeros(count, dtype=bool) if pruned is None else pruned
        unmeasured = np.zeros(count, dtype=bool)
        for name in returned.metrics:
            if name not in columns:
                raise InputError(f"the objective returned no metric {name!r}", "constraints")
            unmeasured |= ~np.isfinite(columns[name]).reshape(count, -1).all(axis=1)
        residuals = returned.residuals(codes, columns)
        if returned:
            failed |= unmeasured & ~pruned
            residuals[failed | unmeasured] = 0
        objectives[failed] = np.inf
        return Scores(objectives, residuals, pruned, np.full(count, np.nan) if seconds is None else seconds)

    def observe(
        self, batch: Batch, scores: Scores, metrics_of: Callable[[int], Mapping[str, Any]] = lambda row: {}
    ) -> Judgement:
        """Take a batch's scores. `metrics_of(row)` is asked only about rows that become leaders."""
        failed = np.isinf(scores.objectives[:, 0])
        feasible = ~failed
        if self.problem.returned:
            feasible &= self.problem.returned.violation(scores.residuals) == 0
        improved = self.leaders.offer(batch, scores.objectives, feasible & ~scores.pruned, metrics_of)
        self.strategy.observe(batch.moves, scores)
        return Judgement(failed, feasible, improved)

    def learn(self, codes: Floats, scores: Scores) -> None:
        """Take results that are no trials of this search."""
        region = self.problem.region
        if region.checks_repeats:
            region.mark(codes)
            self._learned = np.append(self._learned, np.array(fingerprints(codes), dtype=np.uint64))
        # A point outside the known constraints must not draw the swarm to it.
        scores = scores._replace(pruned=scores.pruned | (region.violation(codes) > 0))
        self.strategy.observe(self.strategy.unowned(self.problem.space.positions(codes)), scores)

    def withdraw(self, batch: Batch) -> None:
        """Give back trials that will have no result, with their share of the budget."""
        self.problem.spent -= len(batch.numbers)
        self.problem.region.release(batch.codes)
        self.strategy.withdraw(batch.moves)
        self.ended = None

    def state(self) -> dict[str, Any]:
        problem, strategy = self.problem, self.strategy
        return {
            "counts": [problem.budget, problem.spent, self.next_number, self._started],
            "rng": problem.rng.bit_generator.state,
            "ended": self.ended,
            "learned": self._learned,
            "region": problem.region.state(),
            "leaders": self.leaders.state(),
            "strategy": [self.strategy_name, strategy.restarts, strategy.collapsed, strategy.state()],
        }

    def load(self, state: dict[str, Any]) -> None:
        problem = self.problem
        # The saved strategy and its own budget come first: `auto` may choose otherwise for a raised budget.
        budget = problem.budget
        problem.budget, problem.spent, self.next_number, self._started = state["counts"]
        name, restarts, collapsed, saved = state["strategy"]
        self._use(name)
        self.strategy.restarts, self.strategy.collapsed = restarts, collapsed
        self.strategy.load(saved)
        problem.budget = max(budget, problem.budget)
        problem.rng.bit_generator.state = state["rng"]
        problem.region.load(state["region"])
        self._learned = state["learned"]
        problem.region.tried.update(self._learned.tolist())
        self.leaders.load(state["leaders"])
        self.ended = (state["ended"][0], state["ended"][1]) if state["ended"] else None


def _choose_strategy(problem: Problem) -> str:
    if problem.settings.strategy != "auto":
        return problem.settings.strategy
    if problem.settings.classic_changes:
        return "classic"
    small = problem.budget <= GUIDED_BUDGET and problem.space.dimensions <= GUIDED_DIMENSIONS
    return "guided" if problem.costly or small else "large"
