"""The tasks of the trial-ratio benchmark, all from published suites. Each is a minimisation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

BBOB_FUNCTIONS = (1, 2, 3, 6, 7, 8, 10, 12, 14, 15, 17, 20, 21, 24)
TABLES = {
    "HPOBench": "car phoneme vehicle australian kc1 segment blood_transfusion credit_g",
    "HPOLib": "naval_propulsion parkinsons_telemonitoring protein_structure slice_localization",
    "NASBench201": "cifar10 cifar100 imagenet",
}
SUITES = {
    "tabular": [f"{family}-{table}" for family, tables in TABLES.items() for table in tables.split()],
    "bbob5": [f"bbob-{function}-5" for function in BBOB_FUNCTIONS],
    "bbob10": [f"bbob-{function}-10" for function in BBOB_FUNCTIONS],
    "mixint": [f"mixint-{function}-{5 if function % 4 < 2 else 10}" for function in range(1, 25)],
    "pareto": ["pareto-zdt1", "pareto-zdt2", "pareto-zdt3", "pareto-dtlz2"],
}


def tuning_half(suite):
    """The tasks that the swarm's constants were chosen on."""
    return SUITES[suite][::2]


@dataclass(frozen=True)
class Task:
    space: dict
    evaluate: Callable
    """From params to a list of objective values."""
    objectives: int = 1
    budget: int = 100
    reference: np.ndarray | None = None

    def curve(self, results):
        """The best value so far after each trial; with several objectives, minus the hypervolume."""
        results = np.array(results)
        if self.objectives == 1:
            return np.minimum.accumulate(results[:, 0]).tolist()
        import moocore

        return [-moocore.hypervolume(results[: n + 1], ref=self.reference) for n in range(len(results))]


@lru_cache(maxsize=1)
def load_task(name):
    family, *details = name.split("-")
    if family in TABLES:
        return _tabular(family, *details)
    return {"bbob": _bbob, "mixint": _mixint, "pareto": _pareto}[family](*details)


def _box(lows, highs, whole=0):
    return {
        f"x{index}": {"type": "int", "low": int(low), "high": int(high)}
        if index < whole
        else {"type": "float", "low": float(low), "high": float(high)}
        for index, (low, high) in enumerate(zip(lows, highs, strict=True))
    }


def _point(params):
    return np.array([params[f"x{index}"] for index in range(len(params))], dtype=float)


def _tabular(family, table):
    import hpo_benchmarks

    bench = getattr(hpo_benchmarks, family)(table)
    [(metric, direction)] = bench.directions.items()
    sign = 1 if direction == "minimize" else -1
    space = {
        name: {"type": "categorical", "choices": choices}
        if bench.param_types[name] is str
        else {"type": "int", "low": 0, "high": len(choices) - 1}
        for name, choices in bench.search_space.items()
    }

    def evaluate(params):
        indices = (
            choices.index(params[name]) if isinstance(params[name], str) else params[name]
            for name, choices in bench.search_space.items()
        )
        # The public call draws one recorded seed; the table behind it has them all.
        return [sign * float(np.mean(bench._dataset["".join(map(str, indices))][metric]))]

    return Task(space, evaluate)


def _bbob(function, dimensions):
    import cocoex

    size = int(dimensions)
    problem = cocoex.BareProblem("bbob", int(function), size, 1)
    return Task(_box([-5] * size, [5] * size), lambda params: [float(problem(_point(params)))])


def _mixint(function, dimensions):
    import cocoex

    suite = cocoex.Suite(
        "bbob-mixint", "instances: 1", f"dimensions: {dimensions} function_indices: {function}"
    )
    problem = suite[0]
    space = _box(problem.lower_bounds, problem.upper_bounds, problem.number_of_integer_variables)
    # The problem's memory belongs to the suite, so the function keeps both.
    return Task(space, lambda params, suite=suite: [float(problem(_point(params)))])


def _pareto(name):
    from pymoo.problems import get_problem

    problem = get_problem(name)
    sample = np.random.default_rng(0).uniform(problem.xl, problem.xu, (100, problem.n_var))
    return Task(
        _box(problem.xl, problem.xu),
        lambda params: problem.evaluate(_point(params)).tolist(),
        objectives=problem.n_obj,
        budget=200,
        reference=problem.evaluate(sample).max(axis=0),
    )
