"""Refuses conditions that would leave a parameter out by mistake."""

import itertools
import math
import re
from difflib import get_close_matches
from typing import TYPE_CHECKING

import numpy as np

from psoengine.errors import Fault, InputError
from psoengine.space.arrays import Floats
from psoengine.space.parameters import Choice, Continuous, Grid

if TYPE_CHECKING:
    from psoengine.space.space import Space

_MOST_POINTS = 100_000
_MOST_CELLS = 4_000_000  # for all conditions together


def refuse_idle_conditions(space: "Space", probes: Floats) -> None:
    """A condition that no probe meets may only be rare, so it is refused only on proof."""
    unmet: dict[frozenset[str], list[str]] = {}
    for name, condition in space.conditions.items():
        _refuse_misspelt_choice(space, name)
        if not space.active(probes, [name]).any():
            unmet.setdefault(condition.names, []).append(name)
    for names, dependants in unmet.items():
        cases = _every_case(space, names, dependants, _MOST_CELLS // (space.dimensions * len(unmet)))
        for name in dependants:
            if cases is not None and not space.holds(space.conditions[name], cases).any():
                raise _refusal(space, name, "is never true, so the parameter would never be used")


def _refusal(space: "Space", name: str, rule: str) -> InputError:
    condition = space.conditions[name]
    return InputError(faults=(Fault(condition.field, rule, f"{condition.text!r:.100}"),))


def _refuse_misspelt_choice(space: "Space", name: str) -> None:
    """A text that is like no choice may be one that was taken off the list."""
    condition = space.conditions[name]
    named = [space.parameters[each] for each in condition.names]
    choices = {
        text for each in named if isinstance(each, Choice) for text in each.choices if type(text) is str
    }
    for text in sorted(condition.texts - choices):
        rivals = [choice for choice in sorted(choices - condition.texts) if not _are_variants(text, choice)]
        unnamed = {choice.lower()[:100]: choice for choice in rivals}
        if close := get_close_matches(text.lower()[:100], unnamed, n=1, cutoff=0.75):
            raise _refusal(space, name, f"{text!r:.80} is no choice; did you mean {unnamed[close[0]]!r:.80}?")


def _are_variants(one: str, other: str) -> bool:
    """Such as resnet18 and resnet50, adam and adamw, or relu and gelu."""
    short, long = sorted((re.sub(r"\d+", "", text) for text in (one, other)), key=len)
    return short in long or (short[1:] == long[1:] and short.lower() != long.lower())


def _every_case(space: "Space", names: frozenset[str], dependants: list[str], most: int) -> Floats | None:
    """Codes that between them give every outcome of conditions on `names`; None if that takes too many."""
    deciding = set(names)
    for name in reversed(space.conditions):
        if name in deciding:
            deciding |= space.conditions[name].names
    conditions = [space.conditions[name] for name in {*dependants, *deciding} if name in space.conditions]
    most, options = min(most, _MOST_POINTS), {}
    for name in deciding:
        parameter = space.parameters[name]
        thresholds = [condition.thresholds(name) for condition in conditions]
        if isinstance(parameter, Continuous | Grid) and parameter.width == 1 and None not in thresholds:
            numbers = [parameter.low, parameter.high, *itertools.chain(*filter(None, thresholds))]
            options[name] = np.unique(parameter.around(np.clip(numbers, parameter.low, parameter.high)))[
                :, None
            ]
        elif parameter.count <= most:
            options[name] = parameter.every_code()
        if name not in options or math.prod(map(len, options.values())) > most:
            return None
    picks = np.arange(math.prod(map(len, options.values())))
    codes = np.full((len(picks), space.dimensions), np.nan)
    for name, own in options.items():
        picks, rows = np.divmod(picks, len(own))
        codes[:, space.parameters[name].span] = own[rows]
    return space.blank_inactive(codes, deciding)
