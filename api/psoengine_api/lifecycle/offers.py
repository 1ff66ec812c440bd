"""Proposes trials and leases them out."""

from psoengine.spec.work import CONCLUSION, MOST_BATCH, Lease, WorkerInfo
from psoengine_api.lifecycle.ledger import Batch
from psoengine_api.lifecycle.study import Study

_BATCH_SECONDS = 0.25
# A swarm learns only from results that have returned, so batches hold a small share of the budget.
_BUDGET_SHARE_IN_FLIGHT = 0.04
_FEWEST_BATCHES = 4


def grant(study: Study, lease_id: str, worker: WorkerInfo | None, seconds: float) -> Batch | None:
    """Lease the next batch to a worker, or the next single trial to an outside program."""
    if not study.claimable:
        return None
    name = worker.name if worker else None
    held: dict[str, object] = {"lease": lease_id, "worker": name, "started_at": study.now}
    batch = _take_waiting(study)
    if batch is None:
        batch = _propose(study, _batch_size(study) if worker else 1, held)
    elif not batch.concludes:
        study.writes.moved_trials |= {n: held | {"attempts": batch.attempt} for n in batch.numbers}
    if batch is None:
        return None
    for lost in study.ledger.batches:
        if lost.lease == lease_id:  # the claim was repeated after its first lease had run out
            lost.lease = None
    batch.status, batch.lease = "held", lease_id
    study.changed = True
    study.writes.new_leases.append(
        {
            "id": lease_id,
            "study_id": study.id,
            "worker_id": worker.id if worker else None,
            "first_trial": batch.numbers[0],
            "trials": len(batch.numbers),
            "seconds": seconds,
            "duration": seconds,
        }
    )
    return batch


def lease_document(study: Study, batch: Batch) -> Lease:
    assert batch.lease is not None
    checkpoints = study.ledger.checkpoints
    return Lease.model_construct(
        id=batch.lease,
        study=study.assignment,
        attempt=batch.attempt,
        trials=[(CONCLUSION, {})] if batch.concludes else list(study.params(batch.numbers).items()),
        leaders=list(study.ledger.leaders if batch.leaders is None else batch.leaders),
        checkpoints={number: checkpoints[number] for number in batch.numbers if number in checkpoints},
    )


def propose_ahead(study: Study) -> None:
    """Keep a reproducible study's window full, so that proposals follow results and never claims."""
    ledger = study.ledger
    while study.spec.reproducible and study.unproposed and ledger.counts.running < study.spec.most_in_flight:
        batch = _propose(study, 1, {"attempts": 0, "lease": None, "worker": None, "started_at": None})
        if batch is None:
            return
        batch.leaders = list(ledger.leaders)


def _take_waiting(study: Study) -> Batch | None:
    batches = study.ledger.batches
    waiting = next((batch for batch in batches if batch.status != "held"), None)
    if waiting is None:
        return None
    # A lost trial goes alone, so that one which kills its worker takes no other with it.
    lost = waiting.status == "lost"
    size = 1 if lost else _batch_size(study)
    batch = Batch(waiting.numbers[:size], attempt=waiting.attempt + lost, leaders=waiting.leaders)
    del waiting.numbers[:size]
    if not waiting.numbers:
        batches.remove(waiting)
    batches.append(batch)
    return batch


def _propose(study: Study, count: int, columns: dict[str, object]) -> Batch | None:
    count = min(count, study.unproposed)
    proposed = study.swarm.ask_many(count)
    study.changed = study.swarm_changed = True
    study.ledger.awaits_results = not proposed
    if not proposed:
        return None
    shared = {
        "study_id": study.id,
        "state": "running",
        "attempts": 1,
        "diversity": study.swarm.diversity,
        "restarts": study.swarm.restarts,
    } | columns
    for trial in proposed:
        row = {"number": trial.number, "params": trial.params, "particle": trial.particle}
        study.writes.new_trials[trial.number] = shared | row
    study.ledger.counts.running += len(proposed)
    batch = Batch([trial.number for trial in proposed])
    study.ledger.batches.append(batch)
    return batch


def _batch_size(study: Study) -> int:
    seconds = study.ledger.trial_seconds
    if seconds is None or study.swarm.strategy == "guided" or study.spec.reproducible:
        return 1
    sharers = max(len(study.held) + 1, _FEWEST_BATCHES)
    in_flight = min(study.spec.stop.budget * _BUDGET_SHARE_IN_FLIGHT, study.spec.most_in_flight)
    by_time = _BATCH_SECONDS / max(seconds, 1e-9)
    by_evidence = 2 * study.ledger.counts.spent
    return max(int(min(by_time, by_evidence, in_flight / sharers, MOST_BATCH, study.claimable)), 1)
