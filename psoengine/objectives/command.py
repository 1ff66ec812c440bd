"""A program in any language. It gets the params as JSON on standard input, and prints its result last."""

import json
import os
import re
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence

from psoengine.errors import InputError
from psoengine.objectives.base import Context, Objective, Outcome, Setup
from psoengine.objectives.returned import outcome_of
from psoengine.spec.plain import Params

# Doubled, so that a study cannot name a parameter after the braces of an awk or shell script.
_PLACEHOLDER = re.compile(r"\{\{([^{}]+)\}\}")
_SERVICE_SETTINGS = ("PSOENGINE_", "CELERY_")
_KEPT_BYTES = 2**16
_SHOWN_CHARACTERS = 600


class Command(Objective):
    def __init__(self, setup: Setup) -> None:
        self._name: str = setup.objective.command_name
        if not setup.permissions.commands.get(self._name):
            raise InputError(
                f"the command {self._name!r} is not allowed: start the worker with --allow-command"
            )
        self._program, *self._arguments = setup.permissions.commands[self._name]
        if shutil.which(self._program) is None:
            raise InputError(f"there is no program {self._program!r} on the worker, or it is not executable")
        for argument in self._arguments:
            for name in _PLACEHOLDER.findall(argument):
                if name not in setup.space:
                    raise InputError(f"the command {self._name!r} needs a parameter named {name!r}")
        self._single = setup.direction is not None

    def evaluate(self, params: Params, context: Context) -> Outcome:
        argv = [self._program, *fill(self._arguments, params)]
        status, printed, complaints = _run(argv, json.dumps(params) + "\n", context.number)
        source = self._name[:200]
        if status == 0:
            try:
                result = _last_line(printed)
            except (ValueError, RecursionError):
                cause = "printed no result; its last line must be a number or a JSON object"
            else:
                return outcome_of(result, source, self._single)
        elif status < 0:
            cause = f"was ended by signal {-status} ({signal.strsignal(-status)})"
        else:
            cause = f"exited with status {status}"
        ends = [text.strip()[-_SHOWN_CHARACTERS:] for text in (printed, complaints) if text.strip()]
        return Outcome(error=" | ".join([f"{source} {cause}", *ends]))


def fill(arguments: Sequence[str], params: Params) -> list[str]:
    """Put values in for `{{name}}`: text as it is, anything else as JSON.

    An argument that names an inactive parameter is left out, or is left empty if it is only the placeholder,
    so that the arguments after it keep their places.
    """

    def spelt(placeholder: re.Match[str]) -> str:
        value = params.get(placeholder[1], "")
        return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))

    return [
        _PLACEHOLDER.sub(spelt, argument)
        for argument in arguments
        if _PLACEHOLDER.fullmatch(argument) or params.keys() >= set(_PLACEHOLDER.findall(argument))
    ]


def _last_line(printed: str) -> object:
    """Only the last line counts: an earlier number could be anything, such as an epoch's."""
    line = "".join(printed.strip().splitlines()[-1:]).strip()
    return json.loads(line) if line.startswith("{") else float(line)


def _run(argv: list[str], stdin: str, number: int) -> tuple[int, str, str]:
    """The exit status and the ends of both outputs, which also pass through to ours as they come."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(_SERVICE_SETTINGS)
    }
    environment["TRIAL_NUMBER"] = str(number)
    printed, complaints = bytearray(), bytearray()
    pipe = subprocess.PIPE
    # A file, since a pipe would block on a program that never reads it.
    with tempfile.TemporaryFile() as given, selectors.DefaultSelector() as pipes:
        given.write(stdin.encode())
        given.seek(0)
        with subprocess.Popen(argv, stdin=given, stdout=pipe, stderr=pipe, env=environment) as process:
            assert process.stdout and process.stderr
            pipes.register(process.stdout, selectors.EVENT_READ, (printed, sys.stdout.buffer))
            pipes.register(process.stderr, selectors.EVENT_READ, (complaints, sys.stderr.buffer))
            # The program's exit ends the trial, even if something that it started still holds its pipes.
            while pipes.get_map() and process.poll() is None:
                _relay(pipes, timeout=0.1)
            _relay(pipes, timeout=0)
    return process.returncode, printed.decode(errors="replace"), complaints.decode(errors="replace")


def _relay(pipes: selectors.BaseSelector, timeout: float) -> None:
    for pipe, _ in pipes.select(timeout):
        kept, ours = pipe.data
        if chunk := os.read(pipe.fd, 2**20):
            kept += chunk
            del kept[:-_KEPT_BYTES]
            ours.write(chunk)
            ours.flush()
        else:
            pipes.unregister(pipe.fileobj)


def build(setup: Setup) -> Command:
    return Command(setup)
