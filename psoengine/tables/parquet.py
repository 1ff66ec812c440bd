"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from psoengine.errors import InputError
from psoengine.tables import limits
from psoengine.tables.names import listed
from psoengine.tables.source import BATCH_CELLS, Request, Source


@contextmanager
def open_parquet(path: Path, request: Request) -> Iterator[Source]:
    try:
        metadata = pq.read_metadata(path)
        limits.check_shape(metadata.num_rows, metadata.num_columns)
        size = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        limits.check_bytes(size, limits.MAX_FILE_BYTES, "the Parquet file unpacks to")
        schema = metadata.schema.to_arrow_schema()
        if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
            request.note(f"Columns of lists or records are left out: {listed(nested)}.")
        # pandas stores an index that has no name, such as the row numbers left by a filter, as a column.
        names = [
            name for name in schema.names if name not in nested and not name.startswith("__index_level_")
        ]
        if not names:
            raise InputError("the Parquet file has no column of numbers, dates or text")
        if len(set(names)) < len(names):
            raise InputError("the Parquet file has two columns of the same name")
        options = {"metadata": metadata, "read_dictionary": names, "buffer_size": 2**16, "pre_buffer": False}
        with pq.ParquetFile(path, **options) as file:
            yield Source(names, lambda: _batches(file, names), {"format": "parquet"})
    except (pa.ArrowException, OSError, UnicodeError):
        raise InputError(
            "the Parquet file cannot be read: it is damaged, cut short or holds binary data"
        ) from None


def _batches(file: pq.ParquetFile, names: list[str]) -> Iterator[pa.Table]:
    size = 0
    for batch in file.iter_batches(BATCH_CELLS // len(names), columns=names, use_threads=False):
        # Text that repeats is stored once, so the file's own figures do not give its unpacked size.
        for column in batch.columns:
            if pa.types.is_dictionary(column.type):
                size += pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
        limits.check_bytes(size, limits.MAX_FILE_BYTES, "the Parquet file unpacks to over")
        yield pa.Table.from_batches([batch])
