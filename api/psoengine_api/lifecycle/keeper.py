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
from psoengine_api.lifecycle.ledger import LEDGER_FORMAT
from psoengine_api.lifecycle.study import Study, build_swarm
from psoengine_api.store.files import Files
from psoengine_api.store.records import Records, StaleError

ResultT = TypeVar("ResultT")
_TRIES = 100
_IDLE_SECONDS = 300
_log = logging.getLogger(__name__)


@dataclass
class _Entry:
    lock: threading.Lock = field(default_factory=threading.Lock)
    study: Study | None = None
    version: int = -1
    used_at: float = field(default_factory=time.monotonic)


class Keeper:
    def __init__(self, records: Records, files: Files) -> None:
        self._records = records
        self._files = files
        self._entries: dict[str, _Entry] = {}
        self._work = threading.Condition()

    def apply(self, study_id: str, step: Callable[[Study], ResultT]) -> ResultT:
        """Run `step` and commit what it wrote. It may run more than once, so it changes only the study."""
        entry = self._entries.setdefault(study_id, _Entry())
        entry.used_at = time.monotonic()
        with entry.lock:
            for attempt in range(_TRIES):
                try:
                    return self._apply(study_id, entry, step)
                except StaleError:
                    time.sleep(random.uniform(0, 0.002 * attempt))
        raise UnavailableError(f"study {study_id} is too busy")

    def _apply(self, study_id: str, entry: _Entry, step: Callable[[Study], ResultT]) -> ResultT:
        study = self._current(study_id, entry)
        entry.study = None  # put back only while it is known to match the database
        was_claimable, state = study.claimable, study.ledger.state
        try:
            result = step(study)
        except EXPLAINED_ERRORS:
            entry.study = None if study.changed else study
            raise
        if study.changed:
            study.writes.swarm |= study.stored_state()
            summary = study.summary()
            news = study.best_changed or study.ledger.state != state
            self._records.save(study_id, entry.version, summary, news, study.writes)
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
        entry.study = None
        row = self._records.load(study_id)
        planned = row.submitted | row.plan
        # The swarm is built as it first was, before any change is applied.
        spec = parse(StudySpec, planned)
        swarm = build_swarm(spec)
        swarm.load(row.state)
        if swarm.needs_history:
            swarm.remember([*row.warm_start, *self._records.params(study_id).values()])
        if row.changes:
            spec = parse(StudySpec, planned | row.changes)
            swarm.budget = spec.stop.budget
        ledger = LEDGER_FORMAT.validate_json(row.ledger)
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
