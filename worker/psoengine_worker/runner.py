"""Runs the trials of a lease in an evaluator, and turns whatever happens into results."""

import io
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

from psoengine.errors import ConflictError, InputError, NotFoundError
from psoengine.objectives.base import Leader, Permissions
from psoengine.spec.base import parse
from psoengine.spec.objective import parse_objective
from psoengine.spec.plain import Params
from psoengine.spec.work import CONCLUSION, Assignment, Lease, Result, storable
from psoengine_worker.link import Link
from psoengine_worker.process import (
    Confinement,
    CrashError,
    Evaluator,
    ObjectiveError,
    OvertimeError,
    UnwantedError,
)

# A batch was sized for quick, quiet trials. Past either limit, the rest go back to be shared out.
_BATCH_SECONDS = 1.0
_BATCH_BYTES = 2**21
_LOAD_TRIES = 3
_LOAD_SECONDS = 1_800
_SHORTEST_TURN = 0.5
_TURN_PER_LOAD_SECOND = 5


class UnfitError(Exception):
    """This worker cannot load the objective."""


class Runner:
    def __init__(self, link: Link, permissions: Permissions, confinement: Confinement) -> None:
        self._link = link
        self._permissions = permissions
        self._confinement = confinement
        self._evaluator: Evaluator | None = None
        self._study: Assignment | None = None
        self._vectorised = False
        self._turn_ends = 0.0

    @property
    def warm_study(self) -> str | None:
        """The loaded study, until it has had a turn long enough to pay for loading it."""
        return self._study.id if self._study and time.monotonic() < self._turn_ends else None

    def prepare(self, kind: str) -> Evaluator:
        self._evaluator = self._evaluator or Evaluator(self._confinement, kind)
        return self._evaluator

    def close(self, gently: bool = False) -> None:
        if self._evaluator:
            self._evaluator.close(gently and self._study is not None and self._study.runs_user_code)
        self._evaluator = self._study = None

    def run(self, lease: Lease) -> list[Result]:
        """Trials that get no result are handed back."""
        results: list[Result] = []
        try:
            self._load(lease)
            for some in self._results(lease):
                results += some
        except (UnwantedError, ConflictError):
            self.close()
        return results

    def _load(self, lease: Lease) -> None:
        # An evaluator that died says less about the objective than one that raised an error.
        for tries_left in reversed(range(_LOAD_TRIES)):
            try:
                self._try_to_load(lease)
                return
            except (ObjectiveError, CrashError, OvertimeError, InputError, NotFoundError, OSError) as error:
                self.close()
                if self._link.is_stopping:
                    raise UnwantedError from error
                if not (tries_left and isinstance(error, CrashError)):
                    raise UnfitError(str(error)) from error

    def _try_to_load(self, lease: Lease) -> None:
        study, started = lease.study, time.monotonic()
        if self._evaluator and not self._evaluator.is_alive:
            self.close()
        if self._study and self._study.id == study.id:
            return
        if self._study and (study.runs_user_code or self._study.runs_user_code):
            self.close(gently=True)
        evaluator = self.prepare(study.objective["kind"])
        arguments = {
            "study": dict(study) | {"objective": _definition(study)},
            "table": self._fetch(lease, study.dataset) if study.dataset else None,
            "permissions": self._permissions,
            "paths": [self._confinement.folder, *self._confinement.import_paths],
        }
        self._vectorised = evaluator.call("load", arguments, self._is_unwanted(lease), _LOAD_SECONDS)
        self._study = study
        now = time.monotonic()
        self._turn_ends = now + max(_TURN_PER_LOAD_SECOND * (now - started), _SHORTEST_TURN)

    def _results(self, lease: Lease) -> Iterator[list[Result]]:
        leaders = [Leader(**dict(leader)) for leader in lease.leaders]
        numbers = [number for number, _ in lease.trials]
        if numbers == [CONCLUSION]:
            yield [self._conclude(lease, leaders)]
        elif self._vectorised and not lease.study.trial_timeout:
            yield self._call(
                lease, numbers, "evaluate_many", {"batch": [params for _, params in lease.trials]}
            )
        else:
            deadline, size = time.monotonic() + _BATCH_SECONDS, 0
            for number, params in lease.trials:
                result = self._evaluate(lease, number, params, leaders)
                yield [result]
                size += len(result.log or "") + 20 * len(result.curve or ())
                if self._study is None or time.monotonic() > deadline or size > _BATCH_BYTES:
                    return

    def _evaluate(self, lease: Lease, number: int, params: Params, leaders: list[Leader]) -> Result:
        arguments = {"params": params, "number": number, "attempt": lease.attempt, "leaders": leaders}
        if digest := lease.checkpoints.get(number):
            try:
                with suppress(NotFoundError):  # a restored backup may lack it, and the trial starts again
                    arguments["checkpoint"] = self._fetch(lease, digest).read_bytes()
            except OSError as error:
                return Result(number=number, error=f"its checkpoint cannot be read: {error}", crashed=True)
        return self._call(lease, [number], "evaluate", arguments, lease.study.trial_timeout)[0]

    def _conclude(self, lease: Lease, leaders: list[Leader]) -> Result:
        with tempfile.TemporaryDirectory(prefix="psoengine-") as folder:
            model_file = Path(folder, "model.joblib")
            [result] = self._call(
                lease, [CONCLUSION], "conclude", {"leaders": leaders, "model_file": model_file}
            )
            if result.error is None:
                with model_file.open("rb") as file:
                    try:
                        result.model = self._upload(lease, CONCLUSION, file)
                    except InputError as error:
                        result.error = f"the server refused the model: {error}"
        return result

    def _call(
        self,
        lease: Lease,
        numbers: list[int],
        action: str,
        arguments: dict[str, Any],
        seconds: float | None = None,
    ) -> list[Result]:
        evaluator, started = self._evaluator, time.monotonic()
        assert evaluator is not None
        save_checkpoint = partial(self._save_checkpoint, lease, numbers[0])
        try:
            outcomes = evaluator.call(action, arguments, self._is_unwanted(lease), seconds, save_checkpoint)
        except (ObjectiveError, CrashError, OvertimeError) as error:
            if isinstance(error, CrashError) and self._link.is_stopping:
                raise UnwantedError from error  # a service manager signals every process at once
            failure = {
                "error": str(error),
                # Alone, the rest of a failed batch may still succeed.
                "crashed": isinstance(error, CrashError) or len(numbers) > 1,
                "seconds": (time.monotonic() - started) / len(numbers),
                "log": evaluator.take_log(),
            }
            if not isinstance(error, ObjectiveError):
                self.close()
            return [_result(number, failure) for number in numbers]
        outcomes[0]["log"] = evaluator.take_log()
        return [_result(number, outcome) for number, outcome in zip(numbers, outcomes, strict=True)]

    def _save_checkpoint(self, lease: Lease, number: int, content: bytes) -> str | None:
        try:
            self._upload(lease, number, io.BytesIO(content))
        except InputError as error:
            return str(error)
        return None

    def _upload(self, lease: Lease, number: int, file: IO[bytes]) -> str:
        def send() -> str:
            file.seek(0)
            return self._link.gateway.upload(lease.id, number, file)

        return self._link.persist(send, self._is_unwanted(lease))

    def _fetch(self, lease: Lease, digest: str) -> Path:
        return self._link.persist(
            partial(self._link.gateway.fetch, lease.id, digest), self._is_unwanted(lease)
        )

    def _is_unwanted(self, lease: Lease) -> Callable[[], bool]:
        return partial(self._link.is_unwanted, lease.id)


def _definition(study: Assignment) -> object:
    spec = parse_objective(study.objective)
    # As plain fields, so that a worker with many slots does not import pydantic in each.
    return SimpleNamespace(**dict(spec)) if spec.kind == "python" else spec


def _result(number: int, fields: dict[str, Any]) -> Result:
    if "error" in fields:
        fields = fields | {"error": storable(fields["error"] or "the objective failed")}
    try:
        return parse(Result, fields | {"number": number})
    except InputError as error:
        return Result(
            number=number, error=f"the objective's result was refused: {error}", log=fields.get("log")
        )
