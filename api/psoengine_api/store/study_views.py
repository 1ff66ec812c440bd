"""Studies as users see them. No view opens a swarm or counts trials, so none slows down as a study grows."""

from typing import Any

from sqlalchemy import bindparam, case, func, select, tuple_

from psoengine.spec.views import Best, Counts, Page, Study, StudyState, StudySummary
from psoengine.spec.work import WorkerInfo
from psoengine_api.store.database import Database, Record
from psoengine_api.store.records import study_row
from psoengine_api.store.roster import DEMAND_COLUMNS, Demand, Roster
from psoengine_api.store.schema import progress, studies, swarms

_STATUS = progress.c["state", "stop_reason", "message", "error"]
_ASSESSMENT = case((progress.c.model.is_not(None), swarms.c.assessment)).label("assessment")
_SUMMARY = select(
    *DEMAND_COLUMNS,
    *_STATUS,
    *studies.c["strategy", "direction", "created_at"],
    *progress.c["name", "budget", "time_limit", "counts", "elapsed", "finished_at", "model", "best"],
).join_from(studies, progress)
_ONE = studies.c.id == bindparam("study")
_WHOLE = (
    _SUMMARY.add_columns(*studies.c["submitted", "plan", "details", "notes"], swarms.c.changes, _ASSESSMENT)
    .join(swarms, swarms.c.study_id == studies.c.id)
    .where(_ONE)
)
_BEST = (
    select(*_STATUS, *progress.c["revision", "best"], studies.c.notes, _ASSESSMENT)
    .select_from(studies.join(progress).join(swarms))
    .where(_ONE)
)
_MODEL = select(*progress.c["state", "model"]).where(progress.c.study_id == bindparam("study"))


class StudyViews:
    def __init__(self, database: Database, roster: Roster) -> None:
        self._database = database
        self._roster = roster

    def get(self, study_id: str) -> Study:
        row = study_row(self._database, _WHOLE, study_id)
        summary = _summary(row, self._roster.alive() if row.claimable else [])
        submitted = row.submitted | row.changes
        return Study(**summary | {"submitted": submitted, "definition": submitted | row.plan | row.changes})

    def best(self, study_id: str) -> Best:
        columns = study_row(self._database, _BEST, study_id)._asdict()
        best = columns.pop("best") or {}
        return Best(**best | columns | {"study": study_id})

    def model(self, study_id: str) -> Record:
        """The study's state, and the digest of its model if that is ready."""
        return study_row(self._database, _MODEL, study_id)

    def page(
        self, limit: int, after: str | None = None, state: StudyState | None = None, search: str | None = None
    ) -> Page[StudySummary, str]:
        """Newest first. `after` is `created_at` and the id, so it outlives the study that it came from."""
        query = _SUMMARY.order_by(studies.c.created_at.desc(), studies.c.id.desc()).limit(limit + 1)
        if after:
            created_at, _, study_id = after.partition("_")
            query = query.where(tuple_(studies.c.created_at, studies.c.id) < (float(created_at), study_id))
        if state:
            query = query.where(progress.c.state == state)
        if search:
            query = query.where(progress.c.name.icontains(search, autoescape=True) | (studies.c.id == search))
        rows, alive = self._database.rows(query), self._roster.alive()
        following = f"{rows[limit - 1].created_at!r}_{rows[limit - 1].id}" if len(rows) > limit else None
        items = [StudySummary(**_summary(row, alive)) for row in rows[:limit]]
        return Page[StudySummary, str](items=items, next=following)

    def versions(self, study_ids: list[str]) -> dict[str, Record]:
        columns = progress.c["study_id", "version", "revision"]
        rows = self._database.rows(select(*columns).where(progress.c.study_id.in_(study_ids)))
        return {row.study_id: row for row in rows}

    def count_by_state(self) -> list[Record]:
        return self._database.rows(select(progress.c.state, func.count()).group_by(progress.c.state))

    def counts_by_queue(self) -> list[Record]:
        return self._database.rows(select(*progress.c["queue", "counts"]))


def _summary(row: Record, alive: list[WorkerInfo]) -> dict[str, Any]:
    counts = Counts(**row.counts)
    return row._asdict() | {
        "counts": counts,
        "waiting": _waiting(row, alive) if row.state == "running" else None,
        "seconds_left": _seconds_left(row, counts) if row.state == "running" else None,
        "has_model": row.model is not None,
    }


def _seconds_left(row: Record, counts: Counts) -> float | None:
    estimates = [row.time_limit - row.elapsed] if row.time_limit else []
    if counts.spent:
        estimates.append(row.elapsed / counts.spent * (row.budget - counts.spent))
    return max(min(estimates), 0) if estimates and not row.stop_reason else None


def _waiting(row: Record, alive: list[WorkerInfo]) -> str | None:
    if row.kind == "external":
        return "results to be told" if row.leases else "a program to ask for trials"
    if row.leases:
        return "the final model to be fitted" if row.stop_reason else None
    if row.private:
        return f"`psoengine tune --resume {row.id}`"
    demand = Demand(*row[: len(DEMAND_COLUMNS)])
    if any(demand.suits(worker) for worker in alive) or not row.claimable:
        return "a free worker"
    if demand.unfit:
        return f"a worker that can load its objective: {next(iter(demand.unfit.values()))}"
    flags = [f"--allow {module}" for module in demand.needs["modules"]]
    flags += [f"--allow-command {command}=..." for command in demand.needs["commands"]]
    return f"a worker on queue {demand.queue}" + (f" started with {' '.join(flags)}" if flags else "")
