"""What must happen to studies when nobody calls: leases run out, and time limits pass."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from psoengine.errors import NotFoundError, UnavailableError
from psoengine_api.lifecycle import control, ending, results
from psoengine_api.lifecycle.keeper import Keeper
from psoengine_api.lifecycle.study import Study
from psoengine_api.store.roster import Roster

_INTERVAL = 0.25
_RELOAD_SECONDS = 60
_log = logging.getLogger(__name__)


class Sweeper:
    def __init__(self, keeper: Keeper, roster: Roster, lease_seconds: float, only: str | None = None) -> None:
        self._keeper = keeper
        self._roster = roster
        self._longest_gap = max(lease_seconds / 2, 4 * _INTERVAL)
        self._only = only

    def run(self, stopping: threading.Event) -> None:
        # The wall clock, because the monotonic one stands still while a laptop sleeps.
        swept_at = time.time() if self._only else 0.0
        while not stopping.wait(_INTERVAL):
            try:
                if time.time() - swept_at > self._longest_gap:
                    self._roster.forgive_silence()
                self.sweep()
                swept_at = time.time()
            except UnavailableError as error:
                swept_at = 0.0
                _log.warning("%s", error)
                stopping.wait(1)
            except Exception:
                _log.exception("the sweep failed")

    def sweep(self) -> None:
        expired = defaultdict(set)
        for study_id, lease_id in self._roster.expired():
            expired[study_id].add(lease_id)
        for study_id, lease_ids in expired.items():
            self._apply(study_id, partial(results.expire, lease_ids=lease_ids))
        for study_id in self._roster.due_for_tick():
            self._apply(study_id, _tick)
        if refused := self._roster.refused():
            alive = self._roster.alive()
            for demand in refused:
                if demand.private or not any(demand.suits(worker) for worker in alive):
                    self._apply(demand.id, partial(_face_refusal, private=demand.private))
        self._keeper.forget_idle()

    def _apply(self, study_id: str, step: Callable[[Study], None]) -> None:
        if self._only not in (None, study_id):
            return
        try:
            with suppress(NotFoundError, TimeoutError):  # a busy study gets its turn in a later sweep
                self._keeper.apply(study_id, step, patience=_INTERVAL)
        except UnavailableError:
            raise
        except Exception:  # one damaged study must not hold up the others
            _log.exception("the sweep failed", extra={"study": study_id})


def _tick(study: Study) -> None:
    study.changed = True
    ending.settle(study)


def _face_refusal(study: Study, private: bool) -> None:
    """No worker can load the objective. Only a study that has never had a result fails for that."""
    ledger = study.ledger
    if not ledger.unfit or study.held or ledger.state != "running":
        return
    error = next(iter(ledger.unfit.values()))
    if not ledger.counts.spent:
        ending.stop_search(study, "failures", "No worker could load the objective.")
        ending.finish(study, "failed", error)
    elif private:
        control.suspend(study, error)
    elif study.now - ledger.unfit_at > _RELOAD_SECONDS:
        control.resume(study)  # the same workers try again
