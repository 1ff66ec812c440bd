"""A worker's standing with its server: heartbeats, retries, and leaving."""

import logging
import math
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from psoengine.errors import EXPLAINED_ERRORS, UnavailableError
from psoengine.spec.work import Heartbeat, WorkerInfo
from psoengine_worker.gateway import Gateway
from psoengine_worker.process import UnwantedError

ReplyT = TypeVar("ReplyT")
_LONGEST_RETRY_GAP = 1.0
_LAST_REPORT_SECONDS = 3.0
_log = logging.getLogger(__name__)


class Link:
    def __init__(self, gateway: Gateway, info: WorkerInfo) -> None:
        self.gateway = gateway
        self.info = info
        self.interval = 0.25
        self._held: set[str] = set()
        self._revoked: list[str] = []
        self._leave_at = math.inf
        self._fault: str | None = None

    @property
    def is_stopping(self) -> bool:
        return self._leave_at < math.inf

    def stop(self, grace: float) -> None:
        """Claim no more, and hand back what has not finished within `grace` seconds."""
        self._leave_at = min(self._leave_at, time.monotonic() + grace)

    def is_unwanted(self, lease_id: str) -> bool:
        return lease_id in self._revoked or time.monotonic() >= self._leave_at

    @contextmanager
    def holding(self, lease_id: str) -> Iterator[None]:
        self._held.add(lease_id)
        try:
            yield
        finally:
            self._held.discard(lease_id)

    def persist(self, call: Callable[[], ReplyT], is_futile: Callable[[], bool] = lambda: False) -> ReplyT:
        """Repeat a call until the server answers."""
        gap = 0.05
        while True:
            try:
                return call()
            except UnavailableError as error:
                self._note_fault(error)
                if is_futile() or time.monotonic() > self._leave_at + _LAST_REPORT_SECONDS:
                    raise UnwantedError from error
            time.sleep(random.uniform(gap / 2, gap))
            gap = min(2 * gap, _LONGEST_RETRY_GAP, self.interval)

    def beat(self) -> None:
        reply = self.gateway.heartbeat(Heartbeat(worker=self.info, leases=list(self._held)))
        self.interval, self._revoked, self._fault = reply.interval, reply.revoked, None

    def keep_beating(self, closed: threading.Event) -> None:
        while True:
            try:
                self.beat()
            except EXPLAINED_ERRORS as error:
                self._note_fault(error)
            except Exception:  # without heartbeats, every long trial would be lost
                _log.exception("the heartbeat failed")
            if closed.wait(self.interval):
                break
        with suppress(*EXPLAINED_ERRORS):
            self.gateway.heartbeat(Heartbeat(worker=self.info, leaving=True))

    def _note_fault(self, error: Exception) -> None:
        if self._fault is None:
            _log.warning("will keep trying: %s", error, extra={"worker": self.info.name})
        self._fault = str(error)
