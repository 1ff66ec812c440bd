"""`psoengine tune TABLE --target COLUMN --seconds 60` on real tables, against default gradient boosting.

    python -m benchmarks.auto_tables FOLDER [--minutes 4]
    python -m benchmarks.auto_tables FOLDER --shuffled

Runs are cached, so call it until it prints the report. `--shuffled` shuffles each target instead, and tunes
in this process: no test score should then beat the constant guess.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.model_runs import TARGETS, Run
from psoengine.models.encoding import TableEncoder
from psoengine.models.families import FAMILIES
from psoengine.models.learner import Learner
from psoengine.models.recipes import builtin_class
from psoengine.tables import read_table

CACHE = Path(__file__).parent / ".cache" / "auto_tables"
SECONDS, SHUFFLED_TRIALS, SHUFFLED_ROWS = 60, 20, 1_000


def plan(table, target, **fields):
    return Run.of({"objective": {"kind": "model", "dataset": "table", "target": target}, **fields}, table)


def default_boosting(table, target):
    """Its score on the rows that the study holds out."""
    problem = plan(table, target).objective.problem
    search, test = problem.splits.search, problem.splits.test
    encoder = TableEncoder(problem.decisions.features, "trees", bool(problem.classes))
    estimator = builtin_class(FAMILIES["gradient_boosting"].path(problem.classes))(random_state=0)
    learner = Learner(estimator, problem.decisions.classes)
    learner.fit_codes(encoder.fit_transform(problem.frame, problem.y, search), problem.y[search])
    response = learner.respond(encoder.transform(problem.frame, test), problem.scorer.methods)
    return problem.scorer(problem.y[test], response)


def tune(table, target, scratch):
    command = [Path(sys.executable).with_name("psoengine"), "tune", table, "--target", target, "--json"]
    command += ["--seconds", str(SECONDS), "--workers", "1", "--out", scratch / "out"]
    started = time.time()
    best = json.loads(subprocess.check_output(command, env={**os.environ, "PSOENGINE_HOME": str(scratch)}))
    trials = len((scratch / "out" / "trials.csv").read_text().splitlines()) - 1
    result = {"assessment": best["assessment"], "trials": trials, "seconds": time.time() - started}
    return result | {"rival": default_boosting(table, target)}


def tune_shuffled(table, target, scratch):
    frame = read_table(table, target=target).frame
    frame = frame[:: len(frame) // SHUFFLED_ROWS + 1].copy()
    frame[target] = np.random.default_rng(0).permutation(frame[target].to_numpy())
    frame.to_csv(scratch / "table.csv", index=False)
    started = time.time()
    run = plan(scratch / "table.csv", target, stop={"trials": SHUFFLED_TRIALS}).search()
    assessment = run.conclude(scratch / "model.joblib")
    result = {"assessment": assessment, "trials": len(run.history), "seconds": time.time() - started}
    return result | {"rival": assessment["baselines"]["constant"]}


def work(job, table, cached, deadline):
    if not cached.exists() and time.time() < deadline:
        with TemporaryDirectory() as scratch, threadpool_limits(1):
            cached.write_text(json.dumps(job(table, TARGETS[table.stem], Path(scratch))))


def report(files, rival):
    print(f"| Table | Winner | Trials | Seconds | Test loss | 95% interval | {rival} | Change | Named |")
    print("|---" * 9 + "|")
    for name, cached in files.items():
        result = json.loads(cached.read_text())
        assessment, test = result["assessment"], result["assessment"]["test"]
        cells = [name, assessment["estimator"].rpartition(".")[2], result["trials"], round(result["seconds"])]
        cells += [f"{-test['score']:.4g}", f"{-test['high']:.3g} to {-test['low']:.3g}"]
        cells += [f"{-result['rival']:.4g}", f"{test['score'] / result['rival'] - 1:+.1%}"]
        cells.append(", ".join(each["column"] for each in assessment["findings"] if "column" in each))
        print("|", " | ".join(map(str, cells)), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=1e6, help="start no run after this long")
    parser.add_argument("--shuffled", action="store_true")
    arguments = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    job, deadline = tune_shuffled if arguments.shuffled else tune, time.time() + 60 * arguments.minutes
    files = {name: CACHE / f"{name}-{job.__name__}.json" for name in TARGETS}
    with ProcessPoolExecutor(2) as pool:
        for future in [
            pool.submit(work, job, arguments.folder / f"{name}.csv", cached, deadline)
            for name, cached in files.items()
        ]:
            future.result()
    if left := sum(not cached.exists() for cached in files.values()):
        raise SystemExit(f"{left} runs are left")
    report(files, "Constant guess" if arguments.shuffled else "Default boosting")


if __name__ == "__main__":
    main()
