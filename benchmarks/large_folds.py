"""Time and peak memory to read a large table, plan its study and prepare every fold.

python -m benchmarks.large_folds [ROWS ...]
"""

import multiprocessing
import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import pyarrow as pa
from pyarrow import csv

from psoengine.models.decisions import Decisions
from psoengine.models.folds import PreparedFolds
from psoengine.models.planning import plan_study
from psoengine.models.problem import Problem, load_table
from psoengine.objectives.model import METRICS
from psoengine.spec.base import parse
from psoengine.spec.study import StudySpec

COLUMNS, CATEGORIES = 50, 5
STUDY = {"objective": {"kind": "model", "dataset": "table", "target": "target"}}


def write_table(path, rows):
    generator = np.random.default_rng(0)
    numbers = {f"x{index}": generator.normal(size=rows).round(4) for index in range(COLUMNS - CATEGORIES - 1)}
    target = numbers["x0"] * numbers["x1"] + numbers["x2"] + generator.normal(size=rows) > 0
    numbers["x3"] = pa.array(numbers["x3"], mask=generator.random(rows) < 0.1)
    colours = pa.array(["red", "green", "blue", "grey"])
    categories = {f"c{index}": colours.take(generator.integers(4, size=rows)) for index in range(CATEGORIES)}
    csv.write_csv(pa.table({**numbers, **categories, "target": target}), path)


def measured(step, *arguments):
    """The step's result, its CPU seconds, and the most memory that it added to this process."""
    before, started = psutil.Process().memory_info().rss, time.process_time()
    result = step(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return result, time.process_time() - started, peak - before


def plan(path):
    return plan_study(parse(StudySpec, STUDY), path, METRICS).details


def prepare(path, details):
    problem = Problem(load_table(parse(StudySpec, STUDY).objective, path), Decisions.model_validate(details))
    folds = PreparedFolds(problem)
    for style in ("scaled", "trees"):
        for number in range(problem.decisions.folds):
            folds.get(style, number, list(problem.decisions.features))


def main():
    print("| Rows | Step | CPU seconds | Peak MB | Times the table as float64 |\n|---|---|---|---|---|")
    for rows in map(int, sys.argv[1:] or (100_000, 1_000_000)):
        # Each step gets a new process, as a server and a worker are.
        with (
            TemporaryDirectory() as folder,
            multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
        ):
            path = Path(folder, "table.csv")
            pool.apply(write_table, (path, rows))
            details, *planned = pool.apply(measured, (plan, path))
            _, *prepared = pool.apply(measured, (prepare, path, details))
        for step, (seconds, peak) in {
            "Read and plan": planned,
            "Read and prepare 10 folds": prepared,
        }.items():
            ratio = peak / (8 * rows * COLUMNS)
            print(f"| {rows:,} | {step} | {seconds:.1f} | {peak / 1e6:.0f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
