"""The parameter types. Each converts between three forms, many points at a time.

A *position* is where a particle is, in the unit cube. A *code* is the value as a float: the number itself,
a choice's index, an ordering's items. A *value* is what the objective gets.
"""

import copy
import itertools
import math
import reprlib
from abc import ABC, abstractmethod
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from psoengine.space.arrays import Array, Floats
from psoengine.spec.space import (
    BinarySpec,
    CategoricalSpec,
    FloatSpec,
    IntSpec,
    ParameterSpec,
    PermutationSpec,
    choice_key,
    plain,
)


class Linear(NamedTuple):
    """A code is `low + step * (position * reach)`, at most `high`. On a grid the bracket is rounded down."""

    low: float
    high: float
    step: float
    reach: float


class Parameter(ABC):
    """Owns the columns `span` of a position. Arrays have one row a point and `width` columns."""

    levels: float = math.inf
    """How many values one column can take."""
    linear: Linear | None = None
    """Set where `codes` is that simple, so that a space can convert all such parameters in one step."""

    def __init__(self, name: str, spec: ParameterSpec, offset: int) -> None:
        self.name = name
        self.spec = spec
        self.width = spec.size or 1
        self.span = slice(offset, offset + self.width)

    @abstractmethod
    def codes(self, positions: Floats) -> Floats: ...

    @abstractmethod
    def positions(self, codes: Floats) -> Floats:
        """The one position that stands for each code: the middle of its cell, on a grid."""

    @abstractmethod
    def _item_code(self, item: Any) -> float:
        """The code of one element of a value, or a ValueError that gives the rule."""

    def code(self, value: Any) -> list[float]:
        """The codes of one value, or a ValueError that gives the rule."""
        value = plain(value)
        if self.spec.size is None:
            return [self._item_code(value)]
        if not isinstance(value, list) or len(value) != self.width:
            raise ValueError(f"must be a list of {self.width} values")
        return [self._item_code(item) for item in value]

    def code_many(self, values: list[Any]) -> Floats:
        """The codes of values that this parameter gave, so they need no check."""
        return np.array(values, dtype=float).reshape(len(values), self.width)

    def array(self, codes: Floats) -> Array:
        """Values as one array, with no second axis unless the parameter is a vector."""
        return self._typed(codes[:, 0] if self.spec.size is None else codes)

    def values(self, codes: Floats) -> list[Any]:
        values: list[Any] = self.array(codes).tolist()
        return values

    def _typed(self, codes: Floats) -> Array:
        return codes

    def scatter(self, uniform: Floats) -> Floats:
        """Turn uniform draws into positions whose values are uniform."""
        return uniform

    @property
    def count(self) -> float:
        """How many values the parameter can take."""
        return float(self.levels**self.width) if self.width * math.log(self.levels) < 700 else math.inf

    def every_code(self) -> Floats:
        """All `count` codes. Only for a parameter that has few."""
        items = self._every_item()
        return np.array(list(itertools.product(items, repeat=self.width)), dtype=float)

    def _every_item(self) -> list[float]:
        return list(range(int(self.levels)))


def _number(item: Any, low: float, high: float) -> float:
    if isinstance(item, bool) or not isinstance(item, int | float) or not low <= item <= high:
        raise ValueError(f"must be a number from {low} to {high}")
    return float(item)


class Continuous(Parameter):
    """A float with no step."""

    def __init__(self, name: str, spec: FloatSpec, offset: int) -> None:
        super().__init__(name, spec, offset)
        self.low, self.high, self.log = spec.low, spec.high, spec.log
        self._first, last = (math.log(spec.low), math.log(spec.high)) if spec.log else (spec.low, spec.high)
        self._extent = last - self._first
        if spec.low == spec.high:
            self.levels = 1
        if not spec.log:
            self.linear = Linear(spec.low, spec.high, 1, self._extent)

    def codes(self, positions: Floats) -> Floats:
        codes = positions * self._extent + self._first
        if self.log:
            codes = np.where(positions <= 0, self.low, np.where(positions >= 1, self.high, np.exp(codes)))
        return codes.clip(self.low, self.high, out=codes)

    def positions(self, codes: Floats) -> Floats:
        if self._extent == 0:
            return np.full(codes.shape, 0.5)
        return (((np.log(codes) if self.log else codes) - self._first) / self._extent).clip(0, 1)

    def _item_code(self, item: Any) -> float:
        return _number(item, self.low, self.high)

    def around(self, numbers: Floats) -> Floats:
        """The codes at and next to each number."""
        codes = np.concatenate([np.nextafter(numbers, -np.inf), numbers, np.nextafter(numbers, np.inf)])
        return codes.clip(self.low, self.high, out=codes)

    def _every_item(self) -> list[float]:
        return [self.low]


