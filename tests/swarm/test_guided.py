import math

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import norm

from psoengine import Swarm
from psoengine.space import Space
from psoengine.swarm.guided.features import Features
from psoengine.swarm.guided.memory import CAPACITY
from psoengine.swarm.guided.merit import log_improvement
from psoengine.swarm.guided.process import Prior
from tests.swarm.driving import MIXED, box, drive

SEEDS = range(3)


def bowl(params):
    return sum((value - 0.23) ** 2 for value in params.values())


def median_best(space, objective, budget=50, **arguments):
    swarms = [Swarm(space, budget, seed, **arguments) for seed in SEEDS]
    for swarm in swarms:
        drive(swarm, objective, in_flight=4)
    return np.median([swarm.best.value for swarm in swarms])


def test_the_gradient_of_the_fit_is_right():
    space, rng = Space(MIXED), np.random.default_rng(0)
    features = Features(space)
    prior, sight, values = Prior(features), features(space.random_positions(25, rng)), rng.normal(size=25)
    sight.rough[:9] = 1
    settings = rng.normal(size=prior.size) / 2
    measured = approx_fprime(settings, lambda at: prior.loss(at, sight, values)[0], 1e-6)
    assert prior.loss(settings, sight, values)[1] == pytest.approx(measured, rel=1e-3, abs=1e-3)


def test_expected_improvement_matches_its_equation_and_keeps_its_order_far_out():
    z = np.linspace(-8, 8, 33)
    exact = 2 * (norm.pdf(z) + z * norm.cdf(z))
    assert np.exp(log_improvement(-2 * z, np.full(33, 2.0), 0.0)) == pytest.approx(exact, rel=1e-5)
    assert (np.diff(log_improvement(np.logspace(1, 5, 20), np.ones(20), 0.0)) < 0).all()


def test_it_beats_ten_times_as_many_random_trials():
    space = box("abcde")
    assert median_best(space, bowl) < min(map(bowl, Space(space).sample(500, 0))) / 10


def test_it_finds_the_right_branch_of_a_conditional_space():
    space = {
        "kind": {"type": "categorical", "choices": list("pqrs")},
        **{name: {"type": "float", "low": 0, "high": 1, "when": f"kind == '{name}'"} for name in "pqrs"},
    }
    assert median_best(space, lambda p: (p[p["kind"]] - 0.8) ** 2 + 0.2 * (p["kind"] != "r"), 40) < 1e-3


def test_it_learns_an_ordering_and_weights():
    wanted = [3, 0, 5, 1, 6, 4, 2]
    order = {"x": {"type": "permutation", "size": 7}}
    assert (
        median_best(order, lambda p: sum(abs(p["x"].index(item) - at) for at, item in enumerate(wanted))) <= 2
    )
    shares = {"x": {"type": "simplex", "size": 4}}
    assert median_best(shares, lambda p: math.dist(p["x"], [0.6, 0.3, 0.1, 0])) < 0.05


def test_it_learns_where_trials_fail():
    def objective(params):
        return None if params["a"] + params["b"] > 0.8 else bowl(params)

    late = [params for seed in SEEDS for params in drive(Swarm(box("abc"), 50, seed), objective, 4)[20:]]
    assert np.mean([objective(params) is None for params in late]) < 0.2  # at random, 0.68


def test_it_keeps_looking_while_everything_fails():
    assert median_best(box("ab"), lambda p: p["a"] if min(p.values()) > 0.8 else None, 40) < 1


def test_it_follows_the_edge_of_a_returned_constraint():
    def objective(params):
        return {"value": sum(params.values()), "volume": math.prod(params.values())}

    assert median_best(box("abc"), objective, constraints=["volume >= 0.027"]) < 0.9 * 1.05


def test_it_meets_a_returned_equality():
    def objective(params):
        return {"value": params["a"] ** 2 + params["b"] ** 2, "total": params["a"] + 2 * params["b"]}

    assert median_best(box("ab"), objective, 80, constraints=["total == 1"]) < 0.2 * 1.01


def test_noise_does_not_lead_it_astray():
    rng = np.random.default_rng(0)
    runs = [drive(Swarm(box("abc"), 60, seed), lambda p: bowl(p) + rng.normal(0, 0.05), 4) for seed in SEEDS]
    assert np.median([bowl(params) for history in runs for params in history[40:]]) < 0.06  # at random, 0.43


def test_costly_trials_keep_their_distance_even_in_flight():
    history = drive(Swarm(box("abc"), 60, costly=True), bowl, in_flight=16)
    points = [list(params.values()) for params in history]
    assert (
        min(math.dist(one, other) for at, one in enumerate(points[19:], 19) for other in points[:at]) > 0.02
    )


def test_weighing_cost_spends_less_where_the_result_is_the_same():
    def total_seconds(weigh_cost):
        total = 0
        for seed in SEEDS:
            swarm = Swarm(box("abc"), 30, seed, weigh_cost=weigh_cost)
            while trial := swarm.ask():
                seconds = 100 ** trial.params.pop("c")
                swarm.tell(trial, bowl(trial.params), seconds=seconds)
                total += seconds
        return total

    assert total_seconds(True) < 0.6 * total_seconds(False)


def test_many_earlier_results_guide_the_first_trial():
    swarm = Swarm(box("abc"))
    for params in swarm.space.sample(2 * CAPACITY, 0):
        swarm.learn(params, bowl(params))
    assert bowl(swarm.ask().params) < 1e-3


@pytest.mark.parametrize(
    "objective", [lambda p: 1.0, lambda p: 1e308 * (2 * p["a"] - 1), lambda p: 1e-320 * p["a"]]
)
def test_extreme_values_do_not_upset_the_guide(objective):
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        history = drive(Swarm(box("ab"), 25), objective, in_flight=3)
    assert len({str(params) for params in history}) == 25
