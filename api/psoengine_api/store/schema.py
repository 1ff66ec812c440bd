"""The tables. Times are seconds since 1970 by the database's clock."""

from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import (
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)
from sqlalchemy.engine import Dialect


class JsonText(TypeDecorator[Any]):
    """JSON kept as text, because JSONB reorders keys and turns 1e16 into an integer."""

    impl = Text
    cache_ok = True

    @staticmethod
    def encode(value: Any) -> str | None:
        return None if value is None else to_json(value, inf_nan_mode="null").decode()

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return self.encode(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else from_json(value)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _owner(**options: Any) -> Column[str]:
    return Column("study_id", Text, ForeignKey("studies.id", ondelete="CASCADE"), nullable=False, **options)


metadata = MetaData()

datasets = Table(
    "datasets",
    metadata,
    Column("id", Text, primary_key=True),
    _required("name", Text),
    _required("summary", JsonText),
    _required("created_at", Double),
)

# What is settled at submission.
studies = Table(
    "studies",
    metadata,
    Column("id", Text, primary_key=True),
    _required("kind", Text),
    _required("strategy", Text),
    Column("direction", Text),
    Column("dataset_id", Text, ForeignKey("datasets.id")),
    _required("needs", JsonText),  # the modules and commands that a worker must allow
    _required("private", Boolean),  # only the `tune` that names it may run it
    _required("notes", JsonText),
    Column("idempotency_key", Text, unique=True),
    _required("created_at", Double, index=True),
    _required("submitted", JsonText),
    _required("plan", JsonText),  # the fields that the objective filled in
    _required("details", JsonText),
    _required("warm_start", JsonText),  # the params of past results, which are never proposed
)

# What changes with every result, copied from the ledger so that views and claims need not open it.
progress = Table(
    "progress",
    metadata,
    _owner(primary_key=True),
    _required("version", Integer),
    _required("revision", Integer),
    _required("name", Text),
    _required("queue", Text),
    _required("state", Text, index=True),
    Column("stop_reason", Text),
    Column("message", Text),
    Column("error", Text),
    _required("budget", Integer),
    Column("time_limit", Double),
    _required("counts", JsonText),
    _required("claimable", Integer),
    _required("leases", Integer),
    _required("unfit", JsonText),
    _required("elapsed", Double),
    _required("ticked_at", Double),
    Column("finished_at", Double),
    Column("model", Text),
    Column("best", JsonText),
)

swarms = Table(
    "swarms",
    metadata,
    _owner(primary_key=True),
    _required("ledger", LargeBinary),
    _required("state", LargeBinary),
    _required("changes", JsonText),  # made to the definition since submission
    Column("assessment", JsonText),
)

trials = Table(
    "trials",
    metadata,
    _owner(primary_key=True),
    Column("number", Integer, primary_key=True, autoincrement=False),
    _required("state", Text),
    _required("attempts", Integer),
    Column("lease", Text),
    Column("worker", Text),
    Column("particle", Integer),
    Column("diversity", Double),  # of the swarm when the trial was proposed, like `restarts`
    Column("restarts", Integer),
    Column("value", Double),
    Column("feasible", Boolean),
    Column("improved", Boolean),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("seconds", Double),
    _required("params", JsonText),
    Column("metrics", JsonText),
    Column("curve", JsonText),
    Column("error", Text),
    Column("log", Text),
)


def _partial_index(name: str, condition: str, *columns: str) -> Index:
    indexed = (trials.c[column] for column in ("study_id", *columns))
    return Index(name, *indexed, sqlite_where=text(condition), postgresql_where=text(condition))


_partial_index("ix_trials_improved", "improved", "number")
_partial_index("ix_trials_failed", "error IS NOT NULL", "number")
_partial_index("ix_trials_value", "value IS NOT NULL", "value", "number")

leases = Table(
    "leases",
    metadata,
    Column("id", Text, primary_key=True),
    _owner(index=True),
    Column("worker_id", Text),
    _required("first_trial", Integer),
    _required("trials", Integer),
    _required("seconds", Double),
    _required("granted_at", Double),
    _required("expires_at", Double),
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    _required("info", JsonText),
    _required("seen_at", Double),
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    _required("role", Text),
    _required("digest", Text, unique=True),
    _required("created_at", Double),
)
