"""How many trials the guided swarm saves against Optuna, and what a trial costs it.

    python -m benchmarks.trials [--plot docs/benchmarks/trials.png] [--minutes 4]

Curves are cached, so a run that `--minutes` cuts short goes on where it stopped.
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.trial_runs import cache_file, cached_run
from benchmarks.trial_tasks import SUITES, tuning_half

SEEDS = {"psoengine": 15, "optuna": 15, "optuna-gp": 3}
PARETO_SEEDS = 5
TABULAR_SEEDS = 30  # their values are coarse, so a median needs more
ROWS = [
    ("Tabular", ["tabular"], "optuna"),
    ("BBOB", ["bbob5", "bbob10"], "optuna"),
    ("Mixed-integer BBOB", ["mixint"], "optuna"),
    ("ZDT and DTLZ", ["pareto"], "optuna"),
    ("Tabular", ["tabular"], "optuna-gp"),
    ("BBOB, 5 dimensions", ["bbob5"], "optuna-gp"),
]


def seeds(tuner, task):
    if task in SUITES["tabular"] and tuner != "optuna-gp":
        return range(TABULAR_SEEDS)
    return range(PARETO_SEEDS if task in SUITES["pareto"] else SEEDS[tuner])


def runs(tuner, task):
    return [cached_run(tuner, task, seed) for seed in seeds(tuner, task)]


def median_curve(tuner, task):
    return np.median([run["curve"] for run in runs(tuner, task)], axis=0)


def trial_ratio(ours, theirs):
    """The peer's trials over ours, to reach the worse of the two final values."""
    target = max(ours[-1], theirs[-1])
    return (np.argmax(theirs <= target) + 1) / (np.argmax(ours <= target) + 1)


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(list(values)))))


def ratios(suites, peer):
    tasks = [task for suite in suites for task in SUITES[suite]]
    return {task: trial_ratio(median_curve("psoengine", task), median_curve(peer, task)) for task in tasks}


def _run_before(deadline, job):
    if time.time() < deadline:
        with threadpool_limits(1):
            cached_run(*job)


def fill_cache(minutes):
    """Whether every curve is there."""
    pairs = {
        (tuner, task)
        for _, suites, peer in ROWS
        for suite in suites
        for task in SUITES[suite]
        for tuner in ("psoengine", peer)
    }
    jobs = [(tuner, task, seed) for tuner, task in sorted(pairs, reverse=True) for seed in seeds(tuner, task)]
    missing = [job for job in jobs if not cache_file(*job).exists()]
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(_run_before, [time.time() + 60 * minutes] * len(missing), missing, chunksize=3))
    return all(cache_file(*job).exists() for job in missing)


def report():
    print("| Suite | Peer | Trial ratio | Tuning half | Other half | Worst task | CPU, ours / peer's |")
    print("|---|---|---|---|---|---|---|")
    for title, suites, peer in ROWS:
        by_task = ratios(suites, peer)
        tuned = {task for suite in suites for task in tuning_half(suite)}
        parts = [by_task, tuned, by_task.keys() - tuned]
        means = " | ".join(f"{geometric_mean(by_task[task] for task in part):.2f}" for part in parts)
        worst = min(by_task, key=by_task.get)
        ours, theirs = (
            np.mean([np.median([run["cpu"] for run in runs(tuner, task)]) for task in by_task])
            for tuner in ("psoengine", peer)
        )
        print(
            f"| {title} | {peer} | {means} | {by_task[worst]:.2f} ({worst}) | {ours:.2f} s / {theirs:.2f} s |"
        )


def plot(path):
    import matplotlib.pyplot as plt

    rows = [row for row in ROWS if row[2] == "optuna"]
    figure, axes = plt.subplots(figsize=(8, 3), layout="constrained")
    for line, (_, suites, peer) in enumerate(rows):
        values = list(ratios(suites, peer).values())
        axes.scatter(values, line + np.linspace(-0.2, 0.2, len(values)), s=14, color="tab:blue", alpha=0.7)
        axes.vlines(geometric_mean(values), line - 0.35, line + 0.35, color="black")
    axes.axvline(1, color="grey", linestyle=":")
    axes.set(
        xscale="log", xlabel="Optuna's trials over the swarm's (a dot is a task, a bar the geometric mean)"
    )
    axes.set_xticks([0.5, 1, 2, 4, 8], ["0.5", "1", "2", "4", "8"])
    axes.set_xticks([], minor=True)
    axes.set_yticks(range(len(rows)), [title for title, _, _ in rows])
    axes.invert_yaxis()
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", help="where to save the picture")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="start no run after this long")
    arguments = parser.parse_args()
    if not fill_cache(arguments.minutes):
        sys.exit("Out of time; run it again to go on.")
    report()
    if arguments.plot:
        plot(arguments.plot)
