"""The large-budget swarm, by whole rounds and through ask and tell."""

import numpy as np
import pytest

from psoengine import Swarm, minimize
from psoengine.swarm import Result
from psoengine.swarm.large import orderings
from psoengine.swarm.large.quadratic import limited_step
from tests.swarm.driving import MIXED, box, drive, mixed_loss
from tests.swarm.flights import fly

LARGE = {"strategy": "large"}


def vector(kind, size, **fields):
    return {"x": {"type": kind, "size": size, **fields}}


def valley(params):
    x = np.array(params["x"])
    return float((100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum())


def on_a_circle(params):
    return {"value": params["x"][0] + params["x"][1], "radius": float(np.hypot(*params["x"]))}


STUDIES = {
    "floats": (vector("float", 5, low=-2, high=2), valley, []),
    "equality": (vector("float", 2, low=-2, high=2), on_a_circle, ["radius == 1"]),
    "known": (vector("float", 4, low=-2, high=2), valley, ["sum(x) <= 2"]),
    "ordering": (vector("permutation", 12), lambda p: float(np.abs(np.diff(p["x"])).sum()), []),
    "choices": (
        vector("categorical", 15, choices=[0, 1, 2]),
        lambda p: {"value": -float(np.arange(15) @ p["x"]), "load": sum(p["x"])},
        ["load <= 9"],
    ),
    "mixed": (MIXED, lambda p: None if p["units"] > 100 else mixed_loss(p), []),
}


@pytest.mark.parametrize(("in_flight", "budget", "every"), [(1, 300, 11), (40, 1500, 5), (400, 4000, 3)])
@pytest.mark.parametrize("name", STUDIES)
def test_a_restart_changes_nothing(name, in_flight, budget, every):
    space, objective, constraints = STUDIES[name]

    def make():
        return Swarm(space, budget, constraints=constraints, settings=LARGE)

    (straight, history), (restarted, again) = (fly(make, objective, in_flight, n) for n in (0, every))
    assert len(history) == budget
    assert history == again
    assert straight.snapshot() == restarted.snapshot()


@pytest.mark.parametrize("in_flight", [1, 300])
def test_it_follows_a_curved_valley_however_many_are_in_flight(in_flight):
    swarm, _ = fly(lambda: Swarm(STUDIES["floats"][0], 4000 + 60 * in_flight), valley, in_flight)
    assert swarm.best.value < 1e-4


def test_one_at_a_time_gives_the_same_trials_as_whole_rounds():
    swarm = Swarm(STUDIES["floats"][0], 1500)
    drive(swarm, valley)
    assert minimize(valley, STUDIES["floats"][0], 1500).x == swarm.best.params


def test_it_crosses_ridges_to_an_optimum_off_the_centre():
    def rastrigin(x):
        z = x - np.linspace(-3, 3, 12)
        return (z * z + 10 - 10 * np.cos(2 * np.pi * z)).sum(axis=1)

    assert minimize(rastrigin, [(-5, 5)] * 12, 15_000, vectorized=True).fun < 1e-8


def test_it_learns_a_slanted_shape_that_has_no_slope():
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(6, 6)))[0] * np.logspace(1, 3, 6)
    result = minimize(
        lambda x: np.abs(np.round((x - 1) @ turn)).sum(axis=1), [(-5, 5)] * 6, 8000, vectorized=True
    )
    assert result.fun == 0


def test_it_meets_equalities_and_inequalities_on_metrics():
    def f(x):
        return {"value": -x.sum(axis=1), "norm": (x * x).sum(axis=1), "first": x[:, 0]}

    result = minimize(f, [(-2, 2)] * 5, 6000, 0, ["norm == 1", "first <= 0"], vectorized=True)
    assert result.fun == pytest.approx(-2, abs=2e-4)
    assert result.metrics["first"] <= 0
    assert abs(result.metrics["norm"] - 1) <= 1e-4


def test_it_slides_along_a_known_constraint_without_breaking_it():
    def f(x):
        assert ((x * x).sum(axis=1) <= 1).all()
        return -x.sum(axis=1)

    result = minimize(f, [(-2, 2)] * 9, 4000, 0, ["sum(x * x) <= 1"], vectorized=True)
    assert result.fun == pytest.approx(-3, abs=1e-5)


def test_weights_reach_exact_zeros():
    goal = np.array([0.7, 0.5, -0.3, -0.1, 0.0])
    result = minimize(
        lambda p: ((p["x"] - goal) ** 2).sum(axis=1), vector("simplex", 5), 3000, vectorized=True
    )
    assert result.x["x"] == pytest.approx([0.6, 0.4, 0, 0, 0], abs=1e-7)


def test_it_finds_the_shortest_tour_of_a_circle():
    cities = np.exp(2j * np.pi * np.random.default_rng(0).permutation(25) / 25)

    def length(params):
        return np.abs(cities[params["x"]] - cities[np.roll(params["x"], 1, axis=1)]).sum(axis=1)

    result = minimize(length, vector("permutation", 25), 15_000, vectorized=True)
    assert result.fun == pytest.approx(50 * np.sin(np.pi / 25))


