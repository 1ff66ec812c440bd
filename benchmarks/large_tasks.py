"""The tasks of the large-budget benchmarks. Each objective takes an array with one row a point."""

import csv
from pathlib import Path

import numpy as np

DIMENSIONS = 30
# The shortest tours, with each edge rounded to a whole number (TSPLIB95).
SHORTEST_TOURS = {"eil51": 426, "berlin52": 7542, "st70": 675, "kroA100": 21282}


def rastrigin(z):
    return (z * z + 10 - 10 * np.cos(2 * np.pi * z)).sum(axis=1)


def ackley(z):
    ripple = np.exp(np.cos(2 * np.pi * z).mean(axis=1))
    return 20 - 20 * np.exp(-0.2 * np.sqrt((z * z).mean(axis=1))) + np.e - ripple


def griewank(z):
    return 1 + (z * z).sum(axis=1) / 4000 - np.cos(z / np.sqrt(np.arange(1, z.shape[1] + 1))).prod(axis=1)


def rosenbrock(z):
    z = z + 1
    return (100 * (z[:, 1:] - z[:, :-1] ** 2) ** 2 + (1 - z[:, :-1]) ** 2).sum(axis=1)


FUNCTIONS = {
    "rastrigin": (rastrigin, 5.12),
    "ackley": (ackley, 32.768),
    "griewank": (griewank, 600.0),
    "rosenbrock": (rosenbrock, 2.048),
    "rotated_rastrigin": (rastrigin, 5.12),
}


def shifted(name, seed, dimensions=DIMENSIONS):
    """A function whose least value, 0, lies at a random point in the middle 60% of the box; and its bound."""
    function, bound = FUNCTIONS[name]
    draw = np.random.default_rng([seed, 1])
    optimum = draw.uniform(-0.6 * bound, 0.6 * bound, dimensions)
    if name.startswith("rotated"):
        rotation = np.linalg.qr(draw.standard_normal((dimensions, dimensions)))[0]
        return lambda x: function((x - optimum) @ rotation), bound
    return lambda x: function(x - optimum), bound


def _g12(x):
    """Inside any of 729 balls on a grid. pymoo tries each in a loop; only the nearest matters."""
    nearest = np.rint(x).clip(1, 9)
    return {"value": ((x - 5) ** 2).sum(axis=1) / 100 - 1, "g0": ((x - nearest) ** 2).sum(axis=1) - 0.0625}


def constrained(number):
    """One of g01 to g24, as pymoo has it: the objective, bounds, constraints on its metrics, and optimum."""
    from pymoo.problems import get_problem

    problem = get_problem(f"g{number}")
    names = [f"g{index}" for index in range(problem.n_ieq_constr)]
    names += [f"h{index}" for index in range(problem.n_eq_constr)]

    def evaluate(x):
        with np.errstate(all="ignore"):
            values, *sides = problem.evaluate(x, return_values_of=["F", "G", "H"])
        return {"value": values[:, 0], **dict(zip(names, np.hstack(sides).T, strict=True))}

    constraints = [f"{name} {'<=' if name[0] == 'g' else '=='} 0" for name in names]
    bounds = np.column_stack([problem.xl, problem.xu])
    return _g12 if number == 12 else evaluate, bounds, constraints, float(problem.pareto_front().min())


def tour(folder, name):
    """The length of round trips through a table's cities, and how many there are."""
    with Path(folder, f"{name}.csv").open() as file:
        cities = np.array([(float(row["x"]), float(row["y"])) for row in csv.DictReader(file)])
    edges = np.floor(np.linalg.norm(cities[:, None] - cities, axis=2) + 0.5)
    return lambda params: edges[params["tour"], np.roll(params["tour"], 1, axis=1)].sum(axis=1), len(cities)


def bbob(number, dimensions):
    """The error of a BBOB function's first instance. Its box is [-5, 5]."""
    from cocoex import BareProblem

    problem = BareProblem("bbob", number, dimensions, 1)
    return lambda x: np.array([problem(point) for point in np.ascontiguousarray(x)]) - problem.best_value()