class Grid(Parameter):
    """An int, or a float with a step. Each value owns a cell of the axis, and the end cells are whole."""

    def __init__(self, name: str, spec: FloatSpec | IntSpec, offset: int) -> None:
        super().__init__(name, spec, offset)
        self.low, self.step, self.log = spec.low, spec.step or 1, spec.log
        # Exact arithmetic on the numbers as written, because in floats 0.3 / 0.1 is just under 3.
        low, high, step = (Fraction(repr(number)) for number in (spec.low, spec.high, self.step))
        self.levels = int((high - low) / step) + 1
        self.high = type(spec.low)(low + (self.levels - 1) * step)
        self._decimals = max(-int(Decimal(repr(each)).as_tuple().exponent) for each in (self.low, self.step))
        if self.log:
            self._first = math.log(max(self.low - self.step / 2, self.low / 2))
            # The logarithms of large neighbours may be equal.
            self._extent = max(math.log(self.high + self.step / 2) - self._first, math.ulp(self._first))
        elif self._decimals <= 0:
            self.linear = Linear(self.low, self.high, self.step, self.levels)

    def _at(self, index: Floats) -> Floats:
        codes = self.low + index * self.step
        if 0 < self._decimals <= 22:  # beyond 22, powers of ten are not exact
            codes = codes.round(self._decimals)
        # Rounding must not give an end a second spelling.
        codes = np.where(index >= self.levels - 1, self.high, np.where(index <= 0, self.low, codes))
        return codes.clip(self.low, self.high, out=codes)

    def codes(self, positions: Floats) -> Floats:
        if self.log:
            return self._at(np.rint((np.exp(self._first + positions * self._extent) - self.low) / self.step))
        return self._at(np.floor(positions * self.levels))

    def positions(self, codes: Floats) -> Floats:
        if self.log:
            return ((np.log(codes) - self._first) / self._extent).clip(0, 1)
        return ((codes - self.low) / self.step + 0.5) / self.levels

    def around(self, numbers: Floats) -> Floats:
        """The codes at and next to each number."""
        return self._at((np.rint((numbers - self.low) / self.step)[:, None] + [-1, 0, 1]).ravel())

    def _item_code(self, item: Any) -> float:
        slack = 1e-9 * self.step
        if type(item) in (int, float) and self.low - slack <= item <= self.high + slack:
            nearest = float(self._at(np.rint([(item - self.low) / self.step]))[0])
            if abs(nearest - item) <= slack:
                return nearest
        raise ValueError(f"must be a number from {self.low} to {self.high} in steps of {self.step}")

    def _typed(self, codes: Floats) -> Array:
        return codes.astype(np.int64) if isinstance(self.spec, IntSpec) else codes

    def _every_item(self) -> list[float]:
        items: list[float] = self._at(np.arange(self.levels, dtype=float)).tolist()
        return items