def test_walkers_stay_apart_while_young():
    search, ranks = Swarm(vector("permutation", 40), 40_000).search, np.random.default_rng(0).random((40, 40))
    while search.problem.spent < 10_000:
        batch = search.propose(200)
        order = batch.codes.astype(int)
        search.observe(batch, search.score(batch.codes, ranks[order[:, 1:], order[:, :-1]].sum(axis=1)))
    values = search.strategy.particles().pbest_objectives
    assert len(np.unique(values)) > 0.8 * len(values)


def test_it_scales_each_axis_in_many_dimensions():
    scales = np.logspace(0, 2, 120)
    search = Swarm(vector("float", 120, low=-5, high=5), 30_000).search
    while search.problem.spent < 25_000:
        batch = search.propose(200)
        search.observe(batch, search.score(batch.codes, np.abs(batch.codes - 1) @ scales))
    spreads = next(
        post["team"]["root"] for post in search.strategy.state()["posts"] if "root" in post["team"]
    )
    assert np.corrcoef(np.log(spreads), np.log(scales))[0, 1] < -0.8


def test_it_packs_a_knapsack():
    worth, weight = np.random.default_rng(0).integers(10, 60, (2, 30))
    most = np.zeros(301)
    for gain, cost in zip(worth, weight, strict=True):
        most[cost:] = np.maximum(most[cost:], most[:-cost] + gain)

    def f(params):
        return {"value": -(params["x"] @ worth), "load": params["x"] @ weight}

    assert minimize(f, vector("binary", 30), 15_000, 0, ["load <= 300"], vectorized=True).fun == -most[-1]


def test_it_solves_every_type_at_once():
    space = {
        "real": {"type": "float", "low": 1e-3, "high": 10, "log": True, "size": 3},
        "whole": {"type": "int", "low": -50, "high": 50, "size": 4},
        "pick": {"type": "categorical", "choices": [5, 1, 9, 0], "size": 4},
        "order": {"type": "permutation", "size": 8},
    }

    def f(p):
        numbers = (np.log(p["real"]) ** 2).sum(axis=1) + ((p["whole"] - 17 - p["pick"]) ** 2).sum(axis=1) / 50
        return numbers + p["pick"].sum(axis=1) + np.abs(p["order"] - np.arange(8)).sum(axis=1)

    assert minimize(f, space, 15_000, vectorized=True).fun < 1e-9


def test_a_good_start_is_built_on():
    start = np.linspace(0.1, 0.9, 40)
    result = minimize(
        lambda x: np.minimum(((x - start - 0.001) ** 2).sum(axis=1), 0.01),
        [(0, 1)] * 40,
        2000,
        vectorized=True,
        start=[start],
    )
    assert result.fun < 1e-9


def test_a_study_stopped_long_before_its_budget_has_converged():
    swarm = Swarm(STUDIES["ordering"][0], 10**9)
    for _ in range(150):
        swarm.tell_many([Result(t.number, STUDIES["ordering"][1](t.params)) for t in swarm.ask_many(50)])
    assert swarm.best.value == 11


def test_withdrawn_and_unanswered_trials_stall_nothing():
    swarm = Swarm(STUDIES["floats"][0], 12_000)
    while trials := swarm.ask_many(50):
        if trials[0].number < 1000:
            swarm.withdraw(trials.pop())
        swarm.tell_many([Result(t.number, valley(t.params)) for t in trials if t.number != 3])
    assert swarm.best.value < 1e-6


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("constraints", [[], ["other <= 0"], ["other == 0"]], ids=str)
@pytest.mark.parametrize(
    "space", [box("ab", -1, 1), MIXED, vector("permutation", 12)], ids=["box", "mixed", "order"]
)
@pytest.mark.parametrize("values", [[0.0], [np.nan], [1.7e308, -1.7e308, 0, 1e-320, np.inf, np.nan]], ids=str)
def test_wild_results_leave_every_position_in_the_space(values, space, constraints):
    search, draw = Swarm(space, 2500, constraints=constraints).search, np.random.default_rng(0)
    while batch := search.propose(200):
        assert ((batch.moves.positions >= 0) & (batch.moves.positions <= 1)).all()
        value, other = draw.choice(values, (2, len(batch.codes)))
        search.observe(batch, search.score(batch.codes, value, {"other": other}))
    assert search.problem.spent == 2500


def test_a_limited_step_meets_its_limits_at_least_cost():
    step, multipliers = limited_step(np.eye(2), np.array([-2.0, -2.0]), np.eye(2), np.array([0.5, 3.0]))
    assert (step, multipliers) == (pytest.approx([0.5, 2]), pytest.approx([1.5, 0]))
    assert limited_step(np.eye(1), np.ones(1), np.array([[1.0], [-1.0]]), np.array([-1.0, -1.0])) is None


@pytest.mark.parametrize("shape", [orderings.REVERSE, orderings.RELOCATE, orderings.SWAP])
def test_a_guided_step_makes_one_of_the_guides_adjacencies(shape):
    def pairs(keys):
        order = keys.argsort().tolist()
        return set(map(frozenset, zip(order, order[1:] + order[:1], strict=True)))

    rng, rows = np.random.default_rng(0), np.zeros(200, dtype=int)
    keys = rng.random((2, 30))
    moved = orderings.reorder(keys, rows, rows + 1, rows + shape + 3 * orderings.GUIDES_NEIGHBOUR, rng)
    wanted = pairs(keys[1]) - pairs(keys[0])
    assert np.mean([bool(pairs(each) & wanted) for each in moved]) > 0.9
