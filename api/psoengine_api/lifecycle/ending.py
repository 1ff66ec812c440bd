"""Decides when a search is over, and sees the study to its last state."""

from psoengine.spec.views import StudyState
from psoengine.spec.work import CONCLUSION, Leader, Result
from psoengine_api.lifecycle import standings
from psoengine_api.lifecycle.ledger import Arrival, Batch
from psoengine_api.lifecycle.study import FITTED_KINDS, Study


def settle(study: Study) -> None:
    """End the search if a rule says so."""
    ledger = study.ledger
    if ledger.stop_reason or not (found := _reason_to_stop(study)):
        return
    stop_search(study, *found)
    counts = ledger.counts
    if counts.failed == counts.spent > 0:
        ledger.stop_reason = "failures"
        finish(study, "failed", f"all {counts.failed} trials failed, the first with: {ledger.first_error}")
    elif found[0] == "infeasible" and ledger.best is None:
        finish(study, "failed", ledger.message)
    elif ledger.best is None:
        lack = "No trial met the constraints." if counts.completed else "No trial was completed."
        ledger.message = f"{ledger.message} {lack}"
        # A completed study of these kinds promises a model.
        fitted = study.spec.objective.kind in FITTED_KINDS
        finish(study, "failed" if fitted else "completed", ledger.message if fitted else None)
    elif study.spec.objective.kind in FITTED_KINDS and ledger.model_trial != ledger.best["trial"]:
        _await_conclusion(study)
    else:
        finish(study, "completed")


def stop_search(study: Study, reason: str, message: str) -> None:
    """Cancel all that is in flight."""
    ledger = study.ledger
    ledger.stop_reason, ledger.message = reason, message
    early = [ledger.early.pop(number) for number in sorted(ledger.early)]
    numbers = [number for batch in ledger.batches for number in batch.numbers if number != CONCLUSION]
    if reason in ("target", "patience"):
        # Which later results have arrived depends on timing, and a reproducible study must not.
        standings.cancel_trials(study, [arrival.result for arrival in early])
    else:
        standings.record(study, early)
    study.writes.ended_leases += [batch.lease for batch in study.held if batch.lease]
    ledger.batches.clear()
    standings.cancel_trials(study, [Result(number=number) for number in numbers])


def conclude(study: Study, arrival: Arrival) -> None:
    """Take in the winner's final fit."""
    ledger, result = study.ledger, arrival.result
    ledger.model_lease = arrival.lease
    if result.error or not result.model:
        finish(study, "failed", f"the best trial's model could not be fitted: {result.error}")
        return
    assert ledger.best is not None
    if ledger.model and ledger.model != result.model:
        study.spare_files.append((CONCLUSION, ledger.model))
    ledger.model, ledger.model_trial = result.model, ledger.best["trial"]
    study.writes.swarm["assessment"] = result.assessment
    finish(study, "completed")


def finish(study: Study, state: StudyState, error: str | None = None) -> None:
    ledger = study.ledger
    ledger.state, ledger.error, ledger.finished_at = state, error, study.now
    ledger.unfit.clear()
    study.changed = True


def _await_conclusion(study: Study) -> None:
    ledger, best = study.ledger, study.ledger.best
    assert best is not None
    others = [leader for leader in ledger.leaders if leader.number != best["trial"]]
    curve = next((leader.curve for leader in ledger.leaders if leader.number == best["trial"]), [])
    winner = Leader(number=best["trial"], params=best["params"], value=best["value"] or 0.0, curve=curve)
    ledger.batches.append(Batch([CONCLUSION], leaders=[winner, *others]))


def _reason_to_stop(study: Study) -> tuple[str, str] | None:
    ledger, stop, counts = study.ledger, study.spec.stop, study.ledger.counts
    best = ledger.best
    if best and stop.target is not None and study.sign * best["value"] <= study.sign * stop.target:
        return "target", f"The target of {stop.target:g} was reached."
    if not counts.running:
        if counts.spent >= stop.budget:
            return "trials", f"The budget of {stop.budget:,} trials is spent."
        if study.looks_broken:
            return "failures", "Every trial failed."
        if study.swarm.stop_reason:
            return study.swarm.stop_reason, study.swarm.stop_detail or ""
    if best and stop.patience and counts.spent - ledger.last_gain_at >= stop.patience:
        return "patience", f"The last {stop.patience:,} trials brought no gain."
    # A study that owes a model outlasts its time limit until one trial is completed.
    owes_model = study.spec.objective.kind in FITTED_KINDS and not counts.completed
    if stop.seconds and ledger.elapsed >= stop.seconds and not owes_model:
        return "seconds", f"The time limit of {stop.seconds:g} s was reached."
    return None
