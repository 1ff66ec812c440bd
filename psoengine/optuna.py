"""The guided swarm as an Optuna sampler: `optuna.create_study(sampler=SwarmSampler())`."""

import math
import statistics
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

try:
    from optuna import Study
    from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution
    from optuna.samplers import BaseSampler, RandomSampler
    from optuna.study import StudyDirection
    from optuna.trial import FrozenTrial, TrialState
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("the sampler needs Optuna: install psoengine[optuna]", name="optuna") from error

from psoengine.errors import InputError
from psoengine.space import Space
from psoengine.spec.plain import Direction, Params
from psoengine.spec.space import parse_space
from psoengine.swarm import Swarm, Trial

__all__ = ["SwarmSampler"]

_SETTLED_AFTER = 3
_MOST_BRANCHES = 10


@dataclass
class _Proposal:
    trial: Trial | None
    answers: Params = field(default_factory=dict)


@dataclass(frozen=True)
class _Shape:
    """What the trials so far show of a study. Optuna's names may hold anything, so the swarm has its own."""

    names: dict[str, str]
    space: dict[str, dict[str, Any]]
    constraints: list[str]


class SwarmSampler(BaseSampler):
    """Proposes each trial with the guided swarm.

    Optuna reveals a space only by running it, so a parameter is drawn at random the first time that it
    appears. The sampler learns from every finished trial in the study, whichever process ran it.

    Args:
        seed: Makes a study with one trial at a time repeatable. Give each process its own, or none.
        budget: About how many trials the study will have. It may run more.
    """

    def __init__(self, seed: int | None = None, budget: int = 100) -> None:
        if not isinstance(budget, int) or budget < 1:
            raise InputError(f"must be a whole number of at least 1, not {budget!r}", "budget")
        self._seed, self._budget = seed, budget
        self._random = RandomSampler(seed)
        self._lock = threading.Lock()
        self._forget(None)

    def __reduce__(self) -> tuple[Any, ...]:
        """The study's trials hold all that is needed to go on."""
        return SwarmSampler, (self._seed, self._budget)

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        """None: a trial's parameters are proposed together, but handed out as the trial asks for them."""
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        with self._lock:
            if study.study_name != self._study or trial.number in self._finished:
                self._forget(study.study_name)
            if trial.number not in self._proposals:
                self._catch_up(study, trial.number)
                self._proposals[trial.number] = _Proposal(self._ask())
            proposal = self._proposals[trial.number]
            name = self._shape.names.get(param_name)
            if proposal.trial is None or name not in proposal.trial.params:
                return self._random.sample_independent(study, trial, param_name, param_distribution)
            proposal.answers[param_name] = _fitted(proposal.trial.params[name], param_distribution)
            return proposal.answers[param_name]

    def _forget(self, study_name: str | None) -> None:
        self._study = study_name
        self._shape = _Shape({}, {}, [])
        self._swarm: Swarm | None = None
        self._finished: dict[int, FrozenTrial] = {}
        self._proposals: dict[int, _Proposal] = {}

    def _ask(self) -> Trial | None:
        """None before the space is known, and once it is used up: Optuna has no way to skip a trial."""
        if self._swarm is None:
            return None
        if self._swarm.stop_reason == "trials":
            self._swarm.budget *= 2
        return self._swarm.ask()

    def _catch_up(self, study: Study, number: int) -> None:
        trials = [trial for trial in study.get_trials(deepcopy=False) if trial.number != number]
        fresh = [
            trial for trial in trials if trial.state.is_finished() and trial.number not in self._finished
        ]
        self._finished |= {trial.number: trial for trial in fresh}
        if fresh or not self._finished:
            shape = _shape_of(list(self._finished.values()) or trials)
            if shape != self._shape:
                self._rebuild(shape, study.directions, number)
                fresh = list(self._finished.values())
        for trial in fresh:
            self._absorb(trial, study.directions)

    def _rebuild(self, shape: _Shape, directions: Sequence[StudyDirection], number: int) -> None:
        goals: dict[str, Direction] = {
            _goal(index): "maximize" if direction == StudyDirection.MAXIMIZE else "minimize"
            for index, direction in enumerate(directions)
        }
        self._swarm = None
        if shape.space:
            self._swarm = Swarm(
                Space(shape.space, allow_idle=True),  # narrowed bounds may have closed a branch
                budget=self._budget,
                seed=None
                if self._seed is None
                else int(np.random.default_rng([self._seed, number]).integers(2**32)),
                direction=goals["value"],
                directions=goals if len(goals) > 1 else None,
                constraints=[f"c{index} <= 0" for index in range(len(shape.constraints))],
                settings={"strategy": "guided"},
            )
        self._shape, self._proposals = shape, {}

    def _absorb(self, trial: FrozenTrial, directions: Sequence[StudyDirection]) -> None:
        proposal = self._proposals.pop(trial.number, _Proposal(None))
        if self._swarm is None:
            return
        pruned = trial.state == TrialState.PRUNED
        values = self._estimate(trial, directions) if pruned else trial.values or []
        result = {_goal(index): value for index, value in enumerate(values)}
        limits = trial.constraints if self._shape.constraints else {}
        result |= {f"c{index}": limits.get(key, 0.0) for index, key in enumerate(self._shape.constraints)}
        names = [name for name in self._shape.names if name in trial.params]
        chosen = {name: trial.params[name] for name in names if not trial.distributions[name].single()}
        if proposal.trial is not None:
            if proposal.answers.items() >= chosen.items():
                self._swarm.tell(proposal.trial, result, pruned=pruned)
                return
            self._swarm.withdraw(proposal.trial)
        # Any value will do for a parameter that the trial never asked for.
        params = {name: _any_value(definition) for name, definition in self._shape.space.items()}
        params |= {self._shape.names[name]: _coded(trial, name) for name in chosen}
        with suppress(InputError):  # it lies outside bounds that have since been narrowed
            self._swarm.learn(params, result)

    def _estimate(self, trial: FrozenTrial, directions: Sequence[StudyDirection]) -> list[float]:
        """A pruned trial counts as its last report, and as no better than the median completed trial."""
        if len(directions) > 1:
            return []
        values = [each.values[0] for each in self._finished.values() if each.state == TrialState.COMPLETE]
        bounds = [statistics.median(values)] if values else []
        if trial.last_step is not None:
            bounds.insert(0, trial.intermediate_values[trial.last_step])
        worse = min if directions[0] == StudyDirection.MAXIMIZE else max
        return [worse(bounds)] if bounds else []


