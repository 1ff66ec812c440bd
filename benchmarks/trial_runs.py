"""Runs a tuner on a task with 4 trials in flight, and caches the curve."""

import hashlib
import json
import time
import warnings
from collections import deque
from functools import cache
from importlib.metadata import version
from pathlib import Path

import psoengine
from benchmarks.trial_tasks import load_task

IN_FLIGHT = 4
CACHE = Path(__file__).parent / ".cache" / "trials"


def _psoengine(task, seed):
    names = [f"f{index}" for index in range(task.objectives)]
    directions = dict.fromkeys(names, "minimize") if task.objectives > 1 else None
    swarm = psoengine.Swarm(task.space, task.budget, seed, directions=directions)

    def ask():
        trial = swarm.ask()
        return trial, trial.params

    def tell(trial, values):
        swarm.tell(trial, dict(zip(names, values, strict=True)) if directions else values[0])

    return ask, tell


def _optuna(task, seed, sampler="TPESampler"):
    import optuna
    from optuna import distributions

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
    directions = ["minimize"] * task.objectives
    if (
        sampler == "TPESampler"
        and type(optuna.create_study(directions=directions).sampler).__name__ != sampler
    ):
        raise RuntimeError("Optuna's default sampler has changed")
    study = optuna.create_study(directions=directions, sampler=getattr(optuna.samplers, sampler)(seed=seed))
    ranges = {"int": distributions.IntDistribution, "float": distributions.FloatDistribution}
    space = {
        name: distributions.CategoricalDistribution(spec["choices"])
        if spec["type"] == "categorical"
        else ranges[spec["type"]](spec["low"], spec["high"])
        for name, spec in task.space.items()
    }

    def ask():
        trial = study.ask(space)
        return trial, trial.params

    return ask, study.tell


TUNERS = {
    "psoengine": _psoengine,
    "optuna": _optuna,
    "optuna-gp": lambda task, seed: _optuna(task, seed, "GPSampler"),
}


def run(tuner, task_name, seed):
    """The best-so-far curve, and the CPU seconds that asking and telling took."""
    task = load_task(task_name)
    ask, tell = TUNERS[tuner](task, seed)
    flying, results = deque(), []
    started = time.process_time()
    while len(results) < task.budget:
        while len(flying) < IN_FLIGHT and len(flying) + len(results) < task.budget:
            flying.append(ask())
        trial, params = flying.popleft()
        paused = time.process_time()
        results.append(task.evaluate(params))
        started += time.process_time() - paused
        tell(trial, results[-1])
    return {"cpu": time.process_time() - started, "curve": task.curve(results)}


@cache
def _edition(tuner):
    if tuner != "psoengine":
        return version("optuna")
    root = Path(psoengine.__file__).parent
    sources = sorted([*root.glob("space/*.py"), *root.glob("swarm/*.py"), *root.glob("swarm/guided/*.py")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def cache_file(tuner, task_name, seed):
    return CACHE / f"{tuner}-{_edition(tuner)}" / f"{task_name}-{seed}.json"


def cached_run(tuner, task_name, seed):
    path = cache_file(tuner, task_name, seed)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".part")
        draft.write_text(json.dumps(run(tuner, task_name, seed)))
        draft.replace(path)
    return json.loads(path.read_text())
