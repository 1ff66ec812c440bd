"""Keeps a few Celery tasks on each queue that has work which a live worker may run.

The broker's own count is what is topped up, so a flush or a restart mends itself and a backlog never grows.
"""

import logging
import threading
from collections import Counter
from typing import Any

from celery import Celery
from kombu.connection import Connection

from psoengine.broker import TASK, celery_settings
from psoengine_api.lifecycle.keeper import Keeper
from psoengine_api.store.roster import Roster

_INTERVAL = 0.1
_LONGEST_REST = 2.0
_log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, broker_url: str, roster: Roster, keeper: Keeper) -> None:
        self._celery = Celery(set_as_current=False)
        self._celery.conf.update(celery_settings(broker_url))
        self._roster = roster
        self._keeper = keeper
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
        work = self._roster.work()
        alive = self._roster.alive() if work else []
        wanted: Counter[str] = Counter()
        for demand in work:
            slots = sum(worker.slots for worker in alive if demand.suits(worker))
            wanted[demand.queue] = max(wanted[demand.queue], min(demand.claimable, slots))
        for queue, count in wanted.items():
            # Not passive: Redis has no empty lists, so an empty queue would count as missing.
            channel: Any = connection.default_channel
            waiting = channel.queue_declare(queue).message_count
            for _ in range(count - waiting):
                self._celery.send_task(TASK, queue=queue, connection=connection)
