"""Numbers as people write them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from psoengine.tables.cells import Mask, joined, mask, matches, present, spread, without

LARGEST_EXACT = 2**53

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪฿]|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|Rs\.?|kr\.?) )"
# Letters straight after digits make a code (3A, 2nd) unless they are a common unit.
_UNIT = r"(?: ?(?:[%$€£¥₹₩₽₺₪฿]|°[CF]?|[mk]?g|[cmk]?m|ms|ml|lbs?|kWh?|[KMGT]B)| [^\d\s().,+-][^\s().,]{0,11})"
_PARTS = (
    rf"^(?P<open>\()?(?P<sign>[+-])? ?(?P<currency>{_CURRENCY})? ?(?P<inner>[-(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][+-]?\d+)?)"
    rf"(?P<minus>-)?(?P<early>\))?(?P<unit>{_UNIT})?(?P<close>\))?$"
)

_INFINITY = r"(?i)^[+-]?(?:inf|infinity|∞)$"
_SIGNS = str.maketrans("−–’\xa0\u202f\u2009０１２３４５６７８９．，－％", "--'   0123456789.,-%")
_OTHER_MARK = {".": ",", ",": "."}


def _digits_pattern(mark: str) -> str:
    point, group = re.escape(mark), re.escape(_OTHER_MARK[mark])
    grouped = "|".join(rf"[1-9]\d{{0,2}}(?:{sign}\d{{3}})+" for sign in (group, "'", " "))
    lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else ""
    return rf"^(?:(?:\d+|{grouped}{lakhs})(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?$"


_ANY_NUMBER = re.compile(_PARTS, re.ASCII)
_ANY_DIGITS = re.compile("|".join(map(_digits_pattern, ".,")))


@dataclass(frozen=True)
class Numbers:
    """One way to read some cells."""

    values: NDArray[np.float64]
    mark: str | None = None
    """The decimal mark that this reading takes. None where either gives the same."""
    integers: bool = False
    """Whether every cell is written as a whole number."""
    codes: bool = False
    """Whether the cells would not survive as numbers: they have leading zeros, or too many digits."""
    unit: str = ""
    strays: Mask | None = None
    """The cells that are neither numbers nor gaps, if there are any."""


def is_number(cell: str) -> bool:
    parts = _ANY_NUMBER.match(cell.translate(_SIGNS)) if len(cell) < 64 else None
    return parts is not None and _ANY_DIGITS.match(parts["digits"]) is not None


def is_whole(values: NDArray[np.float64]) -> bool:
    """Whether every value but NaN is a whole number that a float holds exactly."""
    return not any(
        ((np.floor(some) < some) | (np.abs(some) >= LARGEST_EXACT)).any() for some in (values[:64], values)
    )


def mostly_numbers(cells: pa.Array) -> bool:
    sample = [cell for cell in spread(cells) if not re.match(_INFINITY, cell)] or ["0"]
    return 2 * sum(map(is_number, sample)) > len(sample)


def plain_numbers(cells: pa.Array, marks: Sequence[str]) -> Numbers | None:
    """The quick reading, for bare numbers that can be read in only one way."""
    content, bounds = joined(cells)
    mark = "," if b"," in content else "." if b"." in content else None
    if mark == ",":
        if b"." in content:
            return None
        bare = pa.py_buffer(content.replace(b",", b"."))
        valid = cells.is_valid().buffers()[1] if cells.null_count else None
        cells = pa.StringArray.from_buffers(len(cells), pa.py_buffer(bounds), bare, valid)
    if mark and mark not in marks:
        return None
    try:
        # A cast that fails is slow, so try it on a few cells first.
        cells[:16].cast(pa.float64())
        values = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    if mark:
        could_group = len(marks) > 1 and all(
            matches(some, r"^[+-]?(?:\d+|[1-9]\d{0,2}\.\d{3})$").sum() == len(some) - some.null_count
            for some in (cells[:16], cells)
        )
        return None if could_group else Numbers(values, mark)
    integers = b"e" not in content and b"E" not in content
    too_long = integers and bool(
        np.fmax.reduce(np.abs(values), initial=0, where=np.isfinite(values)) >= LARGEST_EXACT
    )
    starts = bounds[:-1][np.diff(bounds) > 1]
    padded = integers and bool((np.frombuffer(content, np.uint8)[starts] == ord("0")).any())
    return Numbers(values, integers=integers, codes=too_long or padded)


def read_numbers(cells: pa.Array, marks: Sequence[str]) -> list[Numbers]:
    """The readings of trimmed cells that leave the fewest strays: two if the decimal mark is in doubt."""
    if plain := plain_numbers(cells, marks):
        return [plain]
    if not joined(cells)[0].isascii():
        cells = pa.array([cell and cell.translate(_SIGNS) for cell in cells.to_pylist()], pa.string())
    found = pc.extract_regex(cells, _PARTS)
    parts = dict(zip((field.name for field in found.type), found.flatten(), strict=True))
    digits = parts["digits"]

    def has(name: str, sign: str) -> Mask:
        return mask(pc.equal(parts[name], sign))

    opened = has("open", "(") | has("inner", "(")
    negative = opened | has("sign", "-") | has("inner", "-") | has("minus", "-")
    unit, in_unit = _common_unit(parts)
    sound = in_unit & (opened == (has("early", ")") | has("close", ")")))
    infinite = matches(cells, _INFINITY)

    def reading(mark: str) -> Numbers:
        fits = sound & matches(digits, _digits_pattern(mark))
        bare = pc.replace_substring_regex(without(digits, ~fits), f"[{_OTHER_MARK[mark]}' ]", "")
        values = pc.replace_substring(bare, ",", ".").cast(pa.float64()).to_numpy(zero_copy_only=False)
        values = np.where(negative, -values, values) / (100 if unit == "%" else 1)
        strays = present(cells) & ~fits & ~infinite
        integers = unit != "%" and not matches(bare, r"\D").any()
        return Numbers(
            np.where(infinite, np.inf, values),
            mark if matches(digits, "[.,]")[fits].any() else None,
            integers,
            integers and bool(matches(bare, r"^0\d|\d{17}").any()),
            unit,
            strays if strays.any() else None,
        )

    readings = [reading(mark) for mark in marks]
    stray_counts = [0 if each.strays is None else each.strays.sum() for each in readings]
    best = [each for each, count in zip(readings, stray_counts, strict=True) if count == min(stray_counts)]
    return best if any(each.mark for each in best) else best[:1]


def _common_unit(parts: dict[str, Any]) -> tuple[str, Mask]:
    """The unit of most cells, and which cells agree with it. Only % may not be left off some."""
    units = pc.utf8_trim_whitespace(pc.binary_join_element_wise(parts["currency"], parts["unit"], ""))
    counts = Counter(
        {item["values"]: item["counts"] for item in units.drop_null().value_counts().to_pylist()}
    )
    unit = counts.most_common(1)[0][0] if counts else ""
    return unit, mask(pc.is_in(units, pa.array([unit] if unit == "%" else [unit, ""])))
