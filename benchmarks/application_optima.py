"""What scipy's solvers, and the literature, give for the example applications."""

import itertools
import math

import numpy as np
from scipy import optimize

# Fisher and Thompson (1963), as OR-Library lists them: a row a job, in pairs of machine and duration.
_JOB_SHOPS = {
    "ft06": """
        2 1 0 3 1 6 3 7 5 3 4 6
        1 8 2 5 4 10 5 10 0 10 3 4
        2 5 3 4 5 8 0 9 1 1 4 7
        1 5 0 5 2 5 3 3 4 8 5 9
        2 9 1 3 4 5 5 4 0 3 3 1
        1 3 3 3 5 9 0 10 4 4 2 1""",
    "ft10": """
        0 29 1 78 2 9 3 36 4 49 5 11 6 62 7 56 8 44 9 21
        0 43 2 90 4 75 9 11 3 69 1 28 6 46 5 46 7 72 8 30
        1 91 0 85 3 39 2 74 8 90 5 10 7 12 6 89 9 45 4 33
        1 81 2 95 0 71 4 99 6 9 8 52 7 85 3 98 9 22 5 43
        2 14 0 6 1 22 5 61 3 26 4 69 8 21 7 49 9 72 6 53
        2 84 1 2 5 52 3 95 8 48 9 72 0 47 6 65 4 6 7 25
        1 46 0 37 3 61 2 13 6 32 5 21 9 32 8 89 7 30 4 55
        2 31 0 86 1 46 5 74 4 32 6 88 8 19 9 48 7 36 3 79
        0 76 1 69 3 76 5 51 2 85 9 11 6 40 7 89 4 26 8 74
        1 85 0 13 2 61 6 7 8 64 9 76 5 47 3 52 4 90 7 45""",
}
SHORTEST_SCHEDULES = {"ft06": 55, "ft10": 930}


def job_shop(name):
    rows = [[int(word) for word in line.split()] for line in _JOB_SHOPS[name].strip().splitlines()]
    return [list(zip(row[::2], row[1::2], strict=True)) for row in rows]


def damped_wave(t, height, decay, frequency, phase):
    return height * np.exp(-decay * t) * np.cos(frequency * t + phase)


def least_squares(t, y, truth):
    """Started from the parameters that made the data."""
    fitted, _ = optimize.curve_fit(damped_wave, t, y, truth)
    return float(np.mean((damped_wave(t, *fitted) - y) ** 2))


def best_weights(loss, slack, assets):
    """The least `loss` over portfolios whose `slack` is not negative. Both problems are convex."""
    constraints = [{"type": "eq", "fun": lambda w: w.sum() - 1}, {"type": "ineq", "fun": slack}]
    start, bounds = np.full(assets, 1 / assets), [(0, 1)] * assets
    options = {"ftol": 1e-12, "maxiter": 1000}
    result = optimize.minimize(
        loss, start, method="SLSQP", bounds=bounds, constraints=constraints, options=options
    )
    assert result.success, result.message
    return float(result.fun)


def _exact(costs, constraints):
    whole = np.ones(len(costs))
    result = optimize.milp(
        costs, constraints=constraints, integrality=whole, bounds=(0, 1), options={"mip_rel_gap": 0}
    )
    assert result.success, result.message
    return float(result.fun)


def shortest_routes(town):
    """Set partitioning over every set of customers that fits a van, each with its shortest trip."""
    customers, depot = range(len(town.demands)), town.distances[-1]
    paths = {}
    for size in range(1, len(customers) + 1):
        for group in map(frozenset, itertools.combinations(customers, size)):
            if sum(town.demands[each] for each in group) <= town.capacity:
                paths[group] = {last: _shortest_path(town, paths, group, last) for last in group}
    trips = [min(length + depot[last] for last, length in ends.items()) for ends in paths.values()]
    serves = np.array([[customer in group for group in paths] for customer in customers])
    return _exact(trips, [optimize.LinearConstraint(serves, 1, 1)])


def _shortest_path(town, paths, group, last):
    before = paths[group - {last}] if len(group) > 1 else {-1: 0}
    return min((length + town.distances[end][last] for end, length in before.items()), default=math.inf)


def cheapest_allocation(region):
    customers, warehouses = len(region.demands), len(region.capacities)
    served_once = optimize.LinearConstraint(np.kron(np.eye(customers), np.ones(warehouses)), 1, 1)
    within_capacity = optimize.LinearConstraint(
        np.kron(region.demands, np.eye(warehouses)), 0, region.capacities
    )
    return _exact(np.ravel(region.costs), [served_once, within_capacity])
