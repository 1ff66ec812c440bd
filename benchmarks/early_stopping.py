"""Steps to the same score, against Optuna with its default pruner: python -m benchmarks.early_stopping

Optuna runs 100 trials, and psoengine gets as many steps. At a quarter, a half and all of those steps, the
worse of the two median best scores is a target, and the ratio is Optuna's steps to it over ours.
"""

import argparse
import math
import statistics
from functools import partial

import numpy as np

from benchmarks.application_runs import cached, prepare, swarm_for
from benchmarks.training_loops import LOOPS
from psoengine.objectives.base import Context, Leader

PEER_TRIALS = 100
LEADERS = 8


def train(params, trial):
    settings = dict(params)
    for score in LOOPS[settings.pop("loop")][1](settings):
        trial.report(score)
    return score


def run_psoengine(name, seed, steps):
    """The steps spent and the value at the end of each completed trial."""
    space = LOOPS[name][0]
    objective = {"kind": "python", "function": "benchmarks.early_stopping:train"}
    study, function = prepare(
        {"objective": objective, "space": space, "stop": {"trials": 1000}, "seed": seed}
    )
    swarm, leaders, spent, completed = swarm_for(study), [], 0, []
    while spent < steps and (trial := swarm.ask()):
        outcome = function.evaluate(trial.params | {"loop": name}, Context(trial.number, leaders=leaders))
        spent += len(outcome.curve or ()) + bool(outcome.error)
        swarm.tell(trial, outcome.value, pruned=outcome.pruned)
        if not outcome.pruned and not outcome.error:
            completed.append((spent, outcome.value))
            leaders.append(Leader(trial.number, trial.params, outcome.value, outcome.curve))
            leaders = sorted(leaders, key=lambda leader: leader.value)[:LEADERS]
    return {"steps": spent, "completed": completed, "trials": trial.number + 1 if trial else 1000}


def run_optuna(name, seed):
    import optuna

    space, loop = LOOPS[name]
    run = {"steps": 0, "completed": []}

    def objective(trial):
        params = {
            key: getattr(trial, f"suggest_{each['type']}")(key, each["low"], each["high"], log=each["log"])
            for key, each in space.items()
        }
        for step, score in enumerate(loop(params)):
            run["steps"] += 1
            trial.report(score, step)
            if not math.isfinite(score) or trial.should_prune():
                raise optuna.TrialPruned
        run["completed"].append((run["steps"], score))
        return score

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed)).optimize(objective, PEER_TRIALS)
    return run


def median_curve(runs, steps):
    curves = np.full((len(runs), steps), np.inf)
    for curve, run in zip(curves, runs, strict=True):
        for spent, value in run["completed"]:
            curve[spent - 1 :] = np.minimum(curve[spent - 1 :], value)
    return np.median(curves, axis=0)


def compare(name, seeds, fresh):
    peers = [
        cached("early_stopping/optuna", f"{name}-{seed}", partial(run_optuna, name, seed)) for seed in seeds
    ]
    steps = min(run["steps"] for run in peers)
    runs = [
        cached(
            "early_stopping/psoengine",
            f"{name}-{seed}-{steps}",
            partial(run_psoengine, name, seed, steps),
            fresh,
        )
        for seed in seeds
    ]
    theirs, ours = median_curve(peers, steps), median_curve(runs, steps)
    ratios = []
    for at in (steps // 4, steps // 2, steps - 1):
        target = max(theirs[at], ours[at])
        ratios.append((1 + np.argmax(theirs <= target)) / (1 + np.argmax(ours <= target)))
    ratio, trials = statistics.geometric_mean(ratios), statistics.median(run["trials"] for run in runs)
    scores = f"{theirs[-1]:.4g} against our {ours[-1]:.4g}"
    print(f"{name}: {ratio:.2f}; after {steps} steps, {scores} ({trials:g} trials)", flush=True)
    return ratio


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loops", nargs="*", default=list(LOOPS), help=", ".join(LOOPS))
    parser.add_argument("--seeds", type=int, default=15)
    parser.add_argument(
        "--resume", action="store_true", help="reuse psoengine's cached runs, as well as Optuna's"
    )
    arguments = parser.parse_args()
    ratios = [compare(name, range(arguments.seeds), not arguments.resume) for name in arguments.loops]
    print(f"geometric mean: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()
