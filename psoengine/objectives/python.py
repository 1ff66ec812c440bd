"""The user's own function of the params."""

import inspect
from collections.abc import Callable, Collection
from typing import Any

from psoengine.errors import InputError
from psoengine.objectives.base import Context, Objective, Outcome, Setup
from psoengine.objectives.permissions import load_allowed
from psoengine.objectives.progress import Progress, TrialStopped
from psoengine.objectives.returned import outcome_of
from psoengine.objectives.stopping import Race
from psoengine.spec.plain import Params


class Function(Objective):
    def __init__(self, setup: Setup) -> None:
        self._name: str = setup.objective.function
        self._function = load_allowed(self._name, setup.permissions)
        self._takes_progress = _takes_progress(self._function, self._name, setup.space)
        self._single = setup.direction is not None
        self._races = self._single and setup.objective.early_stopping
        self._sign = -1 if setup.direction == "maximize" else 1
        self._seed = setup.seed

    def evaluate(self, params: Params, context: Context) -> Outcome:
        if not self._takes_progress:
            return self._call(params)
        progress = Progress(context, self._seed, Race(context.leaders, self._sign) if self._races else None)
        outcome = self._call(params, progress)
        outcome.curve = progress.curve or None
        return outcome

    def _call(self, *arguments: object) -> Outcome:
        try:
            return outcome_of(self._function(*arguments), self._name, self._single)
        except TrialStopped as stopped:
            return stopped.outcome
        except SystemExit as request:
            return Outcome(error=f"{self._name} called exit({request.code!r}) and returned no result")


def _takes_progress(function: Callable[..., Any], name: str, space: Collection[str]) -> bool:
    """An optional second argument, as in `train(params, epochs=10)`, is the function's own business."""
    if inspect.iscoroutinefunction(function) or inspect.isgeneratorfunction(function):
        raise InputError(f"{name} must be a plain function that returns its result, not async or a generator")
    signature = inspect.signature(function)
    arguments = [
        argument
        for argument in signature.parameters.values()
        if argument.kind in (argument.POSITIONAL_ONLY, argument.POSITIONAL_OR_KEYWORD)
    ]
    second = arguments[1] if len(arguments) > 1 else None
    takes = second is not None and (second.default is second.empty or second.name in ("trial", "progress"))
    usage = InputError(f"{name}{signature} must take (params) or (params, trial), where params is a dict")
    if takes and all(argument.name in space for argument in arguments):
        raise usage
    try:
        signature.bind(*[None] * (1 + takes))
    except TypeError:
        raise usage from None
    return takes


def build(setup: Setup) -> Function:
    return Function(setup)
