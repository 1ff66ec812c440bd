"""The one reader behind the command line, uploads and `predict`."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa

from psoengine.errors import InputError
from psoengine.spec.table import TableOptions
from psoengine.tables import limits, names
from psoengine.tables.columns import Role, type_columns
from psoengine.tables.delimited import open_delimited
from psoengine.tables.gather import gather
from psoengine.tables.source import Request, Source
from psoengine.tables.spelling import Spelling
from psoengine.tables.table import Reading, Table, make_reading

_COMPRESSED = (b"\x1f\x8b", b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf")


def read_table(
    path: str | os.PathLike[str],
    options: TableOptions | None = None,
    *,
    target: str | None = None,
    like: Reading | None = None,
    provisional: bool = False,
) -> Table:
    """Read a CSV, TSV, Excel or Parquet file, whatever its name, or raise `InputError` naming the cause.

    With `like`, a training table's reading, its columns get the names and types that they had then, and any
    others stay text as typed. With `provisional`, what is ambiguous becomes a note instead of an error:
    that is for an upload, whose options come later with a study.
    """
    request = Request(options or TableOptions(), target, like, provisional)
    with _open(Path(path), request) as source:
        roles = _roles(source.header, request)
        spelling = Spelling(request, source.file.get("separator"))
        cells = gather(source.batches, roles, spelling)
    pa.default_memory_pool().release_unused()
    typed = type_columns(list(roles.values()), cells, spelling)
    # Separators at the ends of rows make columns with neither a name nor values.
    typed = [
        (values, record)
        for position, (values, record) in zip(roles, typed, strict=True)
        if names.tidy(source.header[position]) or not pd.isna(values).all()
    ]
    frame = pd.DataFrame({record["name"]: values for values, record in typed}, copy=False)
    found = next((role.name for role in roles.values() if role.is_target), None)
    reading = make_reading([record for _, record in typed], found, source.file | spelling.facts())
    return Table(frame, reading, request.notes)


@contextmanager
def _open(path: Path, request: Request) -> Iterator[Source]:
    try:
        with path.open("rb") as file:
            if not file.seekable():
                # A pipe can be read only once.
                with TemporaryDirectory() as folder:
                    with Path(folder, "table").open("wb") as copy:
                        shutil.copyfileobj(file, copy)
                    with _open(Path(folder, "table"), request) as source:
                        yield source
                return
            start = file.read(8)
    except OSError as error:
        raise InputError(f"the table's file cannot be opened: {error.strerror}") from None
    limits.check_bytes(path.stat().st_size, limits.MAX_FILE_BYTES, "the file is")
    if start.startswith(_COMPRESSED):
        raise InputError("the file is compressed; unpack it first")
    if start.startswith(b"PAR1\x15"):
        from psoengine.tables.parquet import open_parquet

        with open_parquet(path, request) as source:
            yield source
    elif start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from psoengine.tables.workbook import open_workbook

        yield open_workbook(path, request, packed=start.startswith(b"PK"))
    else:
        with open_delimited(path, request) as source:
            yield source


def _roles(header: list[str], request: Request) -> dict[int, Role]:
    """The columns to read, by position."""
    columns = names.unique_names(header)
    for name, position in names.pair(list(request.known), columns).items():
        columns[position] = name
    given = {}
    for name, kind in request.options.columns.items():
        # New rows need not have every column that the options for training named.
        if not request.like or names.fold(name) in map(names.fold, columns):
            given[names.find(name, columns, "columns")] = kind
    target = None if request.target is None else names.find(request.target, columns, "target")
    if target is not None and given.get(target) == "drop":
        raise InputError(f"{target!r} is the target, so it cannot be dropped", "columns")
    repeats = Counter(map(names.tidy, header))
    for name in filter(None, [target, *request.known]):
        if repeats[name] > 1 and f"{name}.1" not in request.known:
            request.doubt(f"more than one column is named {name!r}; rename all but the one that is meant")
    if request.like and target is None:
        target = request.like["target"]
    roles = {}
    for position, name in enumerate(columns):
        if given.get(name) != "drop":
            unused = request.like and name not in request.known
            roles[position] = Role(
                name, "as typed" if unused else given.get(name), request.known.get(name), name == target
            )
    if not roles:
        raise InputError("every column is dropped", "columns")
    return roles
