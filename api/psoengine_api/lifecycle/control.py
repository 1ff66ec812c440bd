"""What users do to a study once it runs."""

from psoengine.errors import ConflictError, InputError
from psoengine.spec.study import StudyChange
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


def take_over(study: Study) -> None:
    """Resume a study whose runners are known to be gone, without waiting for their leases."""
    for batch in study.held:
        results.accept(study, batch, [])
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
        changes["stop"] = {"trials": study.spec.stop.budget} | study.spec.document().get("stop", {}) | stop
        started = counts.spent + counts.running
        if wanted.stop and "trials" in stop and wanted.stop.budget < started:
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


def _reopen(study: Study) -> None:
    ledger = study.ledger
    ending.stop_search(study, "", "")  # withdraws a final fit that is under way
    ledger.stop_reason = ledger.message = ledger.error = ledger.finished_at = None
    if ledger.state != "paused":
        ledger.state = "running"


def _require_unfinished(study: Study, outcome: str) -> None:
    if study.has_ended:
        raise ConflictError(f"study {study.id} is {study.ledger.state}, so it cannot be {outcome}")
