"""The trials that have been proposed and have no result yet."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from psoengine.errors import InputError
from psoengine.space import Space
from psoengine.space.arrays import Floats, Ints
from psoengine.swarm.strategy import Moves


class Batch(NamedTuple):
    """Trials as arrays, one a row."""

    numbers: Ints
    moves: Moves
    codes: Floats


class Flight:
    """Rows in one table, found by trial number, so that the cost of a result does not depend on the rest."""

    def __init__(self, space: Space, note_width: int) -> None:
        self._space = space
        self._table = np.empty((0, 2 * space.dimensions + 1 + note_width))
        self._rows: dict[int, int] = {}
        self._free: list[int] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, batch: Batch) -> None:
        count, size = len(batch.numbers), len(self._table)
        if count > len(self._free):
            self._table = np.vstack([self._table, np.empty((size + count, self._table.shape[1]))])
            self._free.extend(range(size, len(self._table)))
        rows = self._free[len(self._free) - count :]
        del self._free[len(self._free) - count :]
        positions, particles, notes = batch.moves
        self._table[rows] = np.concatenate([positions, batch.codes, particles[:, None], notes], axis=1)
        self._rows.update(zip(batch.numbers.tolist(), rows, strict=True))

    def peek(self, numbers: Sequence[int]) -> Batch:
        try:
            table = self._table[[self._rows[number] for number in numbers]]
        except (KeyError, TypeError) as error:
            raise InputError(f"trial {error} is not in flight: it was never asked, or already told") from None
        if len(set(numbers)) < len(numbers):
            raise InputError("a trial is told twice")
        width = self._space.dimensions
        moves = Moves(table[:, :width], table[:, 2 * width].astype(np.intp), table[:, 2 * width + 1 :])
        return Batch(np.array(numbers, dtype=np.intp), moves, table[:, width : 2 * width])

    def remove(self, numbers: Sequence[int]) -> None:
        self._free.extend(map(self._rows.pop, numbers))

    def state(self) -> dict[str, Any]:
        numbers, moves, codes = self.peek(list(self._rows))
        # Codes follow from positions, but for the last digits of start points and repaired ones.
        given = np.flatnonzero((np.abs(codes - self._space.codes(moves.positions)) > 0).any(axis=1))
        return {"numbers": numbers, "moves": moves, "given": given, "codes": codes[given]}

    def load(self, state: dict[str, Any]) -> None:
        moves = Moves(*state["moves"])
        codes = self._space.codes(moves.positions)
        codes[state["given"]] = state["codes"]
        self.add(Batch(state["numbers"], moves, codes))
