"""Uploaded tables."""

from pathlib import Path
from typing import IO, Any

from sqlalchemy import delete, select
from sqlalchemy.exc import IntegrityError

from psoengine.errors import ConflictError, InputError, NotFoundError
from psoengine.spec.table import TableOptions
from psoengine.spec.views import Dataset, Page
from psoengine.spec.work import storable
from psoengine_api.store.database import NOW, Database, Record
from psoengine_api.store.files import Files
from psoengine_api.store.schema import datasets


class Datasets:
    def __init__(self, database: Database, files: Files) -> None:
        self._database = database
        self._files = files

    def add(self, source: IO[bytes], name: str, options: TableOptions, target: str | None) -> Dataset:
        """Keep the file if it can be read. The same content always gets the same id."""
        with self._files.receive(source) as incoming:
            read = {"name": storable(name)[:200], "summary": _summarise(incoming.path, options, target)}
            row = self._database.upsert(datasets).values(id=incoming.digest, created_at=NOW, **read)
            with self._database.transaction() as connection:
                connection.execute(row.on_conflict_do_update(index_elements=["id"], set_=read))
                # Under the row's lock, so that a deletion cannot come between the two.
                incoming.keep_as(self._files.dataset(incoming.digest))
        return self.get(incoming.digest)

    def get(self, dataset_id: str) -> Dataset:
        row = self._database.row(select(datasets).where(datasets.c.id == storable(dataset_id)))
        if row is None:
            raise NotFoundError(f"there is no dataset {dataset_id!r}")
        return _view(row)

    def path(self, dataset_id: str, field: str) -> Path:
        """The file of a dataset that a definition names in `field`."""
        try:
            return self._files.dataset(self.get(dataset_id).id)
        except NotFoundError as error:
            raise InputError(f"{error}; upload the table and give its id", field) from None

    def page(self, limit: int, after: str | None) -> Page[Dataset, str]:
        query = select(datasets).where(datasets.c.id > (after or "")).order_by(datasets.c.id)
        rows = self._database.rows(query.limit(limit + 1))
        following = rows[limit - 1].id if len(rows) > limit else None
        return Page[Dataset, str](items=[_view(row) for row in rows[:limit]], next=following)

    def delete(self, dataset_id: str) -> None:
        path = self._files.dataset(self.get(dataset_id).id)
        try:
            with self._database.transaction() as connection:
                connection.execute(delete(datasets).where(datasets.c.id == dataset_id))
                path.unlink(missing_ok=True)
        except IntegrityError:
            raise ConflictError(f"dataset {dataset_id} is used by a study; delete that first") from None


def _summarise(path: Path, options: TableOptions, target: str | None) -> dict[str, Any]:
    from psoengine.tables import read_table  # a server without tables never pays for pandas

    return read_table(path, options, target=target, provisional=True).summary()


def _view(row: Record) -> Dataset:
    reading = dict(row.summary)
    rows, columns = reading.pop("rows"), reading.pop("columns")
    return Dataset(
        id=row.id, name=row.name, rows=rows, columns=columns, reading=reading, created_at=row.created_at
    )
