"""How large a table may be."""

from psoengine.errors import InputError

MAX_FILE_BYTES = 2 * 2**30
"""Also the most that a Parquet file may unpack to."""
MAX_COLUMNS = 5_000
MAX_CELLS = 250_000_000
MAX_ROW_BYTES = 2**20
# A sheet is held in memory whole, at some 100 bytes a cell.
MAX_WORKBOOK_BYTES = 512 * 2**20
MAX_WORKBOOK_CELLS = 10_000_000


def check_bytes(size: int, limit: int, subject: str) -> None:
    if size > limit:
        raise InputError(f"{subject} {size / 2**20:,.0f} MiB; the limit is {limit / 2**20:,.0f} MiB")


def check_shape(rows: int, columns: int, most_cells: int | None = None) -> None:
    most_cells = most_cells or MAX_CELLS
    if columns > MAX_COLUMNS:
        raise InputError(f"the table has {columns:,} columns; the limit is {MAX_COLUMNS:,}")
    if rows * columns > most_cells:
        raise InputError(
            f"the table reaches {rows:,} rows by {columns:,} columns; the limit is {most_cells:,} cells"
        )