def _goal(index: int) -> str:
    return f"value{index or ''}"


def _shape_of(trials: Sequence[FrozenTrial]) -> _Shape:
    seen: dict[str, list[BaseDistribution]] = {}
    for trial in trials:
        for name, distribution in trial.distributions.items():
            if not distribution.single():
                seen.setdefault(name, []).append(distribution)
    completed = [trial for trial in trials if trial.state == TrialState.COMPLETE]
    names: dict[str, str] = {}
    space: dict[str, dict[str, Any]] = {}
    for name, distributions in seen.items():
        definition = _definition(distributions)
        try:
            parse_space({"p": definition})
        except InputError:
            continue  # past the swarm's limits, as a 64-bit seed is, so it stays random
        parents = {parent: alias for parent, alias in names.items() if _branches(space[alias])}
        if when := _condition(name, parents, trials):
            definition["when"] = when
        names[name] = f"p{len(names)}"
        space[names[name]] = definition
    return _Shape(names, space, sorted({key for trial in completed for key in trial.constraints}))


def _definition(distributions: list[Any]) -> dict[str, Any]:
    """Bounds that vary from trial to trial give their hull; bounds that were changed, the new ones."""
    latest = distributions[-1]
    if isinstance(latest, CategoricalDistribution):
        return {"type": "categorical", "choices": list(range(len(latest.choices)))}
    kind = "int" if isinstance(latest, IntDistribution) else "float"
    if distributions[-_SETTLED_AFTER:].count(latest) == min(_SETTLED_AFTER, len(distributions)):
        return {"type": kind, "low": latest.low, "high": latest.high, "log": latest.log, "step": latest.step}
    low, high = min(each.low for each in distributions), max(each.high for each in distributions)
    return {"type": kind, "low": low, "high": high, "log": latest.log}


def _branches(definition: dict[str, Any]) -> bool:
    """Whether a script is likely to branch on it, as on a kind of model or a number of layers."""
    if definition["type"] == "int":
        return bool(definition["high"] - definition["low"] < _MOST_BRANCHES)
    return bool(definition["type"] == "categorical")


def _condition(name: str, parents: dict[str, str], trials: Sequence[FrozenTrial]) -> str | None:
    """A rule for when the script asks for `name`, if one earlier parameter has always decided it."""
    # A trial that ended early may have been about to ask.
    without = [trial for trial in trials if name not in trial.params and trial.state == TrialState.COMPLETE]
    if not without:
        return None
    having = [trial for trial in trials if name in trial.params]
    for parent, alias in parents.items():
        off, on = (
            {_coded(trial, parent) if parent in trial.params else math.inf for trial in group}
            for group in (without, having)
        )
        if math.inf not in on and not on & off:
            return f"{alias} not in {sorted(off - {math.inf})}"
    return None


def _coded(trial: FrozenTrial, name: str) -> Any:
    """A choice is its position, since choices need not be JSON."""
    distribution, value = trial.distributions[name], trial.params[name]
    return (
        int(distribution.to_internal_repr(value))
        if isinstance(distribution, CategoricalDistribution)
        else value
    )


def _any_value(definition: dict[str, Any]) -> Any:
    return definition.get("low", 0)


def _fitted(value: Any, distribution: Any) -> Any:
    """The nearest value that this trial's own distribution allows."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[min(int(value), len(distribution.choices) - 1)]
    if distribution.step is not None:
        value = distribution.low + round((value - distribution.low) / distribution.step) * distribution.step
    return distribution.to_external_repr(min(max(value, distribution.low), distribution.high))
