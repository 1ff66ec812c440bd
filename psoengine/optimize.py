"""Minimise a Python function in this process."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from psoengine.errors import InputError
from psoengine.space import Space
from psoengine.space.arrays import Array, Floats
from psoengine.space.parameters import Parameter
from psoengine.spec.base import parse
from psoengine.spec.space import FloatSpec, plain
from psoengine.swarm import Result, Swarm
from psoengine.swarm.flight import Batch
from psoengine.swarm.results import read_results
from psoengine.swarm.strategy import Scores

Bounds = Sequence[Sequence[float]] | Array


@dataclass(frozen=True)
class OptimizeResult:
    """`x` and `fun` are None if no trial was both completed and feasible."""

    x: Any
    """The best params; an array if the space was given as bounds."""
    fun: float | None
    nfev: int
    message: str
    """Why the search ended."""
    metrics: dict[str, Any]
    """What else the function returned at `x`."""

    @property
    def success(self) -> bool:
        return self.fun is not None


def minimize(
    f: Callable[[Any], Any],
    space: Mapping[str, Any] | Bounds,
    budget: int = 100,
    seed: int | None = 0,
    constraints: Sequence[str] = (),
    *,
    vectorized: bool = False,
    start: Sequence[Any] = (),
    settings: Mapping[str, Any] | None = None,
    repair: Callable[[Any], Any] | None = None,
) -> OptimizeResult:
    """Search `space` for the point with the least `f`, in at most `budget` evaluations.

    A value that is NaN or infinite is a failed trial. An exception from `f` ends the search and is raised.
    A bad argument raises `ValueError`, and so does a first result that lacks a needed number.

    Args:
        f: Returns a number, or a dict of metrics with the objective under `value`.
        space: Parameter definitions by name, and then `f` gets a dict of params. Or a (low, high) pair for
            each coordinate, and then `f` gets an array, which constraints call `x`.
        constraints: Comparisons over parameters, or over the metrics that `f` returns.
        vectorized: `f` gets many points at once, as an array with one row a point or a dict of such arrays,
            and returns an array of values or a dict of such arrays.
        start: Points to try first.
        settings: The `swarm` section of a study definition.
        repair: Turns each proposed point into the one to try instead.
    """
    if not callable(f):
        raise InputError("must be a function", "f")
    searched = Space(space) if isinstance(space, Mapping) else _Box(space)
    as_array = isinstance(searched, _Box)
    if as_array:
        start = [{"x": point} for point in start] if np.iterable(start) else start
        repair = partial(_repair_array, repair) if callable(repair) else repair
    swarm = Swarm(searched, budget, seed, "minimize", constraints, start, settings=settings, repair=repair)
    error = None
    if not vectorized:
        error = _run_on_points(f, swarm, as_array)
    elif constraints or start or repair or swarm.needs_history:
        _run_on_arrays(f, swarm, as_array)
    else:
        _run_unchecked(f, swarm, as_array)
    best, count, message = swarm.best, swarm.search.problem.spent, swarm.stop_detail or ""
    if best is None:
        cause = f"No trial was completed and feasible{f'; the last error: {error}' if error else ''}."
        return OptimizeResult(None, None, count, f"{message} {cause}" if count else message, {})
    x = np.array(best.params["x"]) if as_array else best.params
    return OptimizeResult(x, best.value, count, message, best.metrics)


def _run_on_points(f: Callable[[Any], Any], swarm: Swarm, as_array: bool) -> str | None:
    """Gives the last trial's error, if any."""
    search, error, works = swarm.search, None, False
    needed = search.problem.returned.metrics
    while batch := search.propose(search.strategy.appetite):
        points = batch.codes.copy() if as_array else swarm.space.params(batch.codes)
        results = []
        for point in points:
            results.append(Result(0, f(point)))
            works = works or _is_complete(results[-1], needed)
        reading = read_results(results, None, needed)
        scores = search.score(batch.codes, reading.values, reading.columns)
        search.observe(batch, scores, [told or {} for told in reading.metrics].__getitem__)
        error = next(filter(None, reversed(reading.errors)), error)
    return error


def _is_complete(result: Result, needed: Sequence[str]) -> bool:
    """Until `f` has once worked, a result of the wrong form is taken as a mistake in it."""
    reading = read_results([result], None, needed)
    if reading.malformed:
        raise InputError(f"{reading.errors[0]} (to fail a trial, return NaN)", "f")
    return reading.errors[0] is None


def _run_on_arrays(f: Callable[[Any], Any], swarm: Swarm, as_array: bool) -> None:
    search = swarm.search
    while batch := search.propose(search.strategy.appetite):
        codes = batch.codes.copy()  # the function may change its argument
        values, metrics = _read(f(codes if as_array else swarm.space.columns(codes)), len(codes))
        search.observe(batch, search.score(batch.codes, values, metrics), partial(_row, metrics))


