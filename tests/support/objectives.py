"""Objectives that misbehave on demand. A test watches them through the constant parameter `folder`."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from os import system  # noqa: F401 - imported here but not defined here, so no study may call it
from pathlib import Path


def _note(params, **facts):
    if "folder" in params:
        with Path(params["folder"], "calls").open("a") as calls:
            calls.write(json.dumps({"x": params["x"], "pid": os.getpid()} | facts) + "\n")


def _await_gate(params):
    while not Path(params["folder"], "gate").exists():
        time.sleep(0.02)


def square(params):
    _note(params)
    time.sleep(params.get("sleep", 0))
    return (params["x"] - 0.3) ** 2


def gated(params):
    """Returns only once the test has opened the gate."""
    _note(params)
    _await_gate(params)
    return params["x"]


def uneven(params):
    time.sleep(random.uniform(0, 0.04))
    return (params["x"] - 0.3) ** 2


def measured(params):
    return {"value": params["x"], "size": params["x"], "loss": 10 - params["x"]}


def always_raises(params):
    print("about to fail")
    raise RuntimeError("the data is missing")


def awkward(params):
    _note(params)
    match params["x"]:
        case "nan" | "inf":
            return float(params["x"])
        case "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        case "hang":
            child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
            _note(params, child=child.pid)
            child.wait()
        case "greedy":
            return len(bytearray(2**30))
        case "loud":
            sys.stdout.buffer.write(b"x" * 5_000_000 + b"\0\xff the end")
        case "odd_error":
            raise ValueError("nul \0 and half a pair \ud800")
        case "nonsense":
            return "fine"
    return 1.0


def surroundings(params):
    print(
        json.dumps(
            {name: value for name, value in os.environ.items() if name.startswith(("PSO", "CUDA", "OMP"))}
        )
    )
    return gated(params)


def _meet(folder):
    """Returns only when two processes are here at once."""
    Path(folder, f"pid{os.getpid()}").touch()
    while len(list(Path(folder).glob("pid*"))) < 2:
        time.sleep(0.02)
    return os.getpid()


def two_jobs(params):
    from joblib import Parallel, delayed

    return len(set(Parallel(n_jobs=2)(delayed(_meet)(params["folder"]) for _ in range(2))))


def resumable(params, trial):
    if trial.checkpoint:
        return len(trial.checkpoint)
    trial.save_checkpoint(b"first")
    trial.save_checkpoint(b"seventeen letters")
    return gated(params)


def nap(params):
    seconds = random.uniform(*params["nap"])
    _note(params, start=time.time(), seconds=seconds)
    time.sleep(seconds)
    return sum((value - 0.3) ** 2 for value in params.values() if isinstance(value, float))
