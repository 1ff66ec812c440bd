"""The subprocess in which objectives run. It answers each request of its parent with one message."""

import json
import os
import resource
import signal
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

Fields = dict[str, Any]


class Session:
    """Imports wait until here, so that the guard that `main` forks stays small."""

    def __init__(self, parent: Connection, kind: str) -> None:
        from psoengine.objectives import module_for

        getattr(module_for(kind), "preload", lambda: None)()
        self._parent = parent
        self._objective: Any = None

    def load(self, study: Fields, table: Path | None, permissions: Any, paths: list[Path]) -> bool:
        """Build the objective, and return whether it takes whole batches."""
        from psoengine.objectives import module_for
        from psoengine.objectives.base import Setup

        self._objective = None
        if study["runs_user_code"]:
            sys.path[:0] = map(str, paths)
        shared = {name: study[name] for name in ("objective", "space", "details", "direction", "seed")}
        setup = Setup(table=table, permissions=permissions, **shared)
        self._objective = module_for(setup.objective.kind).build(setup)
        return bool(self._objective.vectorised)

    def evaluate(self, params: Fields, **context: Any) -> list[Fields]:
        from psoengine.objectives.base import Context

        def save_checkpoint(content: bytes) -> None:
            self._parent.send(("checkpoint", bytes(content)))
            if refusal := self._parent.recv():
                raise OSError(f"the checkpoint was not saved: {refusal}")

        started = time.perf_counter()
        outcome = self._objective.evaluate(params, Context(save_checkpoint=save_checkpoint, **context))
        return [_fields(outcome, time.perf_counter() - started)]

    def evaluate_many(self, batch: list[Fields]) -> list[Fields]:
        started = time.perf_counter()
        outcomes = self._objective.evaluate_many(batch)
        seconds = (time.perf_counter() - started) / len(batch)
        return [_fields(outcome, seconds) for outcome in outcomes]

    def conclude(self, leaders: list[Any], model_file: Path) -> list[Fields]:
        assessment = self._objective.conclude(leaders, model_file)
        return [{"assessment": json.loads(json.dumps(assessment))}]


def _fields(outcome: Any, seconds: float) -> Fields:
    """Plain Python values, so that the parent never imports an objective's libraries."""
    fields: Fields = {"seconds": seconds}
    if outcome.value is not None:
        fields["value"] = float(outcome.value)
    if outcome.metrics:
        fields["metrics"] = {str(name): float(value) for name, value in outcome.metrics.items()}
    if outcome.curve:
        fields["curve"] = [float(value) for value in outcome.curve]
    if outcome.pruned:
        fields["pruned"] = True
    if outcome.error is not None:
        fields["error"] = outcome.error
    if outcome.seconds is not None:
        fields["full_seconds"] = float(outcome.seconds)
    return fields


def _answer(action: Callable[..., object], arguments: Fields) -> tuple[str, object]:
    from psoengine.errors import InputError

    try:
        return "done", action(**arguments)
    except InputError as error:
        if error.__cause__:
            traceback.print_exception(error.__cause__)
        return "failed", str(error)
    except MemoryError:
        return "failed", "MemoryError: the trial ran out of memory"
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        return "failed", f"{type(error).__name__}: {error}"
    finally:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()


def _guard(channel: int, lifeline: int) -> None:
    """Kill the whole group when the parent dies. An objective might never yield to a thread."""
    if os.fork() == 0:
        for descriptor in (channel, 1, 2):
            os.close(descriptor)
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)
    os.close(lifeline)


def main() -> None:
    kind = sys.argv[1]
    channel, lifeline, memory_bytes = map(int, sys.argv[2:])
    del sys.argv[1:]  # an objective may parse the arguments
    _guard(channel, lifeline)
    os.set_inheritable(channel, False)
    if memory_bytes:
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    parent = Connection(channel)
    session = Session(parent, kind)
    with suppress(EOFError, ConnectionError):
        while True:
            action, arguments = parent.recv()
            parent.send(_answer(getattr(session, action), arguments))


if __name__ == "__main__":
    main()
