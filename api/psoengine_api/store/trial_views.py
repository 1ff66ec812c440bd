"""Trials as users see them."""

from collections.abc import Iterator
from typing import Literal

from sqlalchemy import select, tuple_

from psoengine.errors import InputError, NotFoundError
from psoengine.spec.views import LoggedTrial, Page, Trial, TrialState
from psoengine_api.store.database import Database, Record
from psoengine_api.store.records import Records
from psoengine_api.store.schema import trials

SortKey = Literal["number", "value", "seconds"]
_SHOWN = [trials.c[name] for name in Trial.model_fields if name != "id"]
_CHUNK = 2_000


class TrialViews:
    def __init__(self, database: Database, records: Records) -> None:
        self._database = database
        self._records = records

    def get(self, study_id: str, number: int) -> LoggedTrial:
        query = select(*_SHOWN, trials.c.log).where(trials.c.study_id == study_id, trials.c.number == number)
        row = self._database.row(query)
        if row is None:
            raise NotFoundError(f"there is no trial '{study_id}-{number}'")
        return LoggedTrial(id=f"{study_id}-{number}", **row._asdict())

    def page(
        self,
        study_id: str,
        limit: int,
        after: int | None = None,
        state: TrialState | None = None,
        sort: SortKey = "number",
        descending: bool = False,
    ) -> Page[Trial, int]:
        """`after` is a trial's number. Sorting by a column leaves out the trials that lack it."""
        self._records.version(study_id)
        keys = [trials.c.number] if sort == "number" else [trials.c[sort], trials.c.number]
        query = select(*_SHOWN).where(trials.c.study_id == study_id)
        if sort != "number":
            query = query.where(keys[0].is_not(None))
        if state:
            query = query.where(trials.c.state == state)
        if state == "failed":
            query = query.where(trials.c.error.is_not(None))  # the same trials, but this has an index
        if after is not None:
            last = (after,) if sort == "number" else (getattr(self.get(study_id, after), sort), after)
            if last[0] is None:
                raise InputError(f"trial {after} has no {sort}", "after")
            query = query.where(tuple_(*keys) < last if descending else tuple_(*keys) > last)
        order = [key.desc() if descending else key for key in keys]
        rows = self._database.rows(query.order_by(*order).limit(limit + 1))
        items = [Trial(id=f"{study_id}-{row.number}", **row._asdict()) for row in rows[:limit]]
        return Page[Trial, int](items=items, next=items[-1].number if len(rows) > limit else None)

    def chunks(self, study_id: str, *columns: str) -> Iterator[list[Record]]:
        """The number and these columns of every trial, in order, a few thousand at a time."""
        query = select(*trials.c["number", *columns]).where(trials.c.study_id == study_id)
        query = query.order_by(trials.c.number).limit(_CHUNK)
        after = -1
        while rows := self._database.rows(query.where(trials.c.number > after)):
            yield rows
            after = rows[-1].number

    def best_completed(self, study_id: str, limit: int, descending: bool) -> list[Record]:
        order = trials.c.value.desc() if descending else trials.c.value
        query = select(*trials.c["params", "value", "metrics"]).where(trials.c.study_id == study_id)
        return self._database.rows(query.where(trials.c.state == "completed").order_by(order).limit(limit))
