"""How much sooner than Optuna a model study reaches the same cross-validated loss.

    python -m benchmarks.time_ratio FOLDER [--minutes 4] [--sides optuna pruner quarter]

FOLDER holds the tables. Runs are cached, so call it until none is left.
"""

import argparse
import json
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import optuna
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.model_runs import TARGETS, Run
from psoengine.models.encoding import TableEncoder
from psoengine.models.recipes import builtin_class, make_recipe

CACHE = Path(__file__).parent / ".cache" / "time_ratio"
SEEDS, TRIALS = range(5), 100
PEERS = ("optuna", "pruner", "reseeded")
# The share of Optuna's time that we get. Stopping sooner is quicker to run, and can only lower the ratio.
OURS = {"ours": 1.0, "quarter": 0.25}
SPACES = {
    "mlp": {
        "layers": {"type": "int", "low": 1, "high": 2},
        "width": {"type": "int", "low": 8, "high": 128, "log": True},
        "activation": {"type": "categorical", "choices": ["relu", "tanh"]},
        "learning_rate_init": {"type": "float", "low": 1e-4, "high": 0.1, "log": True},
        "alpha": {"type": "float", "low": 1e-5, "high": 10, "log": True},
        "batch_size": {"type": "int", "low": 64, "high": 256, "log": True},
    },
    "gradient_boosting": {
        "learning_rate": {"type": "float", "low": 0.01, "high": 0.5, "log": True},
        "max_iter": {"type": "int", "low": 10, "high": 80, "log": True},
        "max_leaf_nodes": {"type": "int", "low": 3, "high": 24, "log": True},
        "min_samples_leaf": {"type": "int", "low": 2, "high": 60, "log": True},
        "l2_regularization": {"type": "float", "low": 1e-3, "high": 10, "log": True},
        "max_features": {"type": "float", "low": 0.1, "high": 1},
    },
}
FIXED = {"mlp": {"max_iter": 30}, "gradient_boosting": {}}
# The first three were used while the racing rules and first points were chosen; the others were not.
TASKS = {
    "german_credit": "mlp",
    "concrete": "gradient_boosting",
    "cervical_cancer": "gradient_boosting",
    "early_diabetes": "mlp",
    "breast_cancer": "mlp",
    "student_grades": "gradient_boosting",
}


def start(folder, table, seed):
    estimator = TASKS[table]
    objective = {"kind": "model", "dataset": table, "target": TARGETS[table], "estimator": estimator}
    objective |= {"fixed": FIXED[estimator]}
    definition = {"objective": objective, "space": SPACES[estimator], "seed": seed, "stop": {"seconds": 3600}}
    return Run.of(definition, Path(folder, f"{table}.csv"))


class Script:
    """The study as an analyst would write it with scikit-learn, on the same encoding and folds."""

    def __init__(self, run):
        self.run, self.problem = run, run.objective.problem
        self.frame = self.problem.frame[list(self.problem.decisions.features)]
        self.y = self.problem.y if self.problem.classes else self.problem.y.astype(np.float32)

    def losses(self, params, folds):
        spec, decided = self.run.study.objective, self.problem.decisions
        recipe = make_recipe(spec, spec.estimator, decided, params)
        estimator = builtin_class(recipe.path)(**recipe.settings)
        if recipe.scale_target:
            estimator = TransformedTargetRegressor(
                estimator, transformer=StandardScaler(), check_inverse=False
            )
        pipeline = make_pipeline(
            TableEncoder(decided.features, recipe.style, bool(decided.classes)), estimator
        )
        return -cross_val_score(pipeline, self.frame, self.y, cv=folds, scoring=decided.scoring)

    def test_loss(self, params):
        return float(self.losses(params, [(self.problem.splits.search, self.problem.splits.test)])[0])


def suggest(trial, name, definition):
    if definition["type"] == "categorical":
        return trial.suggest_categorical(name, definition["choices"])
    draw = trial.suggest_int if definition["type"] == "int" else trial.suggest_float
    return draw(name, definition["low"], definition["high"], log=definition.get("log", False))


def run_peer(folder, table, seed, side):
    script = Script(start(folder, table, seed))
    folds, curve = script.problem.splits.folds, []

    def objective(trial):
        params = {name: suggest(trial, name, each) for name, each in SPACES[TASKS[table]].items()}
        losses = [] if side == "pruner" else list(script.losses(params, folds))
        for fold in folds[len(losses) :]:
            losses.extend(script.losses(params, [fold]))
            trial.report(np.mean(losses), len(losses))
            if len(losses) < len(folds) and trial.should_prune():
                raise optuna.TrialPruned
        curve.append((time.process_time() - started, float(np.mean(losses)), params))
        return curve[-1][1]

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed + 1000 * (side == "reseeded"))
    started = time.process_time()
    study = optuna.create_study(sampler=sampler, pruner=optuna.pruners.MedianPruner())
    study.optimize(objective, n_trials=TRIALS)
    seconds = time.process_time() - started
    return {"seconds": seconds, "curve": curve, "test": script.test_loss(study.best_params), "trials": TRIALS}


