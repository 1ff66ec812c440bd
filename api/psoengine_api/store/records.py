"""Loads a study's state, and saves a step of its life in one transaction."""

from dataclasses import dataclass, field

from sqlalchemy import Connection, Executable, Table, Update, bindparam, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from psoengine.errors import NotFoundError
from psoengine.spec.plain import Params
from psoengine_api.store.database import NOW, Database, Record
from psoengine_api.store.schema import leases, progress, studies, swarms, trials
from psoengine_api.store.trial_rows import Values, add_trials, change_trials


class StaleError(Exception):
    """Another writer changed the study first. Nothing was saved."""


class DuplicateError(Exception):
    """A key was taken meanwhile, or a row that is referred to was deleted. Nothing was saved."""


@dataclass
class Writes:
    """The rows that one step adds, changes or removes."""

    new_trials: dict[int, Values] = field(default_factory=dict)
    moved_trials: dict[int, Values] = field(default_factory=dict)
    ended_trials: list[Values] = field(default_factory=list)
    new_leases: list[Values] = field(default_factory=list)
    ended_leases: list[str] = field(default_factory=list)
    swarm: Values = field(default_factory=dict)


def no_such_study(study_id: str) -> NotFoundError:
    return NotFoundError(f"there is no study {study_id!r}")


def study_row(database: Database, statement: Executable, study_id: str) -> Record:
    row = database.row(statement, study=study_id)
    if row is None:
        raise no_such_study(study_id)
    return row


def _update(table: Table) -> Update:
    return update(table).where(table.c.study_id == bindparam("study"))


_VERSION = select(progress.c.version, NOW.label("now")).where(progress.c.study_id == bindparam("study"))
_LOAD = (
    select(studies, progress.c.version, *swarms.c["ledger", "state", "changes"], NOW.label("now"))
    .select_from(studies.join(progress).join(swarms))
    .where(studies.c.id == bindparam("study"))
)
_PARAMS = select(trials.c.number, trials.c.params).where(trials.c.study_id == bindparam("study"))
_SAVE_PROGRESS = (
    _update(progress)
    .where(progress.c.version == bindparam("loaded"))
    .values(version=progress.c.version + 1, revision=progress.c.revision + bindparam("news"))
)
_SAVE_SWARM = _update(swarms)
_ADD_LEASE = insert(leases).values(granted_at=NOW, expires_at=NOW + bindparam("duration"))
_END_LEASE = delete(leases).where(leases.c.id == bindparam("lease"))


class Records:
    def __init__(self, database: Database) -> None:
        self._database = database

    def version(self, study_id: str) -> Record:
        return study_row(self._database, _VERSION, study_id)

    def load(self, study_id: str) -> Record:
        return study_row(self._database, _LOAD, study_id)

    def params(self, study_id: str, numbers: list[int]) -> dict[int, Params]:
        rows = self._database.rows(_PARAMS.where(trials.c.number.in_(numbers)), study=study_id)
        return {row.number: row.params for row in rows}

    def tried(self, study_id: str, numbers: range) -> list[Params]:
        """The params of those trials, but for the cancelled ones, which may be proposed again."""
        within = trials.c.number.between(numbers.start, numbers.stop - 1)
        rows = self._database.rows(_PARAMS.where(within, trials.c.state != "cancelled"), study=study_id)
        return [row.params for row in rows]

    def outcomes(self, study_id: str, numbers: list[int]) -> list[Record]:
        columns = trials.c["number", "state", "attempts", "lease", "value", "metrics", "error"]
        query = select(*columns).where(trials.c.study_id == study_id, trials.c.number.in_(numbers))
        return self._database.rows(query)

    def by_idempotency_key(self, key: str) -> Record | None:
        return self._database.row(
            select(*studies.c["id", "submitted"]).where(studies.c.idempotency_key == key)
        )

    def create(self, study: Values, summary: Values, swarm: Values, writes: Writes) -> None:
        owner = {"study_id": study["id"]}
        try:
            with self._database.transaction() as connection:
                connection.execute(insert(studies).values(created_at=NOW), study)
                connection.execute(insert(progress), owner | summary | {"version": 0, "revision": 0})
                connection.execute(insert(swarms), owner | swarm | {"changes": {}})
                _save_rows(connection, study["id"], writes)
        except IntegrityError:
            raise DuplicateError from None

    def save(self, study_id: str, loaded: int, summary: Values, news: bool, writes: Writes) -> None:
        """Save a step taken from version `loaded`. The first statement locks the study's row."""
        owner = {"study": study_id}
        try:
            with self._database.transaction() as connection:
                guarded = owner | summary | {"loaded": loaded, "news": int(news)}
                if not connection.execute(_SAVE_PROGRESS, guarded).rowcount:
                    raise StaleError
                connection.execute(_SAVE_SWARM, owner | writes.swarm)
                _save_rows(connection, study_id, writes)
        except IntegrityError:  # the same claim, granted meanwhile in another study
            raise DuplicateError from None

    def delete(self, study_id: str) -> None:
        with self._database.transaction() as connection:
            # Taken first, as in `save`, so that the two cannot deadlock.
            if not connection.execute(delete(progress).where(progress.c.study_id == study_id)).rowcount:
                raise no_such_study(study_id)
            connection.execute(delete(studies).where(studies.c.id == study_id))


def _save_rows(connection: Connection, study_id: str, writes: Writes) -> None:
    moved = [{"study": study_id, "trial": number} | row for number, row in writes.moved_trials.items()]
    add_trials(connection, list(writes.new_trials.values()))
    change_trials(connection, moved)
    change_trials(connection, writes.ended_trials)
    if writes.ended_leases:
        connection.execute(_END_LEASE, [{"lease": lease} for lease in writes.ended_leases])
    if writes.new_leases:
        connection.execute(_ADD_LEASE, writes.new_leases)
