"""Dates as people write them. One column may mix several spellings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from psoengine.tables.cells import Mask, mask, matches, present, spread, without

Moments = NDArray[np.datetime64]

ORDERS = ("dmy", "mdy", "ymd")
_NO_DATE = np.datetime64("NaT", "us")
# English, German, French, Spanish, Italian, Portuguese and Dutch, by their first letters.
_MONTH_NAMES = (
    "jan|ene|gen|jän", "feb|fév|fev", "mar|mär|mrz|maa|mrt", "apr|avr|abr", "may|mai|mag|mei", "jun|juin|giu",
    "jul|juil|lug", "aug|aoû|ago", "sep|set", "oct|okt|ott|out", "nov", "dec|dez|déc|dic",
)  # fmt: skip
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_MONTH = rf"(?P<name>(?:{'|'.join(_MONTH_NAMES)})[a-zäçéû]{{0,6}})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_TIME = (
    r"(?:(?:t|,? +| at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    "[ \xa0\u202f]?"
    r"(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<east>[+-]\d\d):?(?P<east_minutes>\d\d)?)?)?"
)
_SPELLINGS = [
    f"^{_WEEKDAY}{date}{_TIME}$"
    for date in (
        r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)[.日]?",
        r"(?P<first>\d\d?)[-/](?P<middle>\d\d?)[-/](?P<last>\d{4}|\d\d)",
        r"(?P<first>\d\d?)\. ?(?P<middle>\d\d?)\. ?(?P<last>\d{4})",
        r"(?P<first>\d\d)\.(?P<middle>\d\d)\.(?P<last>\d\d)",  # 1.2.10 is a version
        rf"{_DAY}\.?(?:[-/ ]| de )?{_MONTH}(?:[-/ ]|, | de )?(?P<year>\d{{4}}|\d\d)",
        rf"{_MONTH}[-/ ]{_DAY}(?:[-/ ]|, ?)(?P<year>\d{{4}}|\d\d)",
        rf"(?P<year>\d{{4}})[-/ ]{_MONTH}[-/ ]{_DAY}",
        rf"{_MONTH}[-/ ](?P<year>(?:19|20)\d\d)",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>0[1-9]|1[0-2])",
        r"(?P<month>0[1-9]|1[0-2])/(?P<year>(?:19|20)\d\d)",
    )
]
_PARTS = ("year", "month", "day", "first", "middle", "last", "hour", "minute", "second", "east")


@dataclass(frozen=True)
class Dates:
    """One way to read some cells."""

    values: Moments
    order: str | None = None
    """The order of day, month and year that this reading takes. None where no cell depends on it."""
    strays: Mask | None = None
    """The cells that are neither dates nor gaps, if there are any."""

    @property
    def days_spanned(self) -> int:
        days = self.values[~np.isnat(self.values)].astype("datetime64[D]").astype(np.int64)
        return int(np.ptp(days)) if len(days) else 0


def is_date(cell: str) -> bool:
    if len(cell) > 64 or not re.search(r"\d\d", cell):
        return False
    return any(re.match(spelling, cell.lower(), re.ASCII) for spelling in _SPELLINGS)


def mostly_dates(cells: pa.Array) -> bool:
    sample = spread(cells)
    return 2 * sum(map(is_date, sample)) >= len(sample)


def read_dates(cells: pa.Array, orders: Sequence[str]) -> list[Dates]:
    """The readings of trimmed cells that leave the fewest strays: several if the order is in doubt."""
    try:
        cells[:16].cast(pa.timestamp("us"))
        return [Dates(cells.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False))]
    except pa.ArrowInvalid:
        parts = _split(pc.utf8_lower(cells))
    in_doubt = ~np.isnan(parts["first"])
    readings = []
    for order in orders if in_doubt.any() else orders[:1]:
        values = _assemble(parts, order)
        strays = present(cells) & np.isnat(values)
        readings.append(Dates(values, order if in_doubt.any() else None, strays if strays.any() else None))
    stray_counts = [0 if each.strays is None else each.strays.sum() for each in readings]
    return [each for each, count in zip(readings, stray_counts, strict=True) if count == min(stray_counts)]


def from_numbers(numbers: NDArray[np.float64]) -> Moments:
    """Dates kept as numbers: 20240131, or a spreadsheet's count of days."""
    numbers = np.where(np.isfinite(numbers), numbers, np.nan)
    compact = _calendar(numbers // 10_000, numbers // 100 % 100, numbers % 100)
    seconds = np.round(np.where((numbers > 60) & (numbers < 100_000), numbers, np.nan) * 86_400)
    serial = np.datetime64("1899-12-30", "us") + seconds.astype("timedelta64[s]")
    return np.where(numbers >= 10_000_000, compact, serial)


def _split(cells: pa.Array) -> dict[str, NDArray[np.float64]]:
    """Each cell's parts as numbers, NaN where it has none."""
    parts = {name: np.full(len(cells), np.nan) for name in _PARTS}
    left = np.flatnonzero(present(cells))
    for spelling in _SPELLINGS:
        if not len(left):
            break
        found = pc.extract_regex(cells.take(left), spelling)
        fits = present(found)
        if fits.any():
            groups = dict(zip((field.name for field in found.type), found.drop_null().flatten(), strict=True))
            for name, values in _as_numbers(groups).items():
                parts[name][left[fits]] = values
            left = left[~fits]
    return parts


def _as_numbers(groups: dict[str, pa.Array]) -> dict[str, Any]:
    def number(name: str) -> Any:
        cells = pc.utf8_ltrim(groups[name], "+")
        return without(cells, pc.equal(cells, "")).cast(pa.float64()).fill_null(0).to_numpy()

    parts = {"day": 1.0} | {name: number(name) for name in _PARTS if name in groups}
    if "name" in groups:
        named = [matches(groups["name"], f"^(?:{names})") for names in _MONTH_NAMES]
        parts["month"] = np.argmax(named, axis=0) + 1
    afternoon, morning = (mask(pc.equal(groups["half"], half)) for half in ("pm", "am"))
    parts["hour"] = np.where(afternoon | morning, parts["hour"] % 12 + 12 * afternoon, parts["hour"])
    parts["east"] = 60 * parts["east"] + np.copysign(number("east_minutes"), parts["east"])
    return parts


def _assemble(parts: dict[str, NDArray[np.float64]], order: str) -> Moments:
    placed = dict(zip(order, (parts["first"], parts["middle"], parts["last"]), strict=True))
    year, month, day = (
        np.where(np.isnan(parts["first"]), parts[name], placed[name[0]]) for name in ("year", "month", "day")
    )
    year = np.where(year < 69, year + 2000, np.where(year < 100, year + 1900, year))  # as strptime does
    seconds = 60 * (60 * parts["hour"] + parts["minute"] - parts["east"]) + parts["second"]
    seconds[(parts["hour"] > 24) | (parts["minute"] > 59) | (parts["second"] >= 61)] = np.nan
    moments: Moments = _calendar(year, month, day) + np.round(seconds * 1e6).astype("timedelta64[us]")
    return moments


def _calendar(year: Any, month: Any, day: Any) -> Moments:
    possible = (year >= 1) & (year <= 9999) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    months = np.where(possible, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + np.where(possible, day - 1, 0).astype("timedelta64[D]")
    return np.where(
        possible & (days.astype("datetime64[M]") == months), days.astype("datetime64[us]"), _NO_DATE
    )
