"""Where workers claim, heartbeat and report: over HTTP, or directly when they run in the server."""

import logging
import time
from functools import partial
from pathlib import Path
from typing import IO

from psoengine.errors import ConflictError, InputError, NotFoundError, UnavailableError
from psoengine.spec.work import CONCLUSION, Claim, Heartbeat, HeartbeatReply, Lease, Offer, Report
from psoengine_api.lifecycle import control, ending, offers, results
from psoengine_api.lifecycle.keeper import Keeper
from psoengine_api.lifecycle.ledger import Batch
from psoengine_api.lifecycle.study import Study
from psoengine_api.lifecycle.turns import Turns
from psoengine_api.store.files import Files
from psoengine_api.store.records import DuplicateError, Records
from psoengine_api.store.roster import Demand, Roster

_LONGEST_HEARTBEAT = 3.0
_HEARTBEATS_PER_LEASE = 8
_REST_SECONDS = 1.0
_MOST_UNFIT = 1_000
_SHUN_SECONDS = 60
_log = logging.getLogger(__name__)


class Desk:
    only: str | None = None
    """Set by `tune`, whose runners take its own study and no other, and are not listed as workers."""

    def __init__(
        self, keeper: Keeper, records: Records, roster: Roster, files: Files, lease_seconds: float
    ) -> None:
        self._keeper = keeper
        self._records = records
        self._roster = roster
        self._files = files
        self._lease_seconds = lease_seconds
        self._turns = Turns()
        self._shunned: dict[str, float] = {}

    def claim(self, claim: Claim) -> Offer:
        if study_id := self._roster.study_of_lease(claim.lease):
            return Offer(lease=self._grant(study_id, claim))
        work = self._work()
        suitable = [demand for demand in work if demand.suits(claim.worker)]
        only_for_others = not suitable and any(demand.queue in claim.worker.queues for demand in work)
        while suitable:
            with self._turns.take(suitable, claim.warm) as chosen:
                if lease := self._grant(chosen.id, claim):
                    return Offer(lease=lease)
            suitable.remove(chosen)
        return Offer(rest=_REST_SECONDS if only_for_others else 0)

    def _work(self) -> list[Demand]:
        now = time.monotonic()
        return [demand for demand in self._roster.work(self.only) if self._shunned.get(demand.id, now) <= now]

    def _lease(self, study: Study, claim: Claim) -> Lease | None:
        batch = next((batch for batch in study.held if batch.lease == claim.lease), None)
        if batch is None:
            ending.settle(study)
            batch = offers.grant(study, claim.lease, claim.worker, self._lease_seconds)
        if batch is None:
            ending.settle(study)
            return None
        return offers.lease_document(study, batch)

    def _grant(self, study_id: str, claim: Claim) -> Lease | None:
        try:
            return self._keeper.apply(study_id, lambda study: self._lease(study, claim))
        except NotFoundError:
            return None
        except DuplicateError:
            raise UnavailableError(f"claim {claim.lease} is being granted already") from None
        except UnavailableError:
            raise
        except Exception as error:  # it holds the fewest slots, so it would stand in every claim's way
            _log.exception("cannot propose a trial", extra={"study": study_id})
            try:
                self._keeper.apply(
                    study_id, partial(control.suspend, error=f"cannot propose a trial: {error!r}")
                )
            except Exception:
                self._shunned[study_id] = time.monotonic() + _SHUN_SECONDS
            return None

    def report(self, report: Report) -> Offer:
        if report.next and self._turns.keeps(report.study, self._work(), report.next):
            if lease := self._report_and_stay(report, report.next):
                return Offer(lease=lease)
        else:
            self._keeper.apply(report.study, lambda study: self._take_report(study, report))
        return self.claim(report.next) if report.next else Offer()

    def _report_and_stay(self, report: Report, claim: Claim) -> Lease | None:
        """Take the report and grant more of the same study, in one commit."""

        def step(study: Study) -> Lease | None:
            taken = self._take_report(study, report)
            fits = study.spec.queue in claim.worker.queues and claim.worker.id not in study.ledger.unfit
            return self._lease(study, claim) if taken and fits else None

        try:
            return self._keeper.apply(report.study, step)
        except UnavailableError:
            raise
        except Exception:  # a fault in proposing must not cost the results; the claim will meet it again
            self._keeper.apply(report.study, lambda study: self._take_report(study, report))
            return None

    def _take_report(self, study: Study, report: Report) -> bool:
        """False if it was taken before."""
        numbers = {result.number for result in report.results}
        if len(numbers) < len(report.results):
            raise InputError("a trial is reported twice", "results")
        batch = _batch_under(study, report.lease)
        if batch is None or batch.attempt != report.attempt or not numbers.intersection(batch.numbers):
            if numbers and not self._was_taken(study, report):
                raise ConflictError(f"lease {report.lease} was superseded or cancelled")
            if numbers or batch is None:
                return False
        # Of a lost batch, only the trials that have not been offered again still count.
        current = set(batch.numbers)
        if batch.status == "held" and not numbers <= current:
            raise InputError("a trial does not belong to this lease", "results")
        model = report.results[0].model if batch.concludes and report.results else None
        if model and not self._files.of_trial(study.id, CONCLUSION, model).exists():
            raise InputError("no such file was uploaded", "results.0.model")
        if report.unfit and len(study.ledger.unfit) < _MOST_UNFIT:
            study.ledger.unfit[report.unfit.worker] = report.unfit.error
            study.ledger.unfit_at = study.now
        results.accept(study, batch, [result for result in report.results if result.number in current])
        return True

    def _was_taken(self, study: Study, report: Report) -> bool:
        """Whether this report has been committed before, and only the reply was lost."""
        counted = [result.number for result in report.results if not result.crashed]
        early = {arrival.lease for arrival in study.ledger.early.values()}
        if not counted or report.lease in early or report.lease == study.ledger.model_lease:
            return True
        rows = self._records.outcomes(study.id, counted)
        return any(row.state != "running" and row.lease == report.lease for row in rows)

    def heartbeat(self, heartbeat: Heartbeat) -> HeartbeatReply:
        return self.heartbeats([heartbeat])[0]

    def heartbeats(self, beats: list[Heartbeat]) -> list[HeartbeatReply]:
        listed = [beat.worker for beat in beats if self.only is None and not beat.leaving]
        kept = self._roster.renew([key for beat in beats for key in beat.leases], listed)
        for beat in beats:
            if beat.leaving:
                self._roster.dismiss(beat.worker.id)
        interval = min(self._lease_seconds / _HEARTBEATS_PER_LEASE, _LONGEST_HEARTBEAT)
        return [
            HeartbeatReply(revoked=[key for key in beat.leases if key not in kept], interval=interval)
            for beat in beats
        ]

    def fetch(self, lease_id: str, digest: str) -> Path:
        """The study's table, or a checkpoint of one of the lease's trials. A lease opens no other file."""

        def step(study: Study) -> Path:
            batch = _held_batch(study, lease_id)
            if digest == study.spec.dataset:
                return self._files.dataset(digest)
            for number in batch.numbers:
                if study.ledger.checkpoints.get(number) == digest:
                    return self._files.of_trial(study.id, number, digest)
            raise NotFoundError(f"lease {lease_id} has no file {digest}")

        path = self._keeper.apply(self._study_of(lease_id), step)
        if not path.exists():
            raise NotFoundError(f"the file {digest} is missing from the server's home")
        return path

    def upload(self, lease_id: str, number: int, source: IO[bytes]) -> str:
        """Keep a trial's checkpoint, or the conclusion's model, and return its digest."""
        study_id = self._study_of(lease_id)

        def step(study: Study, digest: str) -> None:
            if number not in _held_batch(study, lease_id).numbers:
                raise ConflictError(f"trial {number} does not belong to lease {lease_id}")
            before = study.ledger.checkpoints.get(number)
            if number != CONCLUSION and before != digest:
                study.ledger.checkpoints[number] = digest
                study.spare_files += [(number, before)] if before else []
                study.changed = True

        with self._files.receive(source) as incoming:
            destination = self._files.of_trial(study_id, number, incoming.digest)
            is_new = not destination.exists()
            incoming.keep_as(destination)
        try:
            self._keeper.apply(study_id, lambda study: step(study, incoming.digest))
        except (ConflictError, NotFoundError):
            if is_new:
                destination.unlink(missing_ok=True)
            raise
        return incoming.digest

    def wait_for_work(self, seconds: float) -> None:
        self._keeper.wait_for_work(seconds)

    def _study_of(self, lease_id: str) -> str:
        study_id = self._roster.study_of_lease(lease_id)
        if study_id is None:
            raise ConflictError(f"lease {lease_id} has ended")
        return study_id


def _batch_under(study: Study, lease_id: str) -> Batch | None:
    return next((batch for batch in study.ledger.batches if batch.lease == lease_id), None)


def _held_batch(study: Study, lease_id: str) -> Batch:
    batch = _batch_under(study, lease_id)
    if batch is None or batch.status != "held":
        raise ConflictError(f"lease {lease_id} has ended")
    return batch