def run_ours(folder, table, seed, share):
    """Reading the table and planning the study count toward our time, and not toward the peer's."""
    start(folder, table, seed)  # imports count for neither side
    allowed = share * load(table, seed, "optuna")["seconds"]
    started = time.process_time()
    run = start(folder, table, seed)
    planned = time.process_time() - started
    history = run.search(allowed - planned).history
    curve = [(planned + spent, -end.value, params) for spent, params, end in history if not end.pruned]
    test = Script(run).test_loss(run.leaders[0].params)
    return {"seconds": allowed, "curve": curve, "test": test, "trials": len(history)}


def cached(table, seed, side):
    return CACHE / f"{table}-{seed}-{side}.json"


def load(table, seed, side):
    return json.loads(cached(table, seed, side).read_text())


def work(folder, table, seed, side, deadline):
    waits = side not in PEERS and not cached(table, seed, "optuna").exists()
    if waits or cached(table, seed, side).exists() or time.time() > deadline:
        return
    with warnings.catch_warnings(), threadpool_limits(1):
        warnings.simplefilter("ignore")
        result = (
            run_peer(folder, table, seed, side)
            if side in PEERS
            else run_ours(folder, table, seed, OURS[side])
        )
    cached(table, seed, side).write_text(json.dumps(result))


def time_ratio(ours, peers):
    """Both are one run a seed. Curves are mean best losses over shares of each seed's peer time."""
    shares = np.arange(1, 4001) / 4000

    def mean_curve(runs):
        curves = []
        for run, peer in zip(runs, peers, strict=True):
            times, losses = np.array([point[:2] for point in run["curve"]]).T
            best = np.append(np.inf, np.minimum.accumulate(losses))
            curves.append(best[np.searchsorted(times, shares * peer["seconds"], side="right")])
        return np.mean(curves, axis=0)

    mine, theirs = mean_curve(ours), mean_curve(peers)
    targets = [max(mine[index], theirs[index]) for index in (999, 1999, 3999)]
    return geometric(
        [shares[np.argmax(theirs <= each)] / shares[np.argmax(mine <= each)] for each in targets]
    )


def geometric(ratios):
    return float(np.exp(np.nanmean(np.log(ratios))))


def paired_runs(table, *sides):
    """Each side's runs, for the seeds that all of them have."""
    seeds = [seed for seed in SEEDS if all(cached(table, seed, side).exists() for side in sides)]
    return [[load(table, seed, side) for seed in seeds] for side in sides]


def report(side):
    columns = [
        "Table",
        "Space",
        "Seeds",
        "Optuna's CPU s",
        "Our trials",
        "Against Optuna",
        "Against its pruner",
    ]
    print("|", " | ".join([*columns, "Optuna against itself", "Our test loss over Optuna's"]), "|")
    print("|---" * 9 + "|")
    ratios, gaps = {}, {}
    for table, estimator in TASKS.items():
        ours, plain, pruner = paired_runs(table, side, "optuna", "pruner")
        if len(ours) < 2:
            continue
        again, first = paired_runs(table, "reseeded", "optuna")
        floor = time_ratio(again, first) if len(again) == len(ours) else np.nan
        ratios[table] = [time_ratio(ours, plain), time_ratio(ours, pruner), floor]
        gaps[table] = [
            np.log(mine["test"] / theirs["test"]) for mine, theirs in zip(ours, plain, strict=True)
        ]
        seconds, trials = np.mean([run["seconds"] for run in plain]), np.mean([run["trials"] for run in ours])
        print(f"| {table} | {estimator} | {len(ours)} | {seconds:.0f} | {trials:.0f} |", end=" ")
        print(_cells(ratios[table], gaps[table]))
    for name, tables in (("Not used in tuning", list(TASKS)[3:]), ("All", list(TASKS))):
        if tables := [table for table in tables if table in ratios]:
            means = map(geometric, zip(*map(ratios.get, tables), strict=True))
            print(f"| {name} | | | | |", _cells(means, np.concatenate([gaps[table] for table in tables])))


def _cells(ratios, gaps):
    error = np.std(gaps, ddof=1) / np.sqrt(len(gaps))
    return " | ".join([*(f"{ratio:.2f}" for ratio in ratios), f"{np.mean(gaps):+.1%} ± {error:.1%} |"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--minutes", type=float, default=1e6, help="start no run after this long")
    parser.add_argument("--sides", nargs="+", default=[*PEERS, "ours"], choices=[*PEERS, *OURS])
    arguments = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    deadline = time.time() + 60 * arguments.minutes
    jobs = [(table, seed, side) for seed in SEEDS for table in TASKS for side in arguments.sides]
    with ProcessPoolExecutor(2) as pool:
        # Our runs take their time from the peer's, so they come second.
        for stage in ([job for job in jobs if job[2] in PEERS], [job for job in jobs if job[2] not in PEERS]):
            for future in [pool.submit(work, arguments.folder, *job, deadline) for job in stage]:
                future.result()
    report("quarter" if "quarter" in arguments.sides else "ours")
    if left := sum(not cached(*job).exists() for job in jobs):
        raise SystemExit(f"{left} runs are left")


if __name__ == "__main__":
    main()
