"""The example applications against exact or local solvers: python -m benchmarks.applications [NAME ...]

Each run has its own seed, for the swarm and for the made-up instance.
"""

import argparse
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import application_optima as optima
from benchmarks.application_runs import EXAMPLES, example, prepare, search, solve
from examples.job_shop import JobShop
from examples.routing import Routing
from examples.warehouses import Allocation
from psoengine.objectives.base import Leader
from psoengine.spec.base import parse
from psoengine.spec.study import StudySpec

TRIALS, NETWORK_TRIALS = 100_000, 30_000


def gap(best, optimum):
    """In percent. With no feasible trial it is infinite."""
    return 100 * abs(best.value / optimum - 1) if best else float("inf")


def solve_formula(name, seed, **columns):
    constants = {column: values.tolist() for column, values in columns.items()}
    return solve(*prepare(example(name, TRIALS, seed, dataset=None, constants=constants)))


def solve_function(name, seed, function, **fields):
    study = parse(StudySpec, example(name, TRIALS, seed) | fields)
    return search(study, lambda batch: [(function(params),) for params in batch])


def curve_fit(seed):
    draw = np.random.default_rng(seed)
    truth, t = draw.uniform([1, 0.2, 2, -2.5], [8, 1.5, 12, 2.5]), np.arange(60) / 10
    y = optima.damped_wave(t, *truth) + draw.normal(0, 0.1, len(t))
    return gap(solve_formula("curve_fit", seed, t=t, y=y), optima.least_squares(t, y, truth))


def portfolio(goal, seed):
    draw = np.random.default_rng(seed)
    market, own = draw.uniform(0.06, 0.26, 20), draw.uniform(0.08, 0.35, 20)
    expected = 0.02 + 0.35 * market + draw.normal(0, 0.02, 20)
    best = solve_formula(f"portfolio_{goal}", seed, expected=expected, market_risk=market, own_risk=own)

    def risk(weights):
        return np.hypot(weights @ market, np.linalg.norm(weights * own))

    if goal == "return":
        return gap(best, -optima.best_weights(lambda w: -w @ expected, lambda w: 0.15 - risk(w), 20))
    return gap(best, optima.best_weights(risk, lambda w: w @ expected - 0.09, 20))


def routing(seed):
    town = Routing(seed)
    return gap(solve_function("routing", seed, town.distance), optima.shortest_routes(town))


def warehouses(seed):
    region = Allocation(seed)
    return gap(solve_function("warehouses", seed, region.cost), optima.cheapest_allocation(region))


def job_shop(name, seed):
    jobs = optima.job_shop(name)
    space = {"order": {"type": "permutation", "size": sum(map(len, jobs))}}
    return solve_function("job_shop", seed, JobShop(jobs).makespan, space=space).value


def xor(seed):
    """The squared error. Below 1/16, no output can be on the wrong side of a half."""
    return solve(*prepare(example("network_xor", NETWORK_TRIALS, seed), EXAMPLES / "xor.csv")).value


def iris(seed):
    study, objective = prepare(example("network_iris", NETWORK_TRIALS, seed))
    best = solve(study, objective)
    with tempfile.TemporaryDirectory() as folder:
        assessment = objective.conclude(
            [Leader(best.number, best.params, best.value, [])], Path(folder, "model")
        )
    return 100 * assessment["test"]["accuracy"]


def gaps(results):
    return f"median {statistics.median(results):.2g}% from the optimum, worst {max(results):.2g}%"


def makespans(optimum, results):
    return (
        f"median {statistics.median(results):g}, from {min(results):g} to {max(results):g}; optimum {optimum}"
    )


MEASURES = {
    "curve_fit": (curve_fit, 5, gaps),
    "portfolio_return": (partial(portfolio, "return"), 5, gaps),
    "portfolio_risk": (partial(portfolio, "risk"), 5, gaps),
    "routing": (routing, 5, gaps),
    "warehouses": (warehouses, 5, gaps),
    "ft06": (partial(job_shop, "ft06"), 10, partial(makespans, optima.SHORTEST_SCHEDULES["ft06"])),
    "ft10": (partial(job_shop, "ft10"), 5, partial(makespans, optima.SHORTEST_SCHEDULES["ft10"])),
    "xor": (
        xor,
        30,
        lambda errors: f"{sum(error < 0.001 for error in errors)} solved, worst error {max(errors):.2g}",
    ),
    "iris": (iris, 20, lambda scores: f"mean test accuracy {statistics.mean(scores):.1f}%"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(MEASURES), help=", ".join(MEASURES))
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--runs", type=int)
    arguments = parser.parse_args()
    for name in arguments.names:
        run, runs, summary = MEASURES[name]
        runs, started = arguments.runs or runs, time.process_time()
        results = [run(arguments.first_seed + index) for index in range(runs)]
        seconds = (time.process_time() - started) / runs
        print(f"{name}: {runs} runs, {summary(results)} ({seconds:.1f} s of CPU a run)", flush=True)


if __name__ == "__main__":
    main()
