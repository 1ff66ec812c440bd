"""Tells the swarm its results, and keeps the counts, the best and the leaders."""

import logging
import math
from collections.abc import Sequence
from typing import Any

from psoengine.objectives import module_for
from psoengine.spec.work import Leader, Result
from psoengine.swarm import Result as Lesson
from psoengine_api.lifecycle.ledger import Arrival
from psoengine_api.lifecycle.study import Study
from psoengine_api.store.trial_rows import Values

_LEADERS = 8
_KINDS_WITH_LEADERS = ("model", "network", "python")
_UNJUDGED = dict.fromkeys(("lease", "feasible", "improved", "error"))
_log = logging.getLogger(__name__)


def record(study: Study, arrivals: Sequence[Arrival]) -> None:
    if not arrivals:
        return
    ledger, counts = study.ledger, study.ledger.counts
    lessons = [_lesson(arrival.result, timed=not study.spec.reproducible) for arrival in arrivals]
    verdicts = study.swarm.tell_many(lessons)
    spent = counts.spent
    rows = []
    for arrival, verdict in zip(arrivals, verdicts, strict=True):
        result = arrival.result
        error = result.error or verdict.error
        spent += 1
        if verdict.improved:
            _note_gain(study, result.value, spent)
        row = _row(study, result)
        row["lease"], row["improved"] = arrival.lease, verdict.improved
        if error:
            row |= {"state": "failed", "value": None, "error": error}
        else:
            row |= (
                {"state": "pruned"} if result.pruned else {"state": "completed", "feasible": verdict.feasible}
            )
        rows.append(row)
    failures = [row for row in rows if row["error"]]
    pruned = sum(row["state"] == "pruned" for row in rows)
    counts.failed += len(failures)
    counts.pruned += pruned
    counts.completed += len(rows) - len(failures) - pruned
    _end_trials(study, rows)
    ledger.awaits_results = False
    if failures:
        ledger.first_error = ledger.first_error or str(failures[0]["error"])
        _log.info(
            "trial failed: %s", failures[0]["error"], extra={"study": study.id, "trial": failures[0]["trial"]}
        )
    if study.best_changed:
        ledger.best = _best_document(study)
    if study.spec.objective.kind in _KINDS_WITH_LEADERS and not study.spec.directions:
        _rank_leaders(study, rows)
    _time_trials(study, rows)


def cancel_trials(study: Study, results: Sequence[Result]) -> None:
    """What a result holds is kept, though it neither teaches nor counts."""
    for result in results:
        study.swarm.withdraw(result.number)
    study.ledger.counts.cancelled += len(results)
    _end_trials(study, [_row(study, result) | {"state": "cancelled"} for result in results])


def _row(study: Study, result: Result) -> Values:
    return {
        "study": study.id,
        "trial": result.number,
        "finished_at": study.now,
        "value": result.value if math.isfinite(result.value or 0) else None,
        "seconds": result.seconds,
        "metrics": result.metrics,
        "curve": result.curve,
        "log": result.log or None,
        **_UNJUDGED,
    }


def _end_trials(study: Study, rows: list[Values]) -> None:
    ledger = study.ledger
    ledger.counts.running -= len(rows)
    study.writes.ended_trials += rows
    study.changed = study.swarm_changed = True
    if ledger.checkpoints:
        numbers = ledger.checkpoints.keys() & {row["trial"] for row in rows}
        study.spare_files += [(number, ledger.checkpoints.pop(number)) for number in numbers]


def _lesson(result: Result, timed: bool) -> Lesson:
    if result.error:
        return Lesson(result.number, None, None, None, False)
    metrics = result.metrics and {
        name: value for name, value in result.metrics.items() if value is not None and math.isfinite(value)
    }
    seconds = (result.full_seconds or result.seconds) if timed else None
    return Lesson(result.number, result.value, metrics, seconds, result.pruned)


def _note_gain(study: Study, value: float | None, spent: int) -> None:
    study.best_changed = True
    ledger, last = study.ledger, study.ledger.last_gain_value
    if study.spec.directions:
        ledger.last_gain_at = spent
    elif value is not None and (last is None or study.sign * (last - value) > study.spec.stop.tolerance):
        ledger.last_gain_value, ledger.last_gain_at = value, spent


def _best_document(study: Study) -> dict[str, Any]:
    def point(trial: Any) -> dict[str, Any]:
        return {
            "trial": trial.number,
            "trial_id": f"{study.id}-{trial.number}",
            "params": trial.params,
            "value": trial.value,
            "metrics": trial.metrics or None,
        }

    objective = study.spec.objective
    front = [point(trial) for trial in study.swarm.front]
    # With several objectives, the front's best by the first one stands for it.
    best = front[0] | ({"front": front} if study.spec.directions else {})
    describe = getattr(module_for(objective.kind), "describe", None)
    return best | (describe(objective, study.details, best["params"]) if describe else {})


def _rank_leaders(study: Study, rows: list[Values]) -> None:
    leaders = study.ledger.leaders
    entrants = [row for row in rows if row["feasible"] and row["value"] is not None]
    if len(leaders) == _LEADERS:
        entrants = [row for row in entrants if study.sign * row["value"] < study.sign * leaders[-1].value]
    entrants = sorted(entrants, key=lambda row: study.sign * row["value"])[:_LEADERS]
    params = study.params([row["trial"] for row in entrants])
    leaders += [
        Leader(number=row["trial"], params=params[row["trial"]], value=row["value"], curve=row["curve"] or [])
        for row in entrants
    ]
    leaders.sort(key=lambda leader: study.sign * leader.value)
    del leaders[_LEADERS:]


def _time_trials(study: Study, rows: list[Values]) -> None:
    times = [row["seconds"] for row in rows if row["seconds"] is not None]
    if times:
        latest, before = sum(times) / len(times), study.ledger.trial_seconds
        # Quick to notice slower trials, since a batch of those keeps other workers idle.
        study.ledger.trial_seconds = latest if before is None else max(latest, (before + latest) / 2)