class Choice(Parameter):
    """A categorical or a binary: values with no order."""

    def __init__(self, name: str, spec: CategoricalSpec | BinarySpec, offset: int) -> None:
        super().__init__(name, spec, offset)
        self.choices: list[Any] = [False, True] if isinstance(spec, BinarySpec) else list(spec.choices)
        self.levels = len(self.choices)
        self.linear = Linear(0, self.levels - 1, 1, self.levels)
        self._index = {choice_key(choice): index for index, choice in enumerate(self.choices)}
        kinds = {type(choice) for choice in self.choices}
        self._mutable = bool(kinds & {list, dict})
        native = kinds in ({bool}, {float}) or (kinds == {int} and max(map(abs, self.choices)) < 2**62)
        self._table = np.array(self.choices) if native else np.fromiter(self.choices, dtype=object)

    def codes(self, positions: Floats) -> Floats:
        return np.floor(positions * self.levels).clip(0, self.levels - 1)

    def positions(self, codes: Floats) -> Floats:
        return (codes + 0.5) / self.levels

    def _item_code(self, item: Any) -> float:
        try:
            return self._index[choice_key(item)]
        except (KeyError, TypeError, ValueError):
            # Many JSON writers turn 1.0 into 1.
            for index, choice in enumerate(self.choices):
                if {type(item), type(choice)} == {int, float} and item == choice:
                    return index
            raise ValueError(f"must be one of {reprlib.repr(self.choices)}") from None

    def code_many(self, values: list[Any]) -> Floats:
        items = values if self.spec.size is None else list(itertools.chain.from_iterable(values))
        texts = list(map(repr, items))
        codes = {text: self._item_code(item) for text, item in dict(zip(texts, items, strict=True)).items()}
        return np.array([codes[text] for text in texts], float).reshape(-1, self.width)

    def _typed(self, codes: Floats) -> Array:
        return self._table[codes.astype(np.intp)]

    def values(self, codes: Floats) -> list[Any]:
        values = super().values(codes)
        # An objective that changes its list must not change the space.
        return [copy.deepcopy(value) for value in values] if self._mutable else values


class Permutation(Parameter):
    """Column i of the position says how late item i comes. The code lists the items in order."""

    def __init__(self, name: str, spec: PermutationSpec, offset: int) -> None:
        super().__init__(name, spec, offset)
        self.levels = self.width

    def codes(self, positions: Floats) -> Floats:
        return positions.argsort(axis=1, kind="stable").astype(float)

    def positions(self, codes: Floats) -> Floats:
        return (codes.argsort(axis=1) + 0.5) / self.width

    def _item_code(self, item: Any) -> float:
        return _number(item, 0, self.width - 1)

    def code(self, value: Any) -> list[float]:
        codes = super().code(value)
        if sorted(codes) != list(range(self.width)):
            raise ValueError(f"must hold each of 0 to {self.width - 1} once")
        return codes

    def _typed(self, codes: Floats) -> Array:
        return codes.astype(np.int64)

    @property
    def count(self) -> float:
        return float(math.factorial(self.width)) if self.width < 170 else math.inf

    def every_code(self) -> Floats:
        return np.array(list(itertools.permutations(range(self.width))), dtype=float)


class Simplex(Parameter):
    """The position divided by its sum, so a weight of exactly 0 lies on a wall of the cube."""

    def __init__(self, name: str, spec: ParameterSpec, offset: int) -> None:
        super().__init__(name, spec, offset)
        if self.width == 1:
            self.levels = 1

    def codes(self, positions: Floats) -> Floats:
        shares = np.where(positions.any(axis=1, keepdims=True), positions, 1.0)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def positions(self, codes: Floats) -> Floats:
        scaled: Floats = codes / codes.max(axis=1, keepdims=True)
        return scaled

    def scatter(self, uniform: Floats) -> Floats:
        # Exponential draws, once normalised, are uniform on the simplex.
        return self.positions(1e-300 - np.log1p(-uniform.clip(0, 1 - 1e-16)))

    def _item_code(self, item: Any) -> float:
        return _number(item, 0, 1)

    def code(self, value: Any) -> list[float]:
        codes = super().code(value)
        if abs(math.fsum(codes) - 1) > 1e-6:
            raise ValueError("must sum to 1")
        return codes

    def _every_item(self) -> list[float]:
        return [1.0]


def build_parameter(name: str, spec: ParameterSpec, offset: int) -> Parameter:
    if isinstance(spec, FloatSpec) and spec.step is None:
        return Continuous(name, spec, offset)
    if isinstance(spec, FloatSpec | IntSpec):
        return Grid(name, spec, offset)
    if isinstance(spec, CategoricalSpec | BinarySpec):
        return Choice(name, spec, offset)
    if isinstance(spec, PermutationSpec):
        return Permutation(name, spec, offset)
    return Simplex(name, spec, offset)