def _run_unchecked(f: Callable[[Any], Any], swarm: Swarm, as_array: bool) -> None:
    """The same trials as `_run_on_arrays` where any point may be tried, without its work on each batch."""
    search, space = swarm.search, swarm.space
    problem, strategy, appetite = search.problem, search.strategy, search.strategy.appetite
    residuals, pruned, seconds = np.empty((appetite, 0)), np.zeros(appetite, bool), np.full(appetite, np.nan)
    least, leader = np.inf, None
    while left := problem.budget - problem.spent:
        moves = strategy.propose(min(appetite, left))
        if not (count := len(moves.positions)):
            break
        codes = space.codes(moves.positions)
        values, metrics = _read(f(codes if as_array else space.columns(codes)), count)
        row = int(values.argmin())
        if not values[row] > -np.inf:  # `argmin` finds a NaN first
            values[~np.isfinite(values)] = np.inf
            row = int(values.argmin())
        if values[row] < least:
            least, leader = values[row], (problem.spent + row, moves, row, metrics)
        problem.spent += count
        strategy.observe(moves, Scores(values[:, None], residuals[:count], pruned[:count], seconds[:count]))
    if leader is not None:
        number, moves, row, metrics = leader
        moves = moves.take(slice(row, row + 1))
        batch = Batch(np.array([number]), moves, space.codes(moves.positions))
        search.leaders.offer(batch, np.array([[least]]), np.ones(1, bool), lambda _: _row(metrics, row))


def _read(returned: Any, count: int) -> tuple[Floats, dict[str, Floats]]:
    """The values and the other metrics that a vectorised function gave for `count` points."""
    metrics = {}
    if not isinstance(returned, np.ndarray) and isinstance(returned, Mapping):
        metrics = {name: _column(each, name, count) for name, each in returned.items() if name != "value"}
        returned = returned.get("value")
    values = _column(returned, "value", count)
    if values.size != count:
        raise InputError(f"must return one value a point, not an array of shape {values.shape}", "f")
    return values.ravel(), metrics


def _row(metrics: Mapping[str, Floats], row: int) -> dict[str, Any]:
    return {name: column[row] for name, column in metrics.items()}


def _column(returned: Any, name: str, count: int) -> Floats:
    """A copy, because the function may fill the same array again."""
    column = np.asarray(returned)
    if column.shape[:1] != (count,) or column.dtype.kind not in "biuf":
        got = f"an array of shape {column.shape}" if column.ndim else reprlib.repr(returned)
        raise InputError(f"was given {count} points, so its {name!r} must be {count} numbers, not {got}", "f")
    return column.astype(float)


def _repair_array(repair: Callable[[Any], Any], params: Mapping[str, Any]) -> dict[str, Any]:
    return {"x": repair(np.array(params["x"]))}


class _Coordinates(Parameter):
    """A vector of floats, each with its own bounds."""

    def __init__(self, like: Parameter, bounds: Floats) -> None:
        super().__init__(like.name, like.spec, 0)
        self._low, self._high = bounds.T.copy()
        self._extent = self._high - self._low
        # A number is applied twice as fast as a row, so equal bounds are kept as numbers.
        columns = 0 if (bounds == bounds[0]).all() else slice(None)
        self._scale = self._extent[columns], self._low[columns], self._high[columns]

    def codes(self, positions: Floats) -> Floats:
        extent, low, high = self._scale
        codes: Floats = positions * extent
        codes += low
        np.minimum(codes, high, out=codes)
        return codes

    def positions(self, codes: Floats) -> Floats:
        return np.asarray((codes - self._low) / np.where(self._extent > 0, self._extent, 1))

    def _item_code(self, item: Any) -> float:
        if isinstance(item, bool) or not isinstance(item, int | float):
            raise ValueError("must hold numbers")
        return float(item)

    def code(self, value: Any) -> list[float]:
        codes = super().code(value)
        if not ((self._low <= codes) & (codes <= self._high)).all():
            raise ValueError("must lie within the bounds")
        return codes

    def every_code(self) -> Floats:
        return np.array([self._low])  # asked for only when no coordinate can vary


class _Box(Space):
    """The space that a list of bounds stands for: one vector, `x`."""

    def __init__(self, bounds: Bounds) -> None:
        pairs = plain(bounds)
        if not (
            isinstance(pairs, list) and pairs and all(isinstance(p, list) and len(p) == 2 for p in pairs)
        ):
            raise InputError("must be a dict of parameters, or a list of (low, high) pairs", "space")
        ranges = [
            parse(FloatSpec, {"type": "float", "low": low, "high": high}, f"space.{index}")
            for index, (low, high) in enumerate(pairs)
        ]
        varies = any(each.low < each.high for each in ranges)
        super().__init__({"x": {"type": "float", "low": 0, "high": float(varies), "size": len(pairs)}})
        coordinates = _Coordinates(self.parameters["x"], np.array([(each.low, each.high) for each in ranges]))
        coordinates.levels = self.parameters["x"].levels
        self.parameters["x"] = coordinates
        self._filler = coordinates.codes(np.full((1, len(pairs)), 0.5))

    def codes(self, positions: Floats) -> Floats:
        return self.parameters["x"].codes(positions)
