"""Keeps a few Celery tasks on each queue that has work which a live worker may run.

The broker's own count is what is topped up, so a flush or a restart mends itself and a backlog never grows.
"""

import logging
import threading
import time
from collections import Counter, defaultdict
from typing import Any

from celery import Celery
from kombu.connection import Connection

from psoengine.broker import TASK, celery_settings
from psoengine.spec.work import WorkerInfo
from psoengine_api.lifecycle.keeper import Keeper
from psoengine_api.store.roster import Roster

_INTERVAL = 0.1
_ROSTER_SECONDS = 0.5
_LISTED_A_SECOND = 200
_MOST_WAITING = 64
_LONGEST_REST = 2.0
_log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, broker_url: str, roster: Roster, keeper: Keeper) -> None:
        self._celery = Celery(set_as_current=False)
        self._celery.conf.update(celery_settings(broker_url))
        self._roster = roster
        self._keeper = keeper
        self._groups: list[list[WorkerInfo]] = []
        self._list_at = 0.0
        self.fault: str | None = None

    def run(self, stopping: threading.Event) -> None:
        rest = _INTERVAL
        while not stopping.is_set():
            try:
                with self._celery.connection_for_write() as connection:
                    connection.ensure_connection(max_retries=0)
                    while not stopping.is_set():
                        self._top_up(connection)
                        self.fault, rest = None, _INTERVAL
                        stopping.wait(_INTERVAL / 10)  # bounds the rate at which work may wake this loop
                        self._keeper.wait_for_work(_INTERVAL)
            except Exception as error:  # kombu, redis and the store each raise their own kinds
                if self.fault is None:
                    _log.warning("cannot dispatch, and will keep trying: %s", error)
                self.fault = str(error)
                stopping.wait(rest)
                rest = min(2 * rest, _LONGEST_REST)

    def _top_up(self, connection: Connection) -> None:
        wanted: Counter[str] = Counter()
        for demand in self._roster.work():
            slots = sum(
                worker.slots
                for alike in self._live_workers()
                if demand.allowed_on(alike[0])
                for worker in alike[: _MOST_WAITING + len(demand.unfit)]
                if worker.id not in demand.unfit
            )
            wanted[demand.queue] = max(wanted[demand.queue], min(demand.claimable, slots, _MOST_WAITING))
        for queue, count in wanted.items():
            # Not passive: Redis has no empty lists, so an empty queue would count as missing.
            channel: Any = connection.default_channel
            waiting = channel.queue_declare(queue).message_count
            for _ in range(count - waiting):
                self._celery.send_task(TASK, queue=queue, connection=connection)

    def _live_workers(self) -> list[list[WorkerInfo]]:
        """In groups that may run the same studies, so that hundreds of workers cost no more than one."""
        if time.monotonic() > self._list_at:
            groups, alive = defaultdict(list), self._roster.alive()
            for worker in alive:
                groups[tuple(worker.queues), tuple(worker.modules), tuple(worker.commands)].append(worker)
            self._groups = list(groups.values())
            self._list_at = time.monotonic() + max(_ROSTER_SECONDS, len(alive) / _LISTED_A_SECOND)
        return self._groups
