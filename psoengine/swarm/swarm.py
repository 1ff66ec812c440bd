"""The ask/tell front of the engine."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from psoengine.errors import InputError
from psoengine.space import Space
from psoengine.space.arrays import Floats
from psoengine.spec.base import parse
from psoengine.spec.plain import Direction, Params
from psoengine.spec.swarm import SwarmSpec
from psoengine.swarm import storage
from psoengine.swarm.flight import Flight
from psoengine.swarm.records import Best, Result, Trial, Verdict
from psoengine.swarm.results import Reading, read_results
from psoengine.swarm.search import Repair
from psoengine.swarm.setup import Arguments, build_search
from psoengine.swarm.snapshot import describe_particles
from psoengine.swarm.strategy import Scores, diversity

_HISTORY_CHUNK = 2_000


class Swarm:
    """Proposes trials and learns from their results, which may come in any order.

    Every proposal lies in the space and meets the constraints on parameters. The same arguments and the same
    calls give the same trials. A bad argument raises `InputError`, a `ValueError`. Not thread-safe.

    Args:
        space: Parameter definitions by name.
        budget: How many trials to propose. Failed and pruned ones count.
        constraints: Comparisons over parameters, or over metrics that come with the results.
        start: Points to try first.
        directions: For several objectives, the direction of each metric by name.
        settings: The `swarm` section of a study definition.
        metrics: The only metric names that results can have, if that is known.
        costly: Guide the swarm whatever the budget.
        weigh_cost: Prefer moves that should be quick, judged by the `seconds` told so far.
        repair: Turns each proposal into the params to try instead.
    """

    def __init__(
        self,
        space: Mapping[str, Any] | Space,
        budget: int = 100,
        seed: int | None = 0,
        direction: Direction = "minimize",
        constraints: Sequence[str] = (),
        start: Sequence[Params] = (),
        *,
        directions: Mapping[str, Direction] | None = None,
        settings: Mapping[str, Any] | SwarmSpec | None = None,
        metrics: Collection[str] | None = None,
        costly: bool = False,
        weigh_cost: bool = False,
        repair: Repair | None = None,
    ) -> None:
        self.space = space if isinstance(space, Space) else Space(space)
        given = {
            "budget": budget,
            "seed": seed,
            "direction": direction,
            "directions": directions,
            "constraints": constraints,
            "start": start,
            "swarm": {} if settings is None else settings,
            "costly": costly,
            "weigh_cost": weigh_cost,
        }
        arguments = parse(Arguments, given)
        self.search = build_search(self.space, arguments, metrics, repair)
        """The same engine on whole arrays, for callers that evaluate many points at once."""
        self._objectives = list(arguments.directions) if arguments.directions else None
        self._flight = Flight(self.space, self.search.strategy.note_width)

    def ask(self) -> Trial | None:
        """The next trial; None when the search has ended (see `stop_reason`) or must wait for results."""
        trials = self.ask_many(1)
        return trials[0] if trials else None

    def ask_many(self, count: int) -> list[Trial]:
        """Up to `count` trials. Any number may be in flight."""
        trials: list[Trial] = []
        while (batch := self.search.propose(count - len(trials))) is not None:
            self._flight.add(batch)
            params = self.space.params(batch.codes)
            trials.extend(map(Trial, batch.numbers.tolist(), params, batch.moves.particles.tolist()))
        return trials

    def tell(
        self,
        trial: Trial | int,
        value: float | Mapping[str, Any] | None,
        metrics: Mapping[str, Any] | None = None,
        *,
        seconds: float | None = None,
        pruned: bool = False,
    ) -> Verdict:
        """Give a trial's result: a number, or a dict of metrics with the objective under `value`."""
        return self.tell_many([Result(_number(trial), value, metrics, seconds, pruned)])[0]

    def tell_many(self, results: Sequence[Result]) -> list[Verdict]:
        """Give several results. If one names a trial that is not in flight, none is taken."""
        if not results:
            return []
        numbers = [result.number for result in results]
        batch = self._flight.peek(numbers)
        reading, scores = self._score(batch.codes, results)
        _, feasible, improved = self.search.observe(batch, scores, lambda row: reading.metrics[row] or {})
        self._flight.remove(numbers)
        return list(map(Verdict, reading.errors, feasible.tolist(), improved.tolist()))

    def _score(self, codes: Floats, results: Sequence[Result]) -> tuple[Reading, Scores]:
        reading = read_results(results, self._objectives, self.search.problem.returned.metrics)
        pruned = np.array([result.pruned for result in results], dtype=bool)
        seconds = np.array([result.seconds for result in results], dtype=float)
        return reading, self.search.score(codes, reading.values, reading.columns, pruned, seconds)

    def learn(
        self,
        params: Params,
        value: float | Mapping[str, Any] | None,
        metrics: Mapping[str, Any] | None = None,
    ) -> None:
        """Take a result from elsewhere. It spends no budget, is not proposed again and is never `best`."""
        codes = self.space.encode(params)[None]
        self.search.learn(codes, self._score(codes, [Result(-1, value, metrics)])[1])

    def withdraw(self, trial: Trial | int) -> None:
        """Take back a trial that will not run. It teaches nothing, spends no budget and may come again."""
        batch = self._flight.peek([_number(trial)])
        self._flight.remove([_number(trial)])
        self.search.withdraw(batch)

    @property
    def best(self) -> Best | None:
        """The best completed, feasible trial. None while there is none, and with several objectives."""
        return next(iter(self.front), None) if len(self.search.signs) == 1 else None

    @property
    def front(self) -> list[Best]:
        """The Pareto set, best first by the first objective. Past 200 trials, the most crowded leave it."""
        leaders, signs = self.search.leaders, self.search.signs
        params = self.space.params(leaders.codes)
        return [
            Best(
                int(leaders.numbers[row]),
                params[row],
                float(leaders.objectives[row, 0] * signs[0]) if len(signs) == 1 else None,
                json.loads(leaders.metrics[row]),
            )
            for row in leaders.objectives[:, 0].argsort(kind="stable")
        ]

    @property
    def budget(self) -> int:
        return self.search.problem.budget

    @budget.setter
    def budget(self, budget: int) -> None:
        self.search.problem.budget = parse(Arguments, {"budget": budget}).budget

    @property
    def in_flight(self) -> int:
        return len(self._flight)

    @property
    def stop_reason(self) -> str | None:
        """None while it may still propose; else `trials`, `exhausted`, `infeasible` or `collapsed`."""
        return self._stop()[0]

    @property
    def stop_detail(self) -> str | None:
        return self._stop()[1]

    def _stop(self) -> tuple[str | None, str | None]:
        if self.search.problem.spent >= self.budget:
            return "trials", f"The budget of {self.budget:,} trials is spent."
        if self.search.strategy.collapsed:
            return "collapsed", "The swarm has collapsed onto one point."
        return self.search.ended or (None, None)

    @property
    def strategy(self) -> str:
        return self.search.strategy_name

    @property
    def diversity(self) -> float:
        """The particles' spread: about 1 when they lie at random, 0 when they have met."""
        return diversity(self.search.strategy.particles().positions)

    @property
    def restarts(self) -> int:
        return self.search.strategy.restarts

    def snapshot(self) -> dict[str, Any]:
        """The particles and gbest, as strict JSON."""
        best = self.best
        return {
            "strategy": self.strategy,
            "diversity": self.diversity,
            "restarts": self.restarts,
            "gbest": best and {"trial": best.number, "params": best.params, "value": best.value},
            "particles": describe_particles(self.space, self.search.strategy.particles(), self.search.signs),
        }

    def state(self) -> bytes:
        """All that `load` needs. Its size does not grow with the study."""
        shape = [self.space.dimensions, len(self.search.signs), len(self.search.problem.returned)]
        return storage.pack({"shape": shape, "search": self.search.state(), "flight": self._flight.state()})

    def load(self, state: bytes, *, keep_history: bool = False) -> None:
        """Go on from a `state()` of a swarm with the same arguments; then see `needs_history`.

        The budget becomes the larger of this swarm's and the saved one. With `keep_history`, the points that
        this swarm has proposed still count as tried, so that only later ones need to be remembered.
        """
        saved = storage.unpack(state)
        if saved["shape"] != [
            self.space.dimensions,
            len(self.search.signs),
            len(self.search.problem.returned),
        ]:
            raise InputError("was saved by a swarm with another space, objectives or constraints", "state")
        if not keep_history:
            self.search.problem.region.tried.clear()
        self.search.load(saved["search"])
        self._flight = Flight(self.space, self.search.strategy.note_width)
        self._flight.load(saved["flight"])

    @property
    def needs_history(self) -> bool:
        """Whether `load` must be followed by `remember`, for the repeat check."""
        return self.search.problem.region.checks_repeats

    def remember(self, history: Iterable[Params]) -> None:
        """Take the params of every trial asked so far, so that none is proposed again."""
        remaining = iter(history)
        while self.needs_history and (chunk := list(islice(remaining, _HISTORY_CHUNK))):
            self.search.problem.region.mark(self.space.encode_trials(chunk))


def _number(trial: Trial | int) -> int:
    return trial.number if isinstance(trial, Trial) else trial
