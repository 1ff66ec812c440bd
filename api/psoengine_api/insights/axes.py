"""A space as columns that a chart can show."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from psoengine.errors import InputError
from psoengine.spec.plain import Params
from psoengine.spec.space import choice_key
from psoengine_api.insights.documents import Axis

_LABEL_CHARACTERS = 40
_NUMBER_CHARACTERS = 20


class Axes:
    """One axis for each scalar parameter, then one for each element of a vector."""

    def __init__(self, space: Mapping[str, Mapping[str, Any]]) -> None:
        self._space = space
        self._places: dict[str, tuple[str, int | None]] = {
            name: (name, None) for name, spec in space.items() if not spec.get("size")
        }
        for name, spec in space.items():
            for index in range(spec.get("size") or 0):
                self._places.setdefault(f"{name}[{index}]", (name, index))
        self.names = list(self._places)

    @property
    def row_characters(self) -> int:
        """About the most that one trial's params take as JSON."""

        def widest(spec: Mapping[str, Any]) -> int:
            return max(
                (len(choice_key(each)) for each in spec.get("choices", ())), default=_NUMBER_CHARACTERS
            )

        return sum(len(name) + (spec.get("size") or 1) * widest(spec) for name, spec in self._space.items())

    def check(self, names: Sequence[str]) -> None:
        for name in names:
            if name not in self._places:
                raise InputError(f"{name!r:.80} is not a scalar parameter or an element such as x[0]", "axis")

    def read(self, name: str, history: Sequence[Params]) -> Axis:
        parameter, index = self._places[name]
        spec = self._space[parameter]
        given = {
            row: params[parameter] if index is None else params[parameter][index]
            for row, params in enumerate(history)
            if parameter in params
        }
        rows = range(len(history))
        if spec["type"] in ("binary", "categorical"):
            keys = {row: choice_key(choice) for row, choice in given.items()}
            seen = set(keys.values())
            choices = [each for each in spec.get("choices", (False, True)) if choice_key(each) in seen]
            places = {choice_key(choice): place for place, choice in enumerate(choices)}
            values = [places[keys[row]] if row in keys else None for row in rows]
            return Axis(name=name, labels=_labels(choices), values=values)
        highest = spec["size"] - 1 if spec["type"] == "permutation" else 1
        bounds = {"low": spec.get("low", 0), "high": spec.get("high", highest), "log": spec.get("log", False)}
        return Axis(name=name, values=[given.get(row) for row in rows], **bounds)


def _labels(choices: Sequence[Any]) -> list[str]:
    """Text goes without its quotes, unless it could then pass for a choice of another type."""
    spelt = [json.dumps(choice, ensure_ascii=False) for choice in choices]
    taken = {"", *spelt}
    labels = [
        choice if isinstance(choice, str) and choice not in taken else text
        for choice, text in zip(choices, spelt, strict=True)
    ]
    return [
        each if len(each) <= _LABEL_CHARACTERS else f"{each[: _LABEL_CHARACTERS - 1]}…" for each in labels
    ]
