"""The Optuna sampler's trial ratio over `Swarm`'s own: python -m benchmarks.optuna_sampler

Both are measured as in `benchmarks.trials`, against Optuna's default sampler.
"""

import argparse

import numpy as np
import optuna

from benchmarks import trial_runs
from benchmarks.trial_tasks import SUITES
from benchmarks.trials import geometric_mean, median_curve, trial_ratio
from psoengine.optuna import SwarmSampler


def sampler(task, seed):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=SwarmSampler(seed))

    def suggest(trial, name, spec):
        if spec["type"] == "categorical":
            return trial.suggest_categorical(name, spec["choices"])
        return getattr(trial, f"suggest_{spec['type']}")(name, spec["low"], spec["high"])

    def ask():
        trial = study.ask()
        return trial, {name: suggest(trial, name, spec) for name, spec in task.space.items()}

    return ask, study.tell


trial_runs.TUNERS["sampler"] = sampler


def ratios(task, seeds):
    """The sampler's trial ratio and the swarm's."""
    sampled = [trial_runs.run("sampler", task, seed)["curve"] for seed in range(seeds)]
    own = [trial_runs.cached_run("psoengine", task, seed)["curve"] for seed in range(seeds)]
    return [trial_ratio(np.median(curves, axis=0), median_curve("optuna", task)) for curves in (sampled, own)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["tabular", "bbob5"])
    parser.add_argument("--seeds", type=int, default=15)
    arguments = parser.parse_args()
    for suite in arguments.suites:
        by_task = [ratios(task, arguments.seeds) for task in SUITES[suite]]
        sampled, own = map(geometric_mean, zip(*by_task, strict=True))
        print(f"{suite}: sampler {sampled:.2f}, Swarm {own:.2f}, ratio {sampled / own:.2f}", flush=True)


if __name__ == "__main__":
    main()
