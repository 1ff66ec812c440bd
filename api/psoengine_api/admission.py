"""Keeps hundreds of workers from crowding out other requests.

Every running thread competes for the interpreter, so workers' calls wait on the event loop, where waiting is
free, and only a few run at a time.
"""

import asyncio
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread

from psoengine.spec.work import Claim, Heartbeat, HeartbeatReply, Offer, Report
from psoengine_api.lifecycle.desk import Desk

_REPORT_THREADS = 3
_CLAIM_THREADS = 2
_MOST_HEARTBEATS = 30  # in one commit, whose leases must fit a statement's parameters
_HEARTBEAT_GAP = 0.1


class Admission:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._reporting, self._claiming = CapacityLimiter(_REPORT_THREADS), CapacityLimiter(_CLAIM_THREADS)
        self._study_turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._heartbeats: list[tuple[Heartbeat, asyncio.Future[HeartbeatReply]]] = []
        self._beating: asyncio.Task[None] | None = None

    async def claim(self, claim: Claim) -> Offer:
        return await to_thread.run_sync(self._desk.claim, claim, limiter=self._claiming)

    async def report(self, report: Report) -> Offer:
        # A study takes one step at a time anyway, and a busy one must not hold every thread.
        async with self._study_turns.setdefault(report.study, asyncio.Lock()):
            return await to_thread.run_sync(self._desk.report, report, limiter=self._reporting)

    async def heartbeat(self, heartbeat: Heartbeat) -> HeartbeatReply:
        reply: asyncio.Future[HeartbeatReply] = asyncio.get_running_loop().create_future()
        self._heartbeats.append((heartbeat, reply))
        if self._beating is None or self._beating.done():
            self._beating = asyncio.create_task(self._commit_heartbeats())
        return await asyncio.shield(reply)

    async def _commit_heartbeats(self) -> None:
        while batch := self._heartbeats[:_MOST_HEARTBEATS]:
            del self._heartbeats[:_MOST_HEARTBEATS]
            try:
                answers = await to_thread.run_sync(self._desk.heartbeats, [beat for beat, _ in batch])
            except Exception as error:
                for _, reply in batch:
                    reply.set_exception(error)
            else:
                for (_, reply), answer in zip(batch, answers, strict=True):
                    reply.set_result(answer)
            if len(self._heartbeats) < _MOST_HEARTBEATS:
                await asyncio.sleep(_HEARTBEAT_GAP)
