"""The parent's hold on an evaluator: requests, output, time limits and killing."""

import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Pipe
from pathlib import Path
from typing import Any

from psoengine.settings import PREFIX
from psoengine.spec.work import MOST_LOG_BYTES

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)
_POLL_SECONDS = 0.05
_EXIT_SECONDS = 2


class ObjectiveError(Exception):
    """The objective raised an exception. The evaluator lives on."""


class CrashError(Exception):
    """The evaluator died."""


class OvertimeError(Exception):
    """The request outlasted its time limit."""


class UnwantedError(Exception):
    """The work was cancelled, or the worker is stopping."""


@dataclass(frozen=True)
class Confinement:
    folder: Path
    import_paths: tuple[Path, ...] = ()
    """Searched after `folder`."""
    threads: int = 1
    memory_bytes: int = 0
    device: str | None = None

    def environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith(PREFIX)}
        device = {} if self.device is None else {"CUDA_VISIBLE_DEVICES": self.device}
        return inherited | dict.fromkeys(_THREAD_VARIABLES, str(self.threads)) | device


class Evaluator:
    def __init__(self, confinement: Confinement, kind: str) -> None:
        """Starts importing the libraries of that kind of objective at once."""
        self._channel, far_end = Pipe()
        lifeline, self._lifeline = os.pipe()
        passed = (far_end.fileno(), lifeline)
        # -P: a file in the working folder must not stand in for a library.
        command = [sys.executable, "-P", "-u", "-m", "psoengine_worker.evaluator"]
        self._process = subprocess.Popen(
            [*command, kind, *map(str, passed), str(confinement.memory_bytes)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=confinement.folder,
            env=confinement.environment(),
            pass_fds=passed,
            start_new_session=True,
        )
        far_end.close()
        os.close(lifeline)
        assert self._process.stdout is not None
        self._output = self._process.stdout
        os.set_blocking(self._output.fileno(), False)
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._channel, selectors.EVENT_READ)
        self._selector.register(self._output, selectors.EVENT_READ)
        self._tail = b""

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(
        self,
        action: str,
        arguments: dict[str, Any],
        is_unwanted: Callable[[], bool],
        seconds: float | None = None,
        save_checkpoint: Callable[[bytes], str | None] = lambda content: "only a trial can save one",
    ) -> Any:
        """Run one of `Session`'s methods. After any error but `ObjectiveError`, close the evaluator."""
        deadline = time.monotonic() + (seconds or float("inf"))
        try:
            self._channel.send((action, arguments))
            while True:
                kind, content = self._receive(deadline, is_unwanted)
                if kind == "done":
                    return content
                if kind == "failed":
                    raise ObjectiveError(content)
                self._channel.send(save_checkpoint(content))
        except TimeoutError:
            raise OvertimeError(f"timed out after {seconds:g} s") from None
        except (EOFError, ConnectionError):
            raise CrashError(self._cause_of_death()) from None

    def take_log(self) -> str | None:
        """The end of the output since the last call."""
        self._read_output()
        tail, self._tail = self._tail, b""
        return tail.decode(errors="replace") or None

    def close(self, gently: bool = False) -> None:
        """Kill the evaluator and all that it started. `gently` first lets it run its exit handlers."""
        self._selector.close()
        self._channel.close()
        if gently:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._output.close()
        os.close(self._lifeline)

    def _receive(self, deadline: float, is_unwanted: Callable[[], bool]) -> Any:
        while True:
            ready = [key.fileobj for key, _ in self._selector.select(_POLL_SECONDS)]
            if self._channel in ready:
                return self._channel.recv()
            if self._output in ready and not self._read_output():
                self._selector.unregister(self._output)
            # Its children may hold the channel open after its death.
            if not self.is_alive:
                raise EOFError
            if is_unwanted():
                raise UnwantedError
            if time.monotonic() > deadline:
                raise TimeoutError

    def _read_output(self) -> bool:
        """False once the output is closed. One read is enough, since it takes all that a pipe holds."""
        try:
            chunk = os.read(self._output.fileno(), 2**16)
        except BlockingIOError:
            return True
        self._tail = (self._tail + chunk)[-MOST_LOG_BYTES:]
        return bool(chunk)

    def _cause_of_death(self) -> str:
        try:
            code = self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            return "its process stopped answering"
        if code >= 0:
            return f"its process exited with status {code}"
        hint = ", as happens when memory runs out" if code == -signal.SIGKILL else ""
        return f"its process was killed by signal {-code} ({signal.strsignal(-code)}){hint}"
