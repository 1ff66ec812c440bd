"""What `benchmarks.interfaces` times. A case prepares its input, and returns the action to time."""

import json
import subprocess
from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from tests.support.cluster import PSOENGINE, Cluster, environment
from tests.support.studies import UNIT, external, formula

SPACE = dict.fromkeys("abcdef", UNIT)
CASES = {}


class Case(NamedTuple):
    usual: int
    unit: str
    prepare: Callable


def case(name, usual, unit):
    return lambda prepare: CASES.setdefault(name, Case(usual, unit, prepare))


class Scene:
    def __init__(self, folder, stack):
        self.folder, self._stack = folder, stack

    @cached_property
    def server(self):
        return self._stack.enter_context(Cluster(self.folder)).server("--workers", 2)

    def command(self, *arguments):
        argv, env = [*PSOENGINE, *map(str, arguments)], environment(home=self.folder / "local")
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return partial(subprocess.run, argv, cwd=self.folder, env=env, check=True, **quiet)

    def table(self, rows):
        """Ten numbers, two categories and a noisy yes or no."""
        rng, path = np.random.default_rng(0), self.folder / f"{rows}.csv"
        numbers, codes = rng.normal(size=(rows, 10)).round(4), rng.integers(5, size=(rows, 2))
        labels = numbers[:, 0] * numbers[:, 1] + numbers[:, 2] + (codes[:, 0] == 1) > rng.normal(size=rows)
        with path.open("w") as file:
            print(*"abcdefghij", "plan", "region", "churn", sep=",", file=file)
            for row, (plan, region), label in zip(numbers, codes, labels, strict=True):
                print(*row, f"plan {plan}", f"region {region}", "yes" if label else "no", sep=",", file=file)
        return path

    def finished_study(self, trials):
        return self.server.client.wait(self.server.client.submit(cheap_study(trials))["id"])["study"]


def cheap_study(trials):
    space = {"x": UNIT | {"low": -4, "high": 6, "size": 6}}
    return formula("rastrigin(x)", trials, space=space, swarm={"strategy": "large"})


def bowl(params):
    return sum((value - 0.3) ** 2 for value in params.values())


@case("Library: `minimize`, guided", 100, "trials")
def _(scene, size):
    from psoengine import minimize

    return partial(minimize, bowl, SPACE, size)


@case("Library: `minimize`, constrained", 20_000, "trials")
def _(scene, size):
    from psoengine import minimize

    return partial(minimize, bowl, SPACE, size, constraints=["a + b >= 1", "c * d <= 0.05"])


@case("Library: `minimize`, vectorised", 100_000, "trials")
def _(scene, size):
    from psoengine import minimize

    return partial(minimize, lambda x: np.square(x - 1).sum(axis=1), [(-5, 5)] * 30, size, vectorized=True)


@case("Library: `Swarm`, two objectives", 60, "trials")
def _(scene, size):
    from psoengine import Swarm

    def search():
        swarm = Swarm(SPACE, size, directions={"near": "minimize", "far": "maximize"})
        while trial := swarm.ask():
            swarm.tell(trial, {"near": bowl(trial.params), "far": trial.params["a"]})

    return search


@case("`SwarmSearchCV`: 20 linear fits", 5_000, "rows")
def _(scene, size):
    from scipy.stats import loguniform
    from sklearn.datasets import make_classification
    from sklearn.linear_model import LogisticRegression

    from psoengine import SwarmSearchCV

    search = SwarmSearchCV(LogisticRegression(), {"C": loguniform(1e-4, 100)}, n_iter=20, random_state=0)
    return partial(search.fit, *make_classification(size, random_state=0))


@case("CLI: `inspect`", 30_000, "rows")
def _(scene, size):
    return scene.command("inspect", scene.table(size), "--target", "churn")


@case("CLI: `tune` a table, 20 trials", 3_000, "rows")
def _(scene, size):
    return scene.command("tune", scene.table(size), "--target", "churn", "--trials", 20)


@case("CLI: `predict`", 30_000, "rows")
def _(scene, size):
    quick = ["--estimator", "gradient_boosting", "--trials", 1, "--out", "out"]
    scene.command("tune", scene.table(500), "--target", "churn", *quick)()
    return scene.command("predict", "out/model.joblib", scene.table(size))


@case("CLI: `tune` a formula, with `--out`", 10_000, "trials")
def _(scene, size):
    (scene.folder / "study.json").write_text(json.dumps(cheap_study(size)))
    return scene.command("tune", "study.json", "--out", "out")


@case("`Client`: upload and submit a table", 30_000, "rows")
def _(scene, size):
    objective = {"kind": "model", "dataset": str(scene.table(size)), "target": "churn"}
    return partial(scene.server.client.submit, {"objective": objective, "queue": "unserved"})


@case("`Client`: submit and wait", 10_000, "trials")
def _(scene, size):
    scene.finished_study(10)
    return partial(scene.finished_study, size)


@case("`Client`: ask and tell, guided", 50, "trials")
def _(scene, size):
    client = scene.server.client
    return partial(client.optimize, client.submit(external(size, space=SPACE))["id"], bowl)


def _read(scene, size, paths):
    study_id = scene.finished_study(size)
    return lambda: [scene.server.http.get(f"/studies/{study_id}{path}").raise_for_status() for path in paths]


@case("REST: best, swarm and a page of trials", 10_000, "trials")
def _(scene, size):
    return _read(scene, size, ["/best", "/swarm", "/trials?sort=value"])


@case("REST: `trials.csv`", 10_000, "trials")
def _(scene, size):
    return _read(scene, size, ["/trials.csv"])


@case("Dashboard: the data of every chart", 10_000, "trials")
def _(scene, size):
    return _read(
        scene, size, ["", "/convergence", "/sample", "/replay", "/importance", "/failures", "/timeline"]
    )
