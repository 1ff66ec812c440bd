"""The best so far, and following a study as it runs."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.sse import EventSourceResponse, ServerSentEvent
from starlette.concurrency import run_in_threadpool

from psoengine.errors import NotFoundError, UnavailableError
from psoengine.spec.views import ENDED, Best, StudySummary
from psoengine_api.routes.common import ServiceNeeded, StudyId
from psoengine_api.watch import Watch

router = APIRouter(prefix="/studies", tags=["studies"])
MOST_OPEN_WAITS = 500
LONGEST_WAIT = 300
_EVENT_GAP = 0.25
_QUIET_SECONDS = 5


@contextmanager
def _place(request: Request) -> Iterator[Watch]:
    state = request.app.state
    if state.open_waits >= MOST_OPEN_WAITS:
        raise HTTPException(429, f"a server holds at most {MOST_OPEN_WAITS} open waits and event streams")
    state.open_waits += 1
    try:
        yield state.watch
    finally:
        state.open_waits -= 1


@router.get("/{study_id}/best")
async def best(
    study_id: StudyId,
    service: ServiceNeeded,
    request: Request,
    wait: Annotated[float, Query(ge=0, le=LONGEST_WAIT)] = 0,
    since: Annotated[int | None, Query(ge=0)] = None,
) -> Best:
    """With `wait`, hold for up to that many seconds, until the best or the state changes.

    `since` is the `revision` that the caller already has, so that no change between two calls is missed.
    """
    found = await run_in_threadpool(service.studies.best, study_id)
    if not wait or found.state in ENDED or since not in (None, found.revision):
        return found
    with _place(request) as watch:
        await watch.until(study_id, lambda row: row.revision != found.revision, wait)
    return await run_in_threadpool(service.studies.best, study_id)


async def _stream_place(study_id: StudyId, service: ServiceNeeded, request: Request) -> AsyncIterator[Watch]:
    await run_in_threadpool(service.records.version, study_id)  # a 404 must come before the stream opens
    with _place(request) as watch:
        yield watch


@router.get("/{study_id}/events", response_class=EventSourceResponse)
async def events(
    study_id: StudyId, service: ServiceNeeded, watch: Annotated[Watch, Depends(_stream_place)]
) -> AsyncIterator[ServerSentEvent]:
    """A `study` event now and after each change, at most four a second, until the study ends."""
    sent = None
    with suppress(NotFoundError, UnavailableError):
        while not watch.closing:
            version = (await run_in_threadpool(service.records.version, study_id)).version
            study = StudySummary(**dict(await run_in_threadpool(service.studies.get, study_id)))
            if study != sent:
                yield ServerSentEvent(event="study", data=study)
                sent = study
            if study.state in ENDED:
                return
            await asyncio.sleep(_EVENT_GAP)
            await watch.until(study_id, lambda row, seen=version: row.version != seen, _QUIET_SECONDS)  # type: ignore[misc]
