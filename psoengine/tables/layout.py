"""Where the table lies among titles, notes, blank rows and totals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from psoengine.errors import InputError
from psoengine.tables import limits
from psoengine.tables.cells import VALUE_GAPS
from psoengine.tables.dates import is_date
from psoengine.tables.names import fold, listed, quoted, tidy
from psoengine.tables.numbers import is_number
from psoengine.tables.source import Request

Row = Sequence[str]

TOP_ROWS = 100
"""How far down a header is looked for."""


@dataclass(frozen=True)
class Layout:
    header: list[str]
    header_row: int
    """From 1; 0 for none."""
    start: int
    """How many rows come before the data."""


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell and not cell.isspace())


def extent(row: Row) -> int:
    """The row's length without its trailing blanks."""
    return next((length for length in range(len(row), 0, -1) if row[length - 1].strip()), 0)


def names_found(row: Row, request: Request) -> int:
    return len(request.expected.intersection(map(fold, row))) if request.expected else 0


def find_layout(rows: Sequence[Row], request: Request) -> Layout:
    """Find the header among a file's first rows."""
    used = [index for index, row in enumerate(rows) if filled(row)]
    if not used:
        raise InputError("the file is empty")
    limits.check_shape(0, max(extent(rows[index]) for index in used))
    given = request.options.header_row
    if given == 0:
        width = max(extent(rows[index]) for index in used)
        return Layout([f"column_{number + 1}" for number in range(width)], 0, used[0])
    if given is not None and given - 1 not in used:
        raise InputError(f"row {given} is blank or past the end of the table", "header_row")
    index = _find_header(rows, used, request) if given is None else given - 1
    if above := used.index(index):
        first = next(tidy(cell) for cell in rows[used[0]] if cell.strip())
        rows_above = (
            f"the {above} rows above it, from {quoted(first)} on, are" if above > 1 else f"{quoted(first)} is"
        )
        request.note(f"The header is row {index + 1}; {rows_above} left out.")
    below = [at for at in used if at > index]
    start = index + 1
    if len(below) > 2 and _is_units(rows[below[0]], [rows[at] for at in below[1:30]]):
        start = below[0] + 1
        request.note(f"Row {start} holds units or descriptions and is left out.")
    return Layout(list(rows[index]), index + 1, start)


def _values(row: Row) -> set[int]:
    """Where the row has numbers or dates. The first few hundred cells tell enough."""
    return {at for at, cell in enumerate(row[:300]) if is_number(cell.strip()) or is_date(cell.strip())}


def _find_header(rows: Sequence[Row], used: list[int], request: Request) -> int:
    counts = {index: filled(rows[index]) for index in used}
    usual = sorted(counts.values())[len(counts) * 3 // 4]
    wide = [index for index in used if 2 * counts[index] > usual] or used
    wide = [index for index in wide if not rows[index][0].startswith("# ")] or wide
    body_has_values = any(_values(rows[index]) for index in wide[-3:])
    best = wide[0]
    fullest = counts[best]
    # Export details and group names have fewer cells than the header, or a blank row under them.
    for previous, index in pairwise(wide[:30]):
        apart = index - previous > 1
        if counts[index] > fullest or (apart and counts[index] == fullest and index != wide[-1]):
            longer = len(rows[index]) > len(rows[best])
            if not _values(rows[index]) and (
                body_has_values or (counts[index] > fullest and (apart or longer))
            ):
                best = index
            fullest = counts[index]
    if names_found(rows[best], request):
        return best
    named = max(used, key=lambda index: (names_found(rows[index], request), counts[index] > 1))
    if names_found(rows[named], request) and (named in wide or counts[named] > 1):
        # Further down, the target's name may just be some cell's text.
        later = [index for index in wide if index > named]
        if (
            named < best
            or not _values(rows[named])
            or (later and _values(rows[named]) != _values(rows[later[0]]))
        ):
            return named
    following = [index for index in wide if index > best]
    if following and _is_data(rows[best], rows[following[0]]):
        request.doubt(
            f"the table seems to have no header: row {best + 1} holds {listed(rows[best][:4])}; add a row "
            "of column names, or set header_row (--header-row) to 0 to number the columns"
        )
    return best


def _is_data(row: Row, following: Row) -> bool:
    places = _values(row)
    if not places or places != _values(following):
        return False
    # Years, wavelengths and positions can be names, and then they rise evenly.
    try:
        steps = np.diff([float(row[at]) for at in sorted(places)])
    except ValueError:
        return len(places) < 2 or not all(is_date(row[at].strip()) for at in places)
    return not (len(steps) and steps.min() > 0 and np.ptp(steps) < 0.1 * steps.min())


def _is_units(row: Row, body: Sequence[Row]) -> bool:
    """Whether the row under the header has words where every later row has values."""
    if all(re.fullmatch(r"\s*:?-*:?\s*", cell) for cell in row):
        return True
    if _values(row):
        return False
    words = {at: cell.strip() for at, cell in enumerate(row[:300]) if cell.strip().lower() not in VALUE_GAPS}
    over_values = []
    for at, word in words.items():
        below = {other[at].strip() for other in body if at < len(other)}
        if word in below:
            return False
        below = {cell for cell in below if cell.lower() not in VALUE_GAPS}
        if below and 10 * sum(is_number(cell) or is_date(cell) for cell in below) >= 8 * len(below):
            over_values.append(word)
    if not over_values or re.search(r"\d\d", "".join(over_values)):
        return False
    return len(over_values) > 1 or len(words) == 1 < len(row) or over_values[0][0] in "(["


def is_remark(cell: str) -> bool:
    """Whether a cell alone in its row reads as a note, a row count or a code fence."""
    cell = cell.strip()
    return not is_date(cell) and bool(re.search(r"^[#*(`©]|^-{3}|: |\w \w+ \w|\d rows", cell))
