"""The Python client of a server. Studies, trials and the rest are the REST documents, as dicts."""

import json
import secrets
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote

from psoengine.connection import Connection
from psoengine.errors import ConflictError, InputError, UnavailableError
from psoengine.spec.views import ENDED

Document = dict[str, Any]
ReplyT = TypeVar("ReplyT")
_RETRY_SECONDS = 60


class Client:
    """By default it finds the server and token that `psoengine serve` uses on this machine.

    Bad input raises `ValueError`; the other errors are in `psoengine.errors`. Once the server has answered,
    calls that are safe to repeat ride out a restart of up to a minute.
    """

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._connection = Connection(url, token)
        self._has_answered = False

    def upload(self, table: str | Path, target: str | None = None, **reading: Any) -> Document:
        """Upload a table. `reading` takes the options of a study's objective, such as `separator`."""
        form = {"options": json.dumps(reading)} | ({"target": target} if target else {})
        with Path(table).open("rb") as file:
            return self._call("POST", "/datasets", files={"file": file}, data=form)

    def submit(self, study: Mapping[str, Any] | str | Path, folder: str | Path = ".") -> Document:
        """Start a study from its definition or its file.

        A `dataset` that is a path, from `folder` or the file's own, is uploaded first.
        """
        from psoengine.spec.files import load_study, with_uploads
        from psoengine.spec.table import TableOptions

        def upload(path: Path, target: str | None, reading: TableOptions) -> str:
            return str(self.upload(path, target, **reading.model_dump(exclude_unset=True))["id"])

        if isinstance(study, Mapping):
            definition = with_uploads(dict(study), Path(folder), upload)
        else:
            definition = with_uploads(load_study(Path(study)), Path(study).parent, upload)
        return self._call("POST", "/studies", definition, headers={"Idempotency-Key": secrets.token_hex(16)})

    def studies(self, state: str | None = None) -> list[Document]:
        """Newest first."""
        return list(self._pages("/studies", state=state))

    def study(self, study_id: str) -> Document:
        return self._call("GET", _study(study_id))

    def best(self, study_id: str, wait: float = 0) -> Document:
        """The best so far. With `wait`, hold for up to that many seconds until it changes."""
        return self._call("GET", _study(study_id, "/best"), params={"wait": wait})

    def wait(self, study_id: str, timeout: float | None = None) -> Document:
        """Block until the study ends, and return its best. Check `state`: it may have failed."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        best = self.best(study_id)
        while best["state"] not in ENDED:
            if (left := deadline - time.monotonic()) <= 0:
                raise TimeoutError(f"study {study_id} is still {best['state']} after {timeout} s")
            query = {"wait": min(left, 30), "since": best["revision"]}
            best = self._call("GET", _study(study_id, "/best"), params=query)
        return best

    def trials(self, study_id: str, state: str | None = None) -> Iterator[Document]:
        return self._pages(_study(study_id, "/trials"), state=state)

    def trial(self, trial_id: str) -> Document:
        """One trial, with its log."""
        return self._call("GET", f"/trials/{quote(trial_id, safe='')}")

    def swarm(self, study_id: str) -> Document:
        return self._call("GET", _study(study_id, "/swarm"))

    def pause(self, study_id: str) -> Document:
        return self._call("POST", _study(study_id, "/pause"))

    def resume(self, study_id: str) -> Document:
        return self._call("POST", _study(study_id, "/resume"))

    def cancel(self, study_id: str) -> Document:
        return self._call("POST", _study(study_id, "/cancel"))

    def update(self, study_id: str, **changes: Any) -> Document:
        """Change `name`, `queue`, `parallelism` or `stop`, as in `update(id, stop={"trials": 200})`."""
        return self._call("PATCH", _study(study_id), changes)

    def delete(self, study_id: str) -> None:
        self._connection.call("DELETE", _study(study_id))

    def download_model(self, study_id: str, destination: str | Path) -> Path:
        self._persist(lambda: self._connection.download(_study(study_id, "/model"), Path(destination)))
        return Path(destination)

    def download_trials(self, study_id: str, destination: str | Path) -> Path:
        self._persist(lambda: self._connection.download(_study(study_id, "/trials.csv"), Path(destination)))
        return Path(destination)

    def datasets(self) -> list[Document]:
        return list(self._pages("/datasets"))

    def delete_dataset(self, dataset_id: str) -> None:
        self._connection.call("DELETE", f"/datasets/{quote(dataset_id, safe='')}")

    def workers(self) -> list[Document]:
        return list(self._pages("/workers"))

    def ask(self, study_id: str, count: int = 1, lease_seconds: float = 86_400) -> Document:
        """Lease trials of an `external` study: `{trials: [{id, attempt, params}], done}`."""
        request = {"count": count, "lease_seconds": lease_seconds}
        # Not repeated: after a lost reply, that would lease more trials than the caller knows of.
        asked: Document = json.loads(self._connection.call("POST", _study(study_id, "/ask"), request))
        return asked

    def tell(self, trial: Mapping[str, Any], value: float | None = None, **fields: Any) -> Document:
        """Report an asked trial's `value`, with `metrics` if any, or its `error`."""
        told = {"attempt": trial["attempt"]} | ({} if value is None else {"value": value}) | fields
        return self._call("POST", f"/trials/{trial['id']}/tell", told)

    def heartbeat(self, trial: Mapping[str, Any]) -> Document:
        return self._call("POST", f"/trials/{trial['id']}/heartbeat", {"attempt": trial["attempt"]})

    def optimize(
        self, study_id: str, objective: Callable[[Document], Any], lease_seconds: float = 60
    ) -> Document:
        """Run an `external` study's trials here until it ends, and return its best.

        `objective(params)` returns a number, or metrics with the objective under `value`. An exception
        fails the trial. Leases are kept alive meanwhile; if this process dies, its trial is offered again.
        """
        while self.best(study_id)["state"] not in ENDED:
            try:
                trials = self.ask(study_id, 1, lease_seconds)["trials"]
            except UnavailableError:
                trials = []
            if not trials:
                self.best(study_id, wait=1)
            for trial in trials:
                with self._kept_alive(trial, lease_seconds / 4), suppress(ConflictError):
                    try:
                        self.tell(trial, **_score(objective, trial["params"]))
                    except InputError as error:
                        self.tell(trial, error=f"the objective's result was refused: {error}")
        return self.best(study_id)

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _kept_alive(self, trial: Document, interval: float) -> Iterator[None]:
        done = threading.Event()

        def beat() -> None:
            while not done.wait(interval):
                with suppress(UnavailableError, ConflictError):
                    self.heartbeat(trial)

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _pages(self, path: str, **filters: object) -> Iterator[Document]:
        query = {"limit": 1_000} | {name: value for name, value in filters.items() if value is not None}
        while True:
            page = self._call("GET", path, params=query)
            yield from page["items"]
            if page["next"] is None:
                return
            query["after"] = page["next"]

    def _call(self, method: str, path: str, body: object = None, **options: Any) -> Document:
        document: Document = json.loads(
            self._persist(lambda: self._connection.call(method, path, body, **options))
        )
        return document

    def _persist(self, call: Callable[[], ReplyT]) -> ReplyT:
        deadline = time.monotonic() + _RETRY_SECONDS
        while True:
            try:
                reply = call()
            except UnavailableError:
                if not self._has_answered or time.monotonic() > deadline:
                    raise
                time.sleep(0.5)
            else:
                self._has_answered = True
                return reply


def _study(study_id: str, suffix: str = "") -> str:
    if not isinstance(study_id, str) or not study_id.strip("."):
        raise InputError(f"give a study's id, such as `study['id']` (got {study_id!r:.60})")
    return f"/studies/{quote(study_id, safe='')}{suffix}"


def _score(objective: Callable[[Document], Any], params: Document) -> Document:
    started = time.perf_counter()
    try:
        result = objective(params)
    except Exception as error:
        score: Document = {"error": f"{type(error).__name__}: {error}", "log": traceback.format_exc()}
    else:
        score = {"value": result}
        if isinstance(result, Mapping):
            metrics = dict(result)
            score = {"value": metrics.pop("value", None), "metrics": metrics}
    return score | {"seconds": time.perf_counter() - started}
