"""A study's parameters together: conditions, and the way from positions to params and back."""

import math
import reprlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import compress
from typing import Any

import numpy as np

from psoengine.errors import Fault, InputError
from psoengine.space.arrays import Array, Floats, Mask
from psoengine.space.expression import Expression
from psoengine.space.idle import refuse_idle_conditions
from psoengine.space.parameters import Choice, Parameter, build_parameter
from psoengine.spec.plain import Params
from psoengine.spec.space import parse_space


class Space:
    """Arrays of positions and of codes have one row a point. An inactive parameter's codes are NaN.

    A condition that can never be true is refused, unless `allow_idle` is set.
    """

    def __init__(self, definition: Mapping[str, Any], *, allow_idle: bool = False) -> None:
        self.parameters: dict[str, Parameter] = {}
        self.dimensions = 0
        for name, spec in parse_space(definition).items():
            self.parameters[name] = build_parameter(name, spec, self.dimensions)
            self.dimensions += spec.size or 1
        members = list(self.parameters.values())
        widths = [parameter.width for parameter in members]
        self.levels: Floats = np.repeat([float(parameter.levels) for parameter in members], widths)
        """For each column, how many values it takes; infinite where it is continuous."""
        self.unordered: Mask = np.repeat([isinstance(parameter, Choice) for parameter in members], widths)
        """The columns of categoricals and binaries."""
        self.size = math.prod(parameter.count for parameter in members)
        """The number of points, or more than that where there are conditions."""
        self._gridded = np.isfinite(self.levels) if np.isfinite(self.levels).any() else None
        self._filler = np.hstack([each.codes(np.full((1, each.width), 0.5)) for each in members])
        self.discrete = frozenset(each.name for each in members if math.isfinite(each.levels))
        """The parameters whose values are listed or stepped."""
        self.conditions = self._parse_conditions()
        """By parameter, each after those that it depends on."""
        if self.conditions:
            probes = self.probes()  # raises if a condition cannot be evaluated
            if not allow_idle:
                refuse_idle_conditions(self, probes)

    def _parse_conditions(self) -> dict[str, Expression]:
        conditions = {}
        for name, parameter in self.parameters.items():
            if parameter.spec.when is not None:
                conditions[name] = Expression(parameter.spec.when, f"space.{name}.when", self.discrete)
                conditions[name].check_names(self.parameters)
        graph = {name: sorted(condition.names) for name, condition in conditions.items()}
        try:
            order = list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            cycle = error.args[1]
            rule = f"conditions depend on each other: {' -> '.join(cycle)}"
            raise InputError(rule, f"space.{cycle[0]}.when") from None
        return {name: conditions[name] for name in order if name in conditions}

    @cached_property
    def _linear(self) -> Floats:
        """The fields of `Linear`, one row each, by column."""
        table = np.zeros((4, self.dimensions))
        for parameter in self.parameters.values():
            table[:, parameter.span] = np.array(parameter.linear or [0] * 4, dtype=float)[:, None]
        return table

    @cached_property
    def _curved(self) -> list[Parameter]:
        return [parameter for parameter in self.parameters.values() if parameter.linear is None]

    def codes(self, positions: Floats) -> Floats:
        """What positions in the unit cube stand for."""
        if len(self.parameters) == len(self._curved) == 1:
            return self._curved[0].codes(positions)
        low, high, step, reach = self._linear
        codes: Floats = positions * reach
        if self._gridded is not None:
            codes = np.where(self._gridded, np.floor(codes) * step, codes)
        codes += low
        np.minimum(codes, high, out=codes)
        for parameter in self._curved:
            codes[:, parameter.span] = parameter.codes(positions[:, parameter.span])
        return self.blank_inactive(codes)

    def blank_inactive(self, codes: Floats, names: Collection[str] | None = None) -> Floats:
        """In place, for all parameters or the named ones."""
        verdicts: dict[str, Mask] = {}  # the parameters of one branch share their condition
        for name, condition in self.conditions.items():
            if names is not None and name not in names:
                continue
            if condition.text not in verdicts:
                verdicts[condition.text] = self.holds(condition, codes)
            codes[~verdicts[condition.text], self.parameters[name].span] = np.nan
        return codes

    def holds(self, condition: Expression, codes: Floats) -> Mask:
        """An absent parameter reads as null, but a condition on absent parameters alone is false."""
        names = sorted(condition.names)
        columns = self.columns(codes, names)
        if not condition.names & self.conditions.keys():
            return condition.evaluate_many(columns, len(codes)).astype(bool)
        absent = np.isnan(codes[:, [self.parameters[name].span.start for name in names]])
        holds = np.zeros(len(codes), dtype=bool)
        for pattern in set(map(tuple, absent[~absent.all(axis=1)].tolist())):
            rows = np.flatnonzero((absent == pattern).all(axis=1))
            nulls = dict.fromkeys(compress(names, pattern))
            present = {name: columns[name][rows] for name in names if name not in nulls}
            try:
                holds[rows] = condition.evaluate_many(present, len(rows), nulls).astype(bool)
            except InputError:
                if not nulls:  # else it asked of null what only a value has, such as its length
                    raise
        return holds

    def active(self, codes: Floats, names: Iterable[str]) -> Mask:
        """The points in which all the named parameters exist."""
        firsts = [self.parameters[name].span.start for name in names if name in self.conditions]
        return np.asarray(~np.isnan(codes[:, firsts]).any(axis=1))

    def _filled(self, codes: Floats) -> Floats:
        return np.where(np.isnan(codes), self._filler, codes) if self.conditions else codes

    def positions(self, codes: Floats) -> Floats:
        """The one position that stands for each point. Inactive parameters take their middle value."""
        codes = self._filled(codes)
        positions = np.empty_like(codes)
        for parameter in self.parameters.values():
            positions[:, parameter.span] = parameter.positions(codes[:, parameter.span])
        return positions

    def columns(self, codes: Floats, names: Collection[str] | None = None) -> dict[str, Array]:
        """Values by name, as arrays. Inactive parameters take their middle value."""
        codes = self._filled(codes)
        chosen = self.parameters.values() if names is None else [self.parameters[name] for name in names]
        return {parameter.name: parameter.array(codes[:, parameter.span]) for parameter in chosen}

    def params(self, codes: Floats) -> list[Params]:
        """Each point as a dict of plain values."""
        filled = self._filled(codes)
        columns = [parameter.values(filled[:, parameter.span]) for parameter in self.parameters.values()]
        names = list(self.parameters)
        points = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
        for name in self.conditions:
            for row in np.flatnonzero(~self.active(codes, [name])).tolist():
                del points[row][name]
        return points

    def encode(self, params: object, field: str = "params") -> Floats:
        """The codes of one point, or an `InputError`. A value for an inactive parameter is ignored."""
        if not isinstance(params, Mapping):
            raise InputError("must map parameter names to values", field)
        faults = [
            Fault(f"{field}.{name}", "not in the space") for name in params if name not in self.parameters
        ]
        codes = self._filler.copy()
        broken = {}
        for name, parameter in self.parameters.items():
            try:
                codes[0, parameter.span] = parameter.code(params[name])
            except KeyError:
                broken[name] = Fault(f"{field}.{name}", "needs a value")
            except ValueError as error:
                broken[name] = Fault(f"{field}.{name}", str(error), reprlib.repr(params[name]))
        self.blank_inactive(codes)
        faults += [fault for name, fault in broken.items() if self.active(codes, [name])[0]]
        if faults:
            raise InputError(faults=tuple(faults[:20]))
        point: Floats = codes[0]
        return point

    def encode_trials(self, history: Sequence[Params]) -> Floats:
        """The codes of many trials' params, column by column. Absent parameters are taken as inactive."""
        codes = np.full((len(history), self.dimensions), np.nan)
        for name, parameter in self.parameters.items():
            rows = [row for row, params in enumerate(history) if name in params]
            try:
                block = parameter.code_many([history[row][name] for row in rows])
            except ValueError as error:
                raise InputError(str(error), f"params.{name}") from None
            codes[rows, parameter.span] = block
        return codes

    def validate(self, params: object, field: str = "params") -> Params:
        """One point with the types and the order that a trial's params have, or an `InputError`."""
        return self.params(self.encode(params, field)[None])[0]

    def scatter(self, uniform: Floats) -> Floats:
        """Turn uniform draws, or a Latin hypercube, into positions whose values are spread evenly."""
        positions = uniform.copy()
        for parameter in self.parameters.values():
            positions[:, parameter.span] = parameter.scatter(uniform[:, parameter.span])
        return positions

    def random_positions(self, count: int, rng: np.random.Generator) -> Floats:
        return self.scatter(rng.random((count, self.dimensions)))

    def latin_positions(self, count: int, rng: np.random.Generator) -> Floats:
        """A Latin hypercube: along each axis, one point in each of `count` equal slices."""
        slices = rng.permuted(np.tile(np.arange(count), (self.dimensions, 1)), axis=1).T
        return self.scatter((slices + rng.random((count, self.dimensions))) / count)

    def probes(self) -> Floats:
        """Codes from all over the space, on which to try an expression before a study depends on it."""
        count = int(np.clip(self.levels[self.unordered].max(initial=0), 16, 256))
        positions = self.latin_positions(count, np.random.default_rng(0))
        # Evenly spaced, and so in every choice at least once.
        positions[:, self.unordered] = (np.floor(positions[:, self.unordered] * count) + 0.5) / count
        return self.codes(np.vstack([positions, np.zeros(self.dimensions), np.ones(self.dimensions)]))

    def sample(self, count: int, seed: int | np.random.Generator | None = None) -> list[Params]:
        """Random points."""
        return self.params(self.codes(self.random_positions(count, np.random.default_rng(seed))))

    def every_code(self, most: int) -> Floats | None:
        """Every point once, or None if there are more than `most`."""
        codes = self._filler.copy()
        for name in [*(name for name in self.parameters if name not in self.conditions), *self.conditions]:
            parameter = self.parameters[name]
            present = self.active(self.blank_inactive(codes.copy()), [name])
            if not present.any():
                continue
            if present.sum() * parameter.count + (~present).sum() > most:
                return None
            options = parameter.every_code()
            grown = np.repeat(codes[present], len(options), axis=0)
            grown[:, parameter.span] = np.tile(options, (int(present.sum()), 1))
            codes = np.vstack([codes[~present], grown])
        return self.blank_inactive(codes)


def fingerprints(codes: Floats) -> list[int]:
    """A 64-bit hash of each point, for the repeat check."""
    bits = np.where(np.isnan(codes), np.inf, codes + 0.0).view(np.uint64)  # adding 0 turns -0.0 into 0.0
    bits += np.arange(1, codes.shape[1] + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):  # SplitMix64's finaliser
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    hashes: list[int] = bits.sum(axis=1).tolist()
    return hashes
