"""Where the table lies among titles, notes, blank rows and totals."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psoengine.errors import InputError
from psoengine.tables import limits
from psoengine.tables.cells import VALUE_GAPS, mask
from psoengine.tables.dates import is_date
from psoengine.tables.names import fold, listed, quoted, tidy
from psoengine.tables.native import cell_text
from psoengine.tables.numbers import is_number
from psoengine.tables.source import Request

Row = Sequence[str]

TOP_ROWS = 100
"""How far down a header is looked for."""
_LAST_ROWS = 20
_SUMMARY = re.compile(
    r"(?:grand |sub-?)?(?:totals?|totale|totaal|sum|summe|gesamt|gesamtsumme|average|mean|итого|合计|合計):?"
)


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
        request.note(f"The header is row {index + 1}; {above} above it, from {quoted(first)} on, left out.")
    below = [at for at in used if at > index]
    start = index + 1
    if len(below) > 2 and _is_units(rows[below[0]], [rows[at] for at in below[1:9]]):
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
            f"the table seems to have no header: row {best + 1} holds {listed(rows[best][:4])}; add a row of "
            "column names, or set header_row (--header-row) to 0 to number the columns, or to the header's row"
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
    if _values(row):
        return False
    valued = set().union(*map(_values, body))
    words = {at: cell.strip() for at, cell in enumerate(row) if cell.strip().lower() not in VALUE_GAPS}
    over_values = [cell for at, cell in words.items() if at in valued]
    recurs = any(cell == other[at].strip() for at, cell in words.items() for other in body if at < len(other))
    alone = len(over_values) == len(words) or any(cell[0] in "([" for cell in over_values)
    return (
        bool(over_values)
        and not recurs
        and (len(over_values) > 1 or alone)
        and not re.search(r"\d\d", "".join(over_values))
    )


def data_rows(batches: Iterator[pa.Table], header: Row, request: Request) -> Iterator[pa.Table]:
    """The batches without blank rows, repeats of the header, or totals and notes under the table."""
    held = None
    for batch in batches:
        batch = _without_filler(batch, header)
        if held is not None and batch.num_rows <= _LAST_ROWS:
            held = pa.concat_tables([held, batch])
        elif batch.num_rows:
            if held is not None:
                yield held
            held = batch
    if held is not None:
        yield _without_footer(held, request)


def _without_filler(batch: pa.Table, header: Row) -> pa.Table:
    blank = np.ones(batch.num_rows, bool)
    repeat = np.full(batch.num_rows, len(header) > 1)
    for column, name in zip(batch.columns, header, strict=True):
        if pa.types.is_string(column.type):
            cells = pc.utf8_trim(column.combine_chunks(), " \t\xa0\x1a\ufeff").fill_null("")
            blank &= mask(pc.equal(cells, ""))
            repeat &= mask(pc.equal(cells, name.strip()))
        else:
            blank &= mask(column.combine_chunks().is_null())
            repeat[:] = False
        if not (blank.any() or repeat.any()):
            return batch
    return batch.filter(~(blank | repeat))


def _without_footer(batch: pa.Table, request: Request) -> pa.Table:
    last = batch.slice(max(0, batch.num_rows - _LAST_ROWS))
    rows = list(
        zip(*([cell_text(cell).strip() for cell in c.to_pylist()] for c in last.columns), strict=True)
    )
    keep = batch.num_rows
    while len(rows) > 1 and _is_footer(rows[-1], rows[:-1], batch):
        request.note(f"The row {quoted(next(filter(None, rows.pop())))} under the table is left out.")
        keep -= 1
    return batch.slice(0, keep)


def _is_footer(row: Row, above: Sequence[Row], batch: pa.Table) -> bool:
    words = [
        (at, cell) for at, cell in enumerate(row) if cell.lower() not in VALUE_GAPS and not is_number(cell)
    ]
    if len(words) != 1 or len(row) < 2:
        return False
    at, word = words[0]
    if not pa.types.is_string(batch.column(at).type) or pc.sum(pc.equal(batch.column(at), word)).as_py() > 1:
        return False
    if _SUMMARY.fullmatch(fold(word)):
        return not any(row[:at]) or at == 1 and not is_number(row[0])
    return filled(row) == 1 and at == 0 and is_remark(word)


def is_remark(cell: str) -> bool:
    """Whether a cell alone in its row reads as a note, a row count or a code fence."""
    cell = cell.strip()
    return not is_date(cell) and bool(re.search(r"^[#*(`©]|^-{3}|: |\w \w+ \w|\d rows", cell))
