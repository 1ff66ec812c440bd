"""Ask, heartbeat and tell for outside programs. Each trial has a lease of its own."""

import math
import secrets
from typing import Any

from psoengine.errors import ConflictError, InputError, NotFoundError
from psoengine.spec.views import Asked, AskedTrial
from psoengine.spec.work import Ask, Result, Tell
from psoengine_api.lifecycle import ending, offers, results
from psoengine_api.lifecycle.ledger import Batch
from psoengine_api.lifecycle.study import Study
from psoengine_api.store.records import Records


def ask(study: Study, request: Ask) -> Asked:
    _require_external(study)
    ending.settle(study)
    batches: list[Batch] = []
    while len(batches) < request.count and (
        batch := offers.grant(study, secrets.token_hex(8), None, request.lease_seconds)
    ):
        batches.append(batch)
    ending.settle(study)
    params = study.params([batch.numbers[0] for batch in batches])
    trials = [
        AskedTrial(id=f"{study.id}-{number}", number=number, attempt=batch.attempt, params=params[number])
        for batch in batches
        for number in batch.numbers
    ]
    return Asked(trials=trials, done=study.has_ended)


def tell(study: Study, number: int, told: Tell, records: Records) -> None:
    _require_external(study)
    if told.value is None and not study.spec.directions and "value" in (told.metrics or ()):
        told = told.model_copy(update={"value": _finite_numbers(told).get("value")})
    score = {name: getattr(told, name) for name in told.model_fields_set - {"attempt"}}
    if not score.keys() & {"value", "metrics"} and not told.error:
        raise InputError("give `value`, `metrics` or `error`", "value")
    if batch := _batch_of(study, number, told.attempt):
        _require_metrics(study, told)
        results.accept(study, batch, [Result(number=number, **score)])
        return
    first: Any
    if early := study.ledger.early.get(number):
        first, attempt, counted = early.result, early.attempt, early.lease
    elif rows := records.outcomes(study.id, [number]):
        first, attempt, counted = rows[0], rows[0].attempts, rows[0].state != "running" and rows[0].lease
    else:
        raise NotFoundError(f"study {study.id} has no trial {number}")
    if attempt != told.attempt or not counted:
        raise ConflictError(f"attempt {told.attempt} at trial {number} was superseded or cancelled")
    needed = _needed_metrics(study, told.pruned)
    if _substance(first, needed) != _substance(told, needed):
        raise ConflictError(f"trial {number} was told another result, which stands")


def _needed_metrics(study: Study, pruned: bool) -> set[str]:
    constrained = () if pruned else study.swarm.search.problem.returned.metrics
    return {*constrained, *(study.spec.directions or ["value"])}


def _finite_numbers(score: Any) -> dict[str, float]:
    numbers = (score.metrics or {}) | ({} if score.value is None else {"value": score.value})
    return {name: value for name, value in numbers.items() if value is not None and math.isfinite(value)}


def _substance(score: Any, needed: set[str]) -> dict[str, float] | None:
    """What a result says; None for a failure."""
    numbers = _finite_numbers(score)
    return None if score.error or not needed <= numbers.keys() else numbers


def _require_metrics(study: Study, told: Tell) -> None:
    """A misspelt name must not cost an experiment its result."""
    given = {*(told.metrics or ()), *(told.model_fields_set & {"value"})}
    needed = _needed_metrics(study, told.pruned)
    has_failed = told.error or ("value" in given & needed and "value" not in _finite_numbers(told))
    if not has_failed and (missing := sorted(needed - given)):
        raise InputError(f"the study needs {', '.join(missing)}; give that, or an `error`", "metrics")


def lease_to_renew(study: Study, number: int, attempt: int) -> str:
    _require_external(study)
    batch = _batch_of(study, number, attempt)
    if batch is None or batch.status != "held" or batch.lease is None:
        raise ConflictError(f"attempt {attempt} at trial {number} holds no lease")
    return batch.lease


def _batch_of(study: Study, number: int, attempt: int) -> Batch | None:
    for batch in study.ledger.batches:
        if batch.numbers == [number] and batch.attempt == attempt and batch.lease:
            return batch
    return None


def _require_external(study: Study) -> None:
    if (kind := study.spec.objective.kind) != "external":
        raise ConflictError(
            f"study {study.id} is of kind `{kind}`; only an `external` one takes ask and tell"
        )
