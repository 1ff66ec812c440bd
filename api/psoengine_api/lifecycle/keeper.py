"""Applies steps to studies: in memory, then in one transaction that fails if another server was quicker.

So the swarm's maths holds no database lock, and waits only for other steps of the same study.
"""

import logging
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from psoengine.errors import EXPLAINED_ERRORS, UnavailableError
from psoengine.spec.base import parse
from psoengine.spec.study import StudySpec
from psoengine.swarm import Swarm
from psoengine_api.lifecycle.ledger import LEDGER_FORMAT
from psoengine_api.lifecycle.study import Study, build_swarm
from psoengine_api.store.files import Files
from psoengine_api.store.records import Records, StaleError

ResultT = TypeVar("ResultT")
_TRIES = 100
_IDLE_SECONDS = 300
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Outdated:
    """A swarm that another server has overtaken. It still knows the points of the first `proposed` trials."""

    swarm: Swarm
    proposed: int
    cancelled: int


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    study: Study | None = None
    outdated: _Outdated | None = None
    version: int = -1
    used_at: float = field(default_factory=time.monotonic)


class Keeper:
    def __init__(self, records: Records, files: Files) -> None:
        self._records = records
        self._files = files
        self._entries: dict[str, _Entry] = {}
        self._work = threading.Condition()

    def apply(self, study_id: str, step: Callable[[Study], ResultT], patience: float = -1) -> ResultT:
        """Run `step` and commit what it wrote. It may run more than once, so it changes only the study.

        With `patience`, raise `TimeoutError` if other steps keep the study for that many seconds.
        """
        entry = self._entries.setdefault(study_id, _Entry())
        entry.used_at = time.monotonic()
        if not entry.lock.acquire(timeout=patience):
            raise TimeoutError
        try:
            for attempt in range(_TRIES):
                try:
                    return self._apply(study_id, entry, step)
                except StaleError:
                    time.sleep(random.uniform(0, 0.002 * attempt))
        finally:
            entry.lock.release()
        raise UnavailableError(f"study {study_id} is too busy")

    def _apply(self, study_id: str, entry: _Entry, step: Callable[[Study], ResultT]) -> ResultT:
        study = self._current(study_id, entry)
        entry.study = None  # put back only while it is known to match the database
        was_claimable, state = study.claimable, study.ledger.state
        before = _Outdated(study.swarm, study.ledger.proposed, study.ledger.counts.cancelled)
        try:
            result = step(study)
        except EXPLAINED_ERRORS:
            entry.study = None if study.changed else study
            raise
        if study.changed:
            study.writes.swarm |= study.stored_state()
            summary = study.summary()
            news = study.best_changed or study.ledger.state != state
            try:
                self._records.save(study_id, entry.version, summary, news, study.writes)
            except StaleError:
                if study.ledger.counts.cancelled == before.cancelled:
                    for number in study.writes.new_trials:
                        study.swarm.withdraw(number)
                    entry.outdated = before
                raise
            entry.version += 1
            for number, digest in study.spare_files:
                self._files.of_trial(study_id, number, digest).unlink(missing_ok=True)
            if summary["claimable"] and not was_claimable:
                self.announce_work()
            if study.ledger.state != state:
                facts = {"study": study_id, "stop_reason": study.ledger.stop_reason}
                _log.info("study %s", study.ledger.state, extra=facts)
        entry.study = study
        return result

    def _current(self, study_id: str, entry: _Entry) -> Study:
        if entry.study is not None:
            version, now = self._records.version(study_id)
            if version == entry.version:
                entry.study.begin(now)
                return entry.study
            ledger = entry.study.ledger
            entry.outdated = _Outdated(entry.study.swarm, ledger.proposed, ledger.counts.cancelled)
        outdated, entry.outdated, entry.study = entry.outdated, None, None
        return self._load(study_id, entry, outdated)

    def _load(self, study_id: str, entry: _Entry, outdated: _Outdated | None) -> Study:
        row = self._records.load(study_id)
        ledger = LEDGER_FORMAT.validate_json(row.ledger)
        planned = row.submitted | row.plan
        # The swarm is built as it first was, before any change is applied.
        spec = parse(StudySpec, planned)
        if outdated and outdated.cancelled == ledger.counts.cancelled:
            swarm, known, past = outdated.swarm, outdated.proposed, []
        else:
            swarm, known, past = build_swarm(spec), 0, row.warm_start
        swarm.load(row.state, keep_history=True)
        if swarm.needs_history:
            swarm.remember([*past, *self._records.tried(study_id, range(known, ledger.proposed))])
        if row.changes:
            spec = parse(StudySpec, planned | row.changes)
        swarm.budget = spec.stop.budget
        study = Study(study_id, spec, row.details, swarm, ledger, partial(self._records.params, study_id))
        study.changes = row.changes
        study.begin(row.now)
        entry.version = row.version
        return study

    def forget_idle(self) -> None:
        for study_id, entry in list(self._entries.items()):
            if time.monotonic() - entry.used_at > _IDLE_SECONDS:
                self._entries.pop(study_id, None)

    def announce_work(self) -> None:
        with self._work:
            self._work.notify_all()

    def wait_for_work(self, seconds: float) -> None:
        """Return early if this server frees some work. Work freed by another server is found by polling."""
        with self._work:
            self._work.wait(seconds)
