"""Rows among and under the data that are no data: blanks, repeats of the header, totals and notes."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psoengine.tables.cells import VALUE_GAPS, mask, matches, trimmed, without_gaps
from psoengine.tables.layout import Row, filled, is_remark
from psoengine.tables.names import fold, quoted
from psoengine.tables.native import as_text, cell_text
from psoengine.tables.numbers import is_number, read_numbers
from psoengine.tables.source import Request

_LAST_ROWS = 20
_TOTAL = re.compile(
    r"(?:grand |sub-?)?(?:totals?|totale|totaal|sum|summe|gesamt(?:summe)?|итого|合计|合計):?"
)
_MEAN = re.compile(r"(?:average|avg|mean|mittelwert|durchschnitt|moyenne):?")


def data_rows(batches: Iterator[pa.Table], header: Row, request: Request) -> Iterator[pa.Table]:
    """The batches without blank rows, repeats of the header, or totals and notes under the table."""
    held = None
    for batch in batches:
        batch = _without_subtotals(_without_filler(batch, header), request)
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


def _without_subtotals(batch: pa.Table, request: Request) -> pa.Table:
    if batch.num_columns < 2 or not pa.types.is_string(batch.column(0).type):
        return batch
    subtotals = matches(batch.column(0).combine_chunks(), r"(?i)^ *sub[- ]?total:? *$")
    if not subtotals.any():
        return batch
    request.note("Rows of subtotals are left out.")
    return batch.filter(~subtotals)


def _without_footer(batch: pa.Table, request: Request) -> pa.Table:
    last = batch.slice(max(0, batch.num_rows - _LAST_ROWS))
    rows = list(
        zip(*([cell_text(cell).strip() for cell in c.to_pylist()] for c in last.columns), strict=True)
    )
    while len(rows) > 1 and batch.num_columns > 1:
        above = batch.slice(0, batch.num_rows - 1)
        if not (_is_note(rows[-1], rows[:-1]) or _is_summary(rows[-1], above)):
            break
        request.note(f"The row {quoted(', '.join(filter(None, rows.pop())))} under the table is left out.")
        batch = above
    return batch


def _is_note(row: Row, above: Sequence[Row]) -> bool:
    if filled(row) != 1 or not is_remark(row[0]):
        return False
    # Where the first column is prose itself, the row is data with gaps.
    data = [other for other in above if filled(other) > 1]
    return bool(data) and not any(
        is_remark(other[0]) or (" " in other[0] and len(other[0]) > 24) for other in data
    )


def _is_summary(row: Row, above: pa.Table) -> bool:
    words = {
        at: cell for at, cell in enumerate(row) if cell.lower() not in VALUE_GAPS and not is_number(cell)
    }
    if len(words) > 1:
        return False
    for at, word in words.items():
        others = as_text(above.column(at).combine_chunks())
        if pc.any(pc.equal(others, word)).as_py():
            return False
        if _TOTAL.fullmatch(fold(word)) and not any(row[:at]):
            return True
        if _MEAN.fullmatch(fold(word)):
            # "Average" is a grade too, so it counts only under numbers or a total, or if the figures match.
            first, last = (others[at].as_py() or "" for at in (0, -1))
            return is_number(first) or bool(_TOTAL.fullmatch(fold(last))) or _adds_up(row, above, means=True)
    return above.num_rows >= 8 and _adds_up(row, above, means=False)


def _adds_up(row: Row, above: pa.Table, means: bool) -> bool:
    """Whether each of the row's numbers is its column's sum or mean, and not by chance."""
    sums = 0
    for at, cell in enumerate(row):
        if not is_number(cell):
            continue
        column = without_gaps(trimmed(as_text(above.column(at).combine_chunks())))
        values = read_numbers(pa.concat_arrays([column, pa.array([cell])]), ".,")[0].values
        figure, values = values[-1], values[:-1][np.isfinite(values[:-1])]
        if len(values) and np.isclose(figure, values.sum(), rtol=1e-6, atol=0):
            sums += int(np.count_nonzero(values) >= 8 and abs(figure) > 3 * np.abs(values).max())
        elif not len(values) or not np.isclose(figure, values.mean(), rtol=0.005, atol=0):
            return False
    return means or sums > 0
