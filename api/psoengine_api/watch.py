"""Lets many requests wait for studies to change, at the cost of one query a tick."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from starlette.concurrency import run_in_threadpool

from psoengine.errors import UnavailableError
from psoengine_api.store.database import Record
from psoengine_api.store.study_views import StudyViews

_TICK = 0.05


class Watch:
    def __init__(self, studies: StudyViews) -> None:
        self._studies = studies
        self._waiters: dict[asyncio.Event, tuple[str, Callable[[Record], bool]]] = {}
        self._polling: asyncio.Task[None] | None = None
        self.closing = False

    async def until(self, study_id: str, has_changed: Callable[[Record], bool], seconds: float) -> None:
        """Return when `has_changed` holds for the study's `version` and `revision`, or it is deleted."""
        woken = asyncio.Event()
        self._waiters[woken] = study_id, has_changed
        if self._polling is None or self._polling.done():
            self._polling = asyncio.create_task(self._poll())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(woken.wait(), seconds)
        finally:
            del self._waiters[woken]

    async def _poll(self) -> None:
        while waiters := dict(self._waiters):
            with suppress(UnavailableError):
                watched = list({study_id for study_id, _ in waiters.values()})
                rows = {} if self.closing else await run_in_threadpool(self._studies.versions, watched)
                for woken, (study_id, has_changed) in waiters.items():
                    if study_id not in rows or has_changed(rows[study_id]):
                        woken.set()
            await asyncio.sleep(_TICK)
