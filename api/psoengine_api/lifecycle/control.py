"""What users do to a study once it runs."""

from typing import Any

from psoengine.errors import ConflictError, InputError
from psoengine.spec.study import TRIALS_WITHIN_TIME_LIMIT, StopSpec, StudyChange
from psoengine.spec.swarm import MOST_TRIALS
from psoengine_api.lifecycle import ending, offers, results
from psoengine_api.lifecycle.study import Study


def pause(study: Study) -> None:
    """Start no more trials. Those in flight finish and count."""
    _require_unfinished(study, "paused")
    study.ledger.state = "paused"
    study.changed = True


def resume(study: Study) -> None:
    _require_unfinished(study, "resumed; raise `stop.trials` to continue it")
    study.ledger.state, study.ledger.error = "running", None
    study.ledger.unfit.clear()
    study.changed = True


def suspend(study: Study, error: str) -> None:
    """Pause for a fault that is not the study's result, so that it can go on once the fault is mended."""
    if not study.has_ended:
        pause(study)
        study.ledger.error = error


def take_over(study: Study) -> None:
    """Resume a study whose runners are known to be gone, without waiting for their leases."""
    while held := study.held:  # a hand-back may end the search, and the other leases with it
        results.accept(study, held[0], [])
    if not study.has_ended:
        resume(study)


def cancel(study: Study) -> None:
    if study.ledger.state != "cancelled":
        _require_unfinished(study, "cancelled")
        ending.stop_search(study, "cancelled", "The study was cancelled.")
        ending.finish(study, "cancelled")


def change(study: Study, wanted: StudyChange) -> None:
    """Change the definition. New stopping rules reopen a study that has ended."""
    changes = wanted.model_dump(mode="json", exclude_unset=True)
    ledger, counts = study.ledger, study.ledger.counts
    if (
        study.spec.reproducible
        and changes.get("parallelism", study.spec.parallelism) != study.spec.parallelism
    ):
        raise InputError("a reproducible study keeps its parallelism", "parallelism")
    if "queue" in changes:
        changes["queue"] = changes["queue"] or "default"
    if stop := changes.pop("stop", None):
        if ledger.state == "failed" and ledger.best is None:
            raise ConflictError(f"study {study.id} has failed; mend the cause and submit it again")
        changes["stop"] = _merged_rules(study, stop)
        started = counts.spent + counts.running
        if StopSpec(**changes["stop"]).budget < started:
            raise InputError(f"{started:,} trials have already started", "stop.trials")
    study.redefine(changes)
    if stop:
        if ledger.stop_reason:
            _reopen(study)
        study.swarm.budget = study.spec.stop.budget
        study.swarm_changed = True
        ledger.awaits_results = False
        ending.settle(study)
        offers.propose_ahead(study)
        ending.settle(study)  # proposing may have found the space used up


def _merged_rules(study: Study, wanted: dict[str, Any]) -> dict[str, Any]:
    """Whoever adds trials or seconds to an ended search wants more, so the rule that ended it yields."""
    spec, reason = study.spec, study.ledger.stop_reason
    rules: dict[str, Any] = {"trials": spec.stop.budget} | spec.document().get("stop", {})
    if wanted.get("trials") or wanted.get("seconds"):
        if reason in ("seconds", "target"):
            del rules[reason]
        elif reason == "trials" and wanted.get("seconds"):
            rules["trials"] = min(study.ledger.counts.spent + TRIALS_WITHIN_TIME_LIMIT, MOST_TRIALS)
    return rules | wanted


def _reopen(study: Study) -> None:
    ledger = study.ledger
    ending.stop_search(study, "", "")  # withdraws a final fit that is under way
    ledger.stop_reason = ledger.message = ledger.error = ledger.finished_at = None
    ledger.last_gain_at = ledger.counts.spent
    if ledger.state != "paused":
        ledger.state = "running"


def _require_unfinished(study: Study, outcome: str) -> None:
    if study.has_ended:
        raise ConflictError(f"study {study.id} is {study.ledger.state}, so it cannot be {outcome}")
