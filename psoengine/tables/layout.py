"""Where the table lies among titles, notes, blank rows and totals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from psoengine.errors import InputError
from psoengine.tables import limits
from psoengine.tables.cells import GAPS, VALUE_GAPS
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
    # "# of rooms" may be a column's name, but then its row is as wide as the others.
    wide = [at for at in used if 2 * counts[at] > usual and (counts[at] == usual or rows[at][0][:2] != "# ")]
    wide = wide or used
    best = _header_by_shape(rows, wide, counts)
    named = _header_by_names(
        rows, [index for index in used if index in wide or counts[index] > 1], best, request
    )
    if named is not None:
        return named
    following = [index for index in wide if index > best]
    if following and _is_data(rows[best], rows[following[0]]):
        request.doubt(
            f"the table seems to have no header: row {best + 1} holds {listed(rows[best][:4])}; add a row "
            "of column names, or set header_row (--header-row) to 0 to number the columns"
        )
    return best


def _header_by_shape(rows: Sequence[Row], wide: list[int], counts: dict[int, int]) -> int:
    """Export details and group names have fewer cells than the header, or are set apart from it."""
    body_values = _values(rows[wide[-1]]) | _values(rows[wide[len(wide) * 3 // 4]])
    best = wide[0]
    fullest = counts[best]
    for previous, index in pairwise(wide[:30]):
        apart = index - previous > 1 or rows[previous][0].startswith("# ")
        if counts[index] > fullest:
            likelier = bool(body_values) or apart or len(rows[index]) > len(rows[best])
        else:
            likelier = apart and counts[index] == fullest and index != wide[-1] and bool(body_values)
            likelier = likelier and (previous == wide[0] or _values(rows[previous]) != body_values)
        if likelier and _is_wordy(rows[index]):
            best = index
        fullest = max(fullest, counts[index])
    return best


def _header_by_names(rows: Sequence[Row], candidates: list[int], best: int, request: Request) -> int | None:
    """The row with the target's name, or with most of training's columns."""
    if names_found(rows[best], request):
        # "Target,churn" may stand right above the header of a table with two columns.
        below = [index for index in candidates if index > best][:2]
        again = len(below) == 2 and names_found(rows[below[0]], request) >= names_found(rows[best], request)
        return below[0] if again and _is_wordy(rows[below[0]]) and _values(rows[below[1]]) else best
    named = max(candidates, key=lambda index: names_found(rows[index], request))
    if not names_found(rows[named], request):
        return None
    # Further down, the name may just be some cell's text.
    later = [index for index in candidates if index > named]
    places = _values(rows[named])
    return named if named < best or not places or (later and places != _values(rows[later[0]])) else None


def _is_wordy(row: Row) -> bool:
    return not _values(row) and not any(cell.strip().lower() in GAPS for cell in row if cell.strip())


def _is_data(row: Row, following: Row) -> bool:
    places = _values(row)
    if not places or places != _values(following):
        return False
    # Years, wavelengths and positions can be names, and then they rise evenly.
    try:
        steps = [later - earlier for earlier, later in pairwise(float(row[at]) for at in sorted(places))]
    except ValueError:
        return len(places) < 2 or not all(is_date(row[at].strip()) for at in places)
    return not (steps and 0 < max(steps) < 1.1 * min(steps))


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
