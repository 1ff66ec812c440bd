"""Ask, heartbeat and tell for outside programs. Each trial has a lease of its own."""

import math
import secrets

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
    score = {name: getattr(told, name) for name in told.model_fields_set - {"attempt"}}
    if not score.keys() & {"value", "metrics"} and not told.error:
        raise InputError("give `value`, `metrics` or `error`", "value")
    if batch := _batch_of(study, number, told.attempt):
        results.accept(study, batch, [Result(number=number, **score)])
        return
    if early := study.ledger.early.get(number):
        attempt, counted, value = early.attempt, early.lease, early.result.value
    elif rows := records.outcomes(study.id, [number]):
        attempt, counted, value = (
            rows[0].attempts,
            rows[0].state != "running" and rows[0].lease,
            rows[0].value,
        )
    else:
        raise NotFoundError(f"study {study.id} has no trial {number}")
    if attempt != told.attempt or not counted:
        raise ConflictError(f"attempt {told.attempt} at trial {number} was superseded or cancelled")
    if value is not None and math.isfinite(value) and value != told.value:
        raise ConflictError(f"trial {number} already has the value {value}, which stands")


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
