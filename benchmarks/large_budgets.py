"""The swarms on cheap objectives: python -m benchmarks.large_budgets MEASURE [--tours FOLDER]

Results are cached by the peer's version or our source, so a stopped run resumes. Times are not.
"""

import argparse
import contextlib
import hashlib
import logging
import resource
import tempfile
import time
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from statistics import mean, median

import numpy as np

import psoengine
from benchmarks import large_tasks as tasks
from benchmarks.application_runs import cached
from psoengine import Swarm, minimize
from psoengine.swarm import Result

BUDGET, LONG_BUDGET = 50_000, 200_000
PARTICLES, INERTIA, PULL = 100, 0.729, 1.494
CLASSIC = {"size": PARTICLES, "inertia": INERTIA, "c1": PULL, "c2": PULL, "updates": "synchronous"}


def run_ours(f, bound, seed, budget=BUDGET, dimensions=tasks.DIMENSIONS, settings=None):
    return minimize(f, [(-bound, bound)] * dimensions, budget, seed, vectorized=True, settings=settings).fun


def run_pyswarms(f, bound, seed, budget=BUDGET, dimensions=tasks.DIMENSIONS):
    """With the speed limit of our classic swarm, and its own default for the walls."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # it writes a log file
        from pyswarms.single import GlobalBestPSO

        logging.disable()
        np.random.seed(seed)
        high, options = np.full(dimensions, bound), {"w": INERTIA, "c1": PULL, "c2": PULL}
        limit = (-0.4 * bound, 0.4 * bound)
        swarm = GlobalBestPSO(PARTICLES, dimensions, options, (-high, high), velocity_clamp=limit)
    return float(swarm.optimize(f, budget // PARTICLES, verbose=False)[0])


def run_pymoo(f, bound, seed, budget=BUDGET, dimensions=tasks.DIMENSIONS):
    from pymoo.algorithms.soo.nonconvex.pso import PSO
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize as solve

    class Task(Problem):
        def _evaluate(self, x, out):
            out["F"] = f(x)

    task = Task(n_var=dimensions, xl=-bound, xu=bound)
    return float(solve(task, PSO(pop_size=PARTICLES), ("n_eval", budget), seed=seed).F[0])


def run_scipy(f, bound, seed, budget, dimensions):
    """Differential evolution with its defaults, polishing included, but for the stop at a tolerance."""
    from scipy.optimize import differential_evolution

    def by_columns(x):
        return f(x.T) if x.ndim > 1 else f(x[None])[0]

    options = {"maxiter": budget // (15 * dimensions) - 1, "tol": 0, "updating": "deferred", "rng": seed}
    bounds = [(-bound, bound)] * dimensions
    return float(differential_evolution(by_columns, bounds, vectorized=True, **options).fun)


PEERS = {"pyswarms": run_pyswarms, "pymoo": run_pymoo, "scipy": run_scipy}


def peer_result(peer, task, f, bound, seed, *size):
    return cached(
        f"large/{peer}-{version(peer)}", f"{task}-{seed}", lambda: PEERS[peer](f, bound, seed, *size)
    )


@cache
def _edition():
    root = Path(psoengine.__file__).parent
    sources = [root / "optimize.py", *sorted(root.glob("swarm/large/*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


def long_run(task, f, space, seed, constraints=()):
    """The least value found; infinite if no point was feasible."""

    def run():
        result = minimize(f, space, LONG_BUDGET, seed, constraints, vectorized=True)
        return result.fun if result.success else np.inf

    return cached(f"large/psoengine-{_edition()}", f"{task}-{seed}", run)


def rastrigin(arguments):
    errors = [run_ours(*tasks.shifted("rastrigin", seed), seed) for seed in range(30)]
    print(f"median {median(errors):.2g}, worst {max(errors):.2g}, {sum(e < 1e-8 for e in errors)} below 1e-8")


def functions(arguments):
    for name in tasks.FUNCTIONS:
        runs = [(*tasks.shifted(name, seed), seed) for seed in range(arguments.seeds)]
        errors = {peer: [peer_result(peer, name, *run) for run in runs] for peer in ("pyswarms", "pymoo")}
        errors["classic"] = [run_ours(*run, settings=CLASSIC) for run in runs]
        errors["default"] = [run_ours(*run) for run in runs]
        print(name, *(f"{tuner} {median(each):.2g}" for tuner, each in errors.items()), sep="  ", flush=True)


def speed(arguments):
    tuners = {"pyswarms": run_pyswarms, "classic": partial(run_ours, settings=CLASSIC), "default": run_ours}
    for run in tuners.values():
        run(*tasks.shifted("rosenbrock", 0), 0)  # imports are not timed
    ratios = []
    for name in tasks.FUNCTIONS:
        seconds = {tuner: [] for tuner in tuners}
        for seed in range(arguments.seeds):
            for tuner, run in tuners.items():
                started = time.process_time()
                run(*tasks.shifted(name, seed), seed)
                seconds[tuner].append(time.process_time() - started)
        peer, *ours = map(median, seconds.values())
        ratios.append(np.divide(ours, peer))
        print(f"{name}: pyswarms {peer:.3f} s; classic {ratios[-1][0]:.2f}x, default {ratios[-1][1]:.2f}x")
    print("geometric mean: classic {:.2f}x, default {:.2f}x".format(*np.exp(np.log(ratios).mean(axis=0))))


def constrained(arguments):
    for number in range(1, 14):
        f, bounds, constraints, optimum = tasks.constrained(number)
        found = [long_run(f"g{number}", f, bounds, seed, constraints) for seed in range(arguments.seeds)]
        gaps = [100 * (value - optimum) / abs(optimum) for value in found]
        print(f"g{number:02}: median gap {median(gaps):.2g}%, worst {max(gaps):.2g}%", flush=True)


def tours(arguments):
    for name, shortest in tasks.SHORTEST_TOURS.items():
        f, cities = tasks.tour(arguments.tours, name)
        space = {"tour": {"type": "permutation", "size": cities}}
        gaps = [100 * (long_run(name, f, space, seed) / shortest - 1) for seed in range(arguments.seeds)]
        print(f"{name}: median excess {median(gaps):.2f}%, mean {mean(gaps):.2f}%", flush=True)


def bbob(arguments):
    """The share of the error targets 100, 10, ..., 1e-8 that a run reaches."""
    for dimensions, budget in ((10, 20_000), (30, BUDGET)):
        for half, numbers in (("odd", range(1, 25, 2)), ("even", range(2, 25, 2))):
            errors = {}
            for number in numbers:
                run = (tasks.bbob(number, dimensions), 5, 0, budget, dimensions)
                for peer in PEERS:
                    errors.setdefault(peer, []).append(peer_result(peer, f"bbob{number}-{dimensions}", *run))
                errors.setdefault("default", []).append(run_ours(*run))
            shares = {k: np.less_equal.outer(v, np.logspace(2, -8, 11)).mean() for k, v in errors.items()}
            print(f"{dimensions}-D, {half}:", *(f"{k} {v:.0%}" for k, v in shares.items()), flush=True)


def in_flight(arguments):
    """Through ask and tell, with results coming back oldest first."""
    for flying in (50, 500):
        for name in tasks.FUNCTIONS:
            errors = [_ask_and_tell(*tasks.shifted(name, s), s, flying) for s in range(arguments.seeds)]
            print(f"{flying} in flight, {name}: {median(errors):.2g}", flush=True)


def _ask_and_tell(f, bound, seed, flying):
    space = {"x": {"type": "float", "low": -bound, "high": bound, "size": tasks.DIMENSIONS}}
    swarm, trials, batch = Swarm(space, BUDGET, seed), [], max(flying // 10, 1)
    while trials := trials + swarm.ask_many(flying - len(trials)):
        told, trials = trials[:batch], trials[batch:]
        values = f(np.array([trial.params["x"] for trial in told])).tolist()
        swarm.tell_many([Result(trial.number, value) for trial, value in zip(told, values, strict=True)])
    return swarm.best.value


def memory(arguments):
    started = time.process_time()
    error = run_ours(*tasks.shifted("rotated_rastrigin", 0), 0, 1_000_000)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"a million evaluations: peak {peak:.0f} MB, {time.process_time() - started:.1f} s, error {error:.2g}"
    )


MEASURES = (rastrigin, functions, speed, constrained, tours, bbob, in_flight, memory)


def main():
    measures = {measure.__name__: measure for measure in MEASURES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--tours", type=Path, help="holds eil51.csv and the like, with columns x and y")
    arguments = parser.parse_args()
    if arguments.measure == "tours" and not arguments.tours:
        parser.error("tours needs --tours FOLDER")
    measures[arguments.measure](arguments)


if __name__ == "__main__":
    main()
