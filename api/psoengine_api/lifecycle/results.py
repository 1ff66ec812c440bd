"""Takes in results, and takes back trials whose leases end without one."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from psoengine.spec.work import CONCLUSION, Result
from psoengine_api.lifecycle import ending, offers, standings
from psoengine_api.lifecycle.ledger import Arrival, Batch
from psoengine_api.lifecycle.study import Study

MOST_ATTEMPTS = 3
_log = logging.getLogger(__name__)


def accept(study: Study, batch: Batch, results: Sequence[Result]) -> None:
    """End the batch's lease with these results. Its other trials are handed back at no cost."""
    crashed = [result for result in results if result.crashed]
    arrivals = [Arrival(result, batch.attempt, batch.lease) for result in results if not result.crashed]
    reported = {result.number for result in results}
    handed_back = [number for number in batch.numbers if number not in reported]
    _release(study, batch)
    if handed_back:
        batch.status = "lost" if batch.status == "lost" else "free"
        study.ledger.batches.append(replace(batch, numbers=handed_back, lease=None))
    if crashed:
        arrivals += _lose(study, batch, crashed, None)
    _arrive(study, arrivals)


def expire(study: Study, lease_ids: set[str]) -> None:
    for batch in study.held:
        # An earlier batch's last failure may have ended the study, and this batch with it.
        if batch.lease in lease_ids and batch in study.ledger.batches:
            _release(study, batch)
            silence = [Result(number=number, error="its lease ran out") for number in batch.numbers]
            # The lease stays on the batch: a late result still counts until the next attempt starts.
            _arrive(study, _lose(study, batch, silence, batch.lease))


def _release(study: Study, batch: Batch) -> None:
    study.ledger.batches.remove(batch)
    study.changed = True
    if batch.lease:
        study.writes.ended_leases.append(batch.lease)


def _lose(study: Study, batch: Batch, losses: Sequence[Result], lease: str | None) -> list[Arrival]:
    numbers = [loss.number for loss in losses]
    facts = {"study": study.id, "trial": numbers[0], "trials": len(numbers), "attempt": batch.attempt}
    _log.warning("attempt lost: %s", losses[0].error, extra=facts)
    if batch.attempt < MOST_ATTEMPTS:
        study.ledger.batches.append(Batch(numbers, "lost", batch.attempt, lease, batch.leaders))
        return []
    verdict = f"gave up after {MOST_ATTEMPTS} lost attempts: "
    failures = [loss.model_copy(update={"error": f"{verdict}{loss.error}"}) for loss in losses]
    return [Arrival(failure, batch.attempt, None) for failure in failures]


def _arrive(study: Study, arrivals: list[Arrival]) -> None:
    ledger = study.ledger
    if arrivals and arrivals[0].result.number == CONCLUSION:
        ending.conclude(study, arrivals[0])
    elif not study.spec.reproducible:
        standings.record(study, arrivals)
        ending.settle(study)
    else:
        ledger.early |= {arrival.result.number: arrival for arrival in arrivals}
        while ledger.early and all(min(ledger.early) < batch.numbers[0] for batch in ledger.batches):
            standings.record(study, [ledger.early.pop(min(ledger.early))])
            ending.settle(study)
            offers.propose_ahead(study)
        ending.settle(study)
