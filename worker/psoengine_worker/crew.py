"""A worker's slots, and the loop of claim, run and report that Celery tasks and local runners share."""

import logging
import math
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

from psoengine.errors import EXPLAINED_ERRORS, ConflictError, NotFoundError
from psoengine.objectives.base import Permissions
from psoengine.spec.base import parse
from psoengine.spec.work import Claim, Lease, Offer, Report, Unfit, WorkerInfo, storable
from psoengine_worker.gateway import Gateway
from psoengine_worker.link import Link
from psoengine_worker.process import Confinement, UnwantedError
from psoengine_worker.runner import Runner, UnfitError

GRACE_SECONDS = 2.0
_IDLE_SECONDS = 20.0  # after which an evaluator gives its memory and its device back
_POLL_SECONDS = 0.5
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    name: str
    slots: int
    queues: Sequence[str] = ("default",)
    permissions: Permissions = field(default_factory=Permissions)
    confinement: Confinement = field(default_factory=lambda: Confinement(Path.cwd()))
    devices: Sequence[str] = ()


@dataclass
class _Slot:
    runner: Runner
    lock: threading.Lock = field(default_factory=threading.Lock)
    used_at: float = field(default_factory=time.monotonic)


class Crew:
    """As a context manager, it heartbeats from entry until its slots have stopped."""

    def __init__(self, gateway: Gateway, options: Options) -> None:
        info = {
            "id": secrets.token_hex(8),
            "name": options.name,
            "slots": options.slots,
            "queues": options.queues,
            "modules": options.permissions.modules,
            "commands": list(options.permissions.commands),
        }
        self.link = Link(gateway, parse(WorkerInfo, info))
        devices: Sequence[str | None] = options.devices or [None]
        confinements = [
            replace(options.confinement, device=devices[index % len(devices)])
            for index in range(options.slots)
        ]
        self._slots = [_Slot(Runner(self.link, options.permissions, each)) for each in confinements]
        self._closed = threading.Event()
        self._workers: list[threading.Thread] = []
        self._duties: list[threading.Thread] = []

    def __enter__(self) -> Self:
        self._duties = [_started(partial(self.link.keep_beating, self._closed)), _started(self._close_idle)]
        return self

    def __exit__(self, *_: object) -> None:
        if not self.link.is_stopping:
            self.link.stop(0)
        for thread in self._workers:
            thread.join()
        self._closed.set()
        for thread in self._duties:
            thread.join()
        for slot in self._slots:
            slot.runner.close(gently=True)

    def prepare(self, kind: str) -> None:
        """Let the first slot import its libraries while the study is still being planned."""
        self._slots[0].runner.prepare(kind)

    def work_locally(self, wait_for_work: Callable[[float], None]) -> None:
        """Keep every slot claiming, with no broker to say when."""

        def claim_for_ever(slot: _Slot) -> None:
            while not self.link.is_stopping:
                with slot.lock:
                    self._work(slot, math.inf)
                if not self.link.is_stopping:
                    wait_for_work(_POLL_SECONDS)

        self._workers += [_started(partial(claim_for_ever, slot)) for slot in self._slots]

    def work_for(self, seconds: float) -> None:
        """One Celery task: claim in a free slot for about that long, or for one long trial."""
        with self._free_slot() as slot:
            rest = self._work(slot, time.monotonic() + seconds)
        time.sleep(rest)

    @contextmanager
    def _free_slot(self) -> Iterator[_Slot]:
        # The first free one, so that a few busy slots stay warm and the rest can be closed.
        while not (slot := next((slot for slot in self._slots if slot.lock.acquire(blocking=False)), None)):
            time.sleep(0.01)
        try:
            yield slot
        finally:
            slot.lock.release()

    def _work(self, slot: _Slot, until: float) -> float:
        """Returns how long the server asks this slot to rest."""
        try:
            claim = self._claim(slot, until)
            if claim is None:
                return 0
            offer = self.link.persist(partial(self.link.gateway.claim, claim), lambda: self.link.is_stopping)
            while offer.lease:
                with self.link.holding(offer.lease.id):
                    offer = self._serve(slot, offer.lease, until)
                slot.used_at = time.monotonic()
            return offer.rest
        except UnwantedError:
            return 0
        except EXPLAINED_ERRORS as error:
            _log.error("the server refused: %s", error, extra={"worker": self.link.info.name})
        except Exception:
            _log.exception("a slot failed; its lease will run out", extra={"worker": self.link.info.name})
            slot.runner.close()
        return _POLL_SECONDS

    def _serve(self, slot: _Slot, lease: Lease, until: float) -> Offer:
        report = Report(study=lease.study.id, lease=lease.id, attempt=lease.attempt)
        facts = {"study": lease.study.id, "trial": lease.trials[0][0], "trials": len(lease.trials)}
        _log.debug("running", extra=facts | {"attempt": lease.attempt})
        try:
            report.results = slot.runner.run(lease)
        except UnfitError as error:
            _log.warning("cannot load the objective: %s", error, extra=facts)
            report.unfit = Unfit(worker=self.link.info.id, error=storable(str(error)))
        report.next = self._claim(slot, until)
        with suppress(ConflictError, NotFoundError):
            return self.link.persist(partial(self.link.gateway.report, report))
        _log.info("the results came too late to count", extra=facts)
        # An earlier try may have been granted this claim before its reply was lost.
        return self.link.persist(partial(self.link.gateway.claim, report.next)) if report.next else Offer()

    def _claim(self, slot: _Slot, until: float) -> Claim | None:
        if self.link.is_stopping or time.monotonic() > until:
            return None
        return Claim(lease=secrets.token_hex(12), worker=self.link.info, warm=slot.runner.warm_study)

    def _close_idle(self) -> None:
        while not self._closed.wait(1):
            for slot in self._slots:
                if time.monotonic() - slot.used_at > _IDLE_SECONDS and slot.lock.acquire(blocking=False):
                    try:
                        slot.runner.close(gently=True)
                    finally:
                        slot.lock.release()


def _started(target: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=target, daemon=True)
    thread.start()
    return thread
