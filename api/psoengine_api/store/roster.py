"""Workers, their leases, and the studies that have work for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, delete, or_, select, update

from psoengine.objectives.permissions import allows
from psoengine.spec import views
from psoengine.spec.work import WorkerInfo
from psoengine_api.store.database import NOW, Database, Record
from psoengine_api.store.schema import leases, progress, studies, workers

ALIVE_SECONDS = 10
_LISTED_SECONDS = 600
_TICK_SECONDS = 2


@dataclass(frozen=True)
class Demand:
    """A running study, and what a worker must offer to run it."""

    id: str
    kind: str
    needs: dict[str, list[str]]
    private: bool
    queue: str
    claimable: int
    leases: int
    unfit: dict[str, str]

    def allowed_on(self, worker: WorkerInfo) -> bool:
        return (
            self.queue in worker.queues
            and all(allows(worker.modules, module) for module in self.needs["modules"])
            and all(command in worker.commands for command in self.needs["commands"])
        )

    def suits(self, worker: WorkerInfo) -> bool:
        return self.allowed_on(worker) and worker.id not in self.unfit


DEMAND_COLUMNS = (
    *studies.c["id", "kind", "needs", "private"],
    *progress.c["queue", "claimable", "leases", "unfit"],
)
_RUNNING = select(*DEMAND_COLUMNS).join_from(progress, studies).where(progress.c.state == "running")
_CLAIMABLE = _RUNNING.where(progress.c.claimable > 0, studies.c.kind != "external")
_SHARED_WORK = _CLAIMABLE.where(~studies.c.private)
_OWN_WORK = _CLAIMABLE.where(studies.c.id == bindparam("study"))
_LEASE = select(leases.c.study_id).where(leases.c.id == bindparam("lease"))
_RENEW = update(leases).values(expires_at=NOW + leases.c.seconds)
_RENEW_THESE = _RENEW.where(leases.c.id.in_(bindparam("ids", expanding=True))).returning(leases.c.id)


class Roster:
    def __init__(self, database: Database) -> None:
        self._database = database
        seen = database.upsert(workers).values(seen_at=NOW)
        self._greeting = seen.on_conflict_do_update(index_elements=["id"], set_={"seen_at": NOW})

    def work(self, only: str | None = None) -> list[Demand]:
        """The studies with trials for workers to claim."""
        rows = (
            self._database.rows(_OWN_WORK, study=only)
            if only is not None
            else self._database.rows(_SHARED_WORK)
        )
        return [Demand(*row) for row in rows]

    def study_of_lease(self, lease_id: str) -> str | None:
        row = self._database.row(_LEASE, lease=lease_id)
        return row.study_id if row else None

    def renew(self, lease_ids: list[str], alive: Sequence[WorkerInfo] = ()) -> set[str]:
        """Extend the leases, note that those workers live, and return the leases that still exist."""
        with self._database.transaction() as connection:
            if alive:
                connection.execute(self._greeting, [{"id": worker.id, "info": worker} for worker in alive])
            return set(connection.scalars(_RENEW_THESE, {"ids": lease_ids})) if lease_ids else set()

    def forgive_silence(self) -> None:
        """Start every worker's lease afresh, after a time in which no heartbeat could have been heard."""
        with self._database.transaction() as connection:
            connection.execute(_RENEW.where(leases.c.worker_id.is_not(None)))

    def expired(self) -> list[Record]:
        return self._database.rows(select(*leases.c["study_id", "id"]).where(leases.c.expires_at < NOW))

    def due_for_tick(self) -> list[str]:
        """Studies whose clocks need winding, or whose time is up."""
        since = NOW - progress.c.ticked_at
        due = or_(since > _TICK_SECONDS, progress.c.elapsed + since >= progress.c.time_limit)
        query = select(progress.c.study_id).where(progress.c.state == "running", progress.c.leases > 0, due)
        return [row.study_id for row in self._database.rows(query)]

    def refused(self) -> list[Demand]:
        """Studies whose objective some worker could not load."""
        return [Demand(*row) for row in self._database.rows(_CLAIMABLE.where(progress.c.unfit != {}))]

    def alive(self) -> list[WorkerInfo]:
        rows = self._database.rows(select(workers.c.info).where(workers.c.seen_at > NOW - ALIVE_SECONDS))
        return [WorkerInfo.model_construct(**row.info) for row in rows]

    def dismiss(self, worker_id: str) -> None:
        """Remove a worker that is leaving, and those not seen for long."""
        gone = or_(workers.c.id == worker_id, workers.c.seen_at < NOW - _LISTED_SECONDS)
        with self._database.transaction() as connection:
            connection.execute(delete(workers).where(gone))

    def listing(self) -> list[views.Worker]:
        running: dict[str, list[dict[str, Any]]] = {}
        held = select(leases, progress.c.name).join(progress, progress.c.study_id == leases.c.study_id)
        for lease in self._database.rows(held.where(leases.c.worker_id.is_not(None))):
            running.setdefault(lease.worker_id, []).append(
                {
                    "study": lease.study_id,
                    "study_name": lease.name,
                    "trials": lease.trials,
                    "first_trial": lease.first_trial,
                    "since": lease.granted_at,
                }
            )
        silence = (NOW - workers.c.seen_at).label("silence")
        rows = self._database.rows(select(workers, silence).where(silence < _LISTED_SECONDS))
        return [
            views.Worker(
                **row.info,
                alive=row.silence < ALIVE_SECONDS,
                last_seen=row.seen_at,
                running=running.get(row.id, []),
            )
            for row in sorted(rows, key=lambda row: row.info["name"])
        ]
