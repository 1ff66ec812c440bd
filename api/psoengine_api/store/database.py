"""Connections to SQLite or PostgreSQL, with the same guarantees from both."""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from importlib import import_module
from typing import Any

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Double,
    Engine,
    Executable,
    Row,
    Table,
    create_engine,
    event,
    exc,
    inspect,
    make_url,
    select,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from psoengine.errors import InputError, UnavailableError
from psoengine_migrations import HEAD

Record = Row[*tuple[Any, ...]]
_PATIENCE_SECONDS = 60
_MIGRATION_LOCK = 0x70736F  # any number, as long as every server uses it


class _Now(FunctionElement[float]):
    type = Double()
    inherit_cache = True


@compiles(_Now, "sqlite")
def _sqlite_now(*_: object, **__: object) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(_Now, "postgresql")
def _postgresql_now(*_: object, **__: object) -> str:
    return "date_part('epoch', clock_timestamp())"


NOW: ColumnElement[float] = _Now()
"""The database's clock, which all servers share."""


class Database:
    def __init__(self, url: str | URL) -> None:
        address = _checked(url)
        self.is_sqlite = address.get_backend_name() == "sqlite"
        # Readers have their own pool, so that no number of writers delays a poll.
        self._reader = self._engine(address, isolation_level="AUTOCOMMIT")
        self._writer = self._engine(address, pool_pre_ping=not self.is_sqlite)
        # SQLite makes a second writer sleep and poll; a lock hands over at once.
        self._turn: AbstractContextManager[object] = threading.Lock() if self.is_sqlite else nullcontext()
        if self.is_sqlite:
            # SQLite ignores FOR UPDATE: only a transaction that starts as a writer is safe.
            event.listen(self._writer, "begin", lambda opened: opened.exec_driver_sql("BEGIN IMMEDIATE"))

    def _engine(self, address: URL, **options: Any) -> Engine:
        options |= {"pool_size": 8, "max_overflow": 0, "pool_timeout": _PATIENCE_SECONDS}
        if not self.is_sqlite:
            arguments = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000}
            return create_engine(address, hide_parameters=True, connect_args=arguments, **options)
        engine = create_engine(address, connect_args={"timeout": _PATIENCE_SECONDS}, **options)
        event.listen(engine, "connect", _configure_sqlite)
        return engine

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with _outages(), self._turn, self._writer.begin() as connection:
            yield connection

    def rows(self, statement: Executable, **values: Any) -> list[Record]:
        def read() -> list[Record]:
            with self._reader.connect() as connection:
                return list(connection.execute(statement, values).all())

        with _outages():
            try:
                return read()
            except exc.DBAPIError as error:
                if not error.connection_invalidated:
                    raise
            return read()  # cheaper than a ping before every read

    def row(self, statement: Executable, **values: Any) -> Record | None:
        return next(iter(self.rows(statement, **values)), None)

    def upsert(self, table: Table) -> Any:
        """An INSERT that has the `on_conflict_*` methods."""
        return _dialect(self._writer.dialect.name).insert(table)

    def migrate(self) -> None:
        """Bring the schema up to date. Servers that start together take turns."""
        try:
            self._migrate()
        except exc.DBAPIError as error:  # such as a damaged file, or no right to create tables
            raise InputError(f"the database cannot be used: {_cause(error)}") from error

    def _migrate(self) -> None:
        if self.is_sqlite:
            self._use_write_ahead_log()
        with self.transaction() as connection:
            if not self.is_sqlite:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            if inspect(connection).has_table("alembic_version"):
                stored = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
                if stored == HEAD:
                    return
                if stored and stored > HEAD:
                    raise InputError("the database was written by a newer psoengine; upgrade this one")
            # Imported here because most starts have nothing to migrate.
            from psoengine_migrations.upgrade import upgrade

            upgrade(connection)

    def _use_write_ahead_log(self) -> None:
        # SQLite does not wait for the lock that this change needs.
        for tries_left in reversed(range(50)):
            try:
                with _outages(), self._reader.connect() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                return
            except UnavailableError as error:
                if not tries_left or "locked" not in str(error):
                    raise
                time.sleep(0.1)

    def ping(self) -> None:
        self.rows(select(NOW))

    def close(self) -> None:
        self._reader.dispose()
        self._writer.dispose()


@cache
def _dialect(name: str) -> Any:
    return import_module(f"sqlalchemy.dialects.{name}")


def _checked(url: str | URL) -> URL:
    field = "PSOENGINE_DATABASE_URL"
    try:
        address = make_url(url)
    except (exc.ArgumentError, ValueError):
        raise InputError("must look like postgresql://user:password@host/name", field) from None
    if address.get_backend_name() in ("postgres", "postgresql"):
        return address.set(drivername="postgresql+psycopg")
    if address.get_backend_name() == "sqlite" and address.database not in (None, "", ":memory:"):
        return address
    raise InputError("must name a PostgreSQL database or a SQLite file", field)


def _configure_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None  # the driver's own BEGIN comes too late
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")


@contextmanager
def _outages() -> Iterator[None]:
    try:
        yield
    except exc.TimeoutError:
        raise UnavailableError("the database is too busy") from None
    except exc.DBAPIError as error:
        if not (isinstance(error, exc.OperationalError) or error.connection_invalidated):
            raise
        raise UnavailableError(f"the database is unavailable: {_cause(error)}") from error


def _cause(error: exc.DBAPIError) -> str:
    return str(error.orig).strip().partition("\n")[0]
