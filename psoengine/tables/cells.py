"""Text cells as Arrow arrays: padding, gaps and patterns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]

_PADDING = " \t\r\n\0\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
# These mean "no value" in any column.
GAPS = frozenset({
    "", "?", "na", "n/a", "n.a.", "nan", "<na>", "null", "(null)", "\\n", "#n/a", "#na", "#div/0!",
    "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv",
})  # fmt: skip
# These do among numbers and dates, but may be a category's name.
VALUE_GAPS = GAPS | {
    "-", "--", "---", "–", "—", ".", "..", "...", "…", "??", "none", "nil", "nat", "-nan", "missing",
    "unknown", "undefined", "n.a", "n/d", "n.d.", "nd", "k.a.", "not available", "not applicable", "no data",
    "(blank)", "(empty)", "tbd",
}  # fmt: skip
_VALUE_GAPS = pa.array(sorted(VALUE_GAPS))


@dataclass(frozen=True)
class Distinct:
    """A column of text as its distinct cells, so that each is examined once."""

    cells: pa.Array
    """Trimmed, so two may be equal. A blank one is null."""
    codes: NDArray[np.int32]
    """Each row's position in `cells`."""

    @classmethod
    def of(cls, chunks: list[pa.DictionaryArray]) -> "Distinct":
        column = pa.chunked_array(chunks).combine_chunks()
        cells = pa.concat_arrays([trimmed(column.dictionary), pa.nulls(1, pa.string())])
        return cls(cells, column.indices.fill_null(len(cells) - 1).to_numpy())

    def rows(self, chosen: Mask) -> int:
        return int(chosen[self.codes].sum())

    def first(self, chosen: Mask) -> tuple[str, int]:
        """The first of the chosen cells, and its row from 1."""
        row = int(chosen[self.codes].argmax())
        return self.cells[self.codes[row]].as_py(), row + 1


def trimmed(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_trim(cells, _PADDING)
    return without(cells, pc.equal(pc.binary_length(cells), pa.scalar(0, pa.int32())))


def without(cells: pa.Array, unwanted: Any) -> pa.Array:
    return pc.if_else(unwanted, pa.scalar(None, pa.string()), cells)


def without_gaps(cells: pa.Array) -> pa.Array:
    """Cells that should be numbers or dates, with every marker of a missing one made null."""
    return without(cells, pc.is_in(pc.ascii_lower(cells), _VALUE_GAPS))


def mask(flags: pa.Array) -> Mask:
    return np.asarray(flags.fill_null(False) if flags.null_count else flags, dtype=bool)


def present(cells: pa.Array) -> Mask:
    return mask(cells.is_valid())


def matches(cells: pa.Array, pattern: str) -> Mask:
    return mask(pc.match_substring_regex(cells, pattern))


def spread(cells: pa.Array, count: int = 64) -> list[str]:
    """A few cells from all over the column."""
    cells = cells.drop_null()
    return list(cells.take(np.arange(0, len(cells), len(cells) // count + 1)).to_pylist())


def joined(cells: pa.Array) -> tuple[bytes, NDArray[np.int32]]:
    """All the cells' bytes end to end, and where each starts and the last ends."""
    _, offsets, content = cells.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)
    return content[bounds[0] : bounds[-1]].to_pybytes() if content else b"", bounds - bounds[0]
