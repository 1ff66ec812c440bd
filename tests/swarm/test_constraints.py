import numpy as np
import pytest

from psoengine import Swarm
from psoengine.swarm import Result
from tests.swarm.driving import box, drive

each_strategy = pytest.mark.parametrize("settings", [{"strategy": "guided"}, {"strategy": "large"}], ids=str)
VECTOR = {"x": {"type": "float", "low": 0, "high": 1, "size": 8}}
LAYERS = {"x": {"type": "categorical", "choices": [[50], [50, 50], [100, 100], [10, 10, 10]]}}


@each_strategy
@pytest.mark.parametrize(
    ("space", "constraint", "holds"),
    [
        (VECTOR, "sum(x) <= 0.05", lambda x: np.sum(x) <= 0.05),
        (VECTOR, "sum(x**2) == 1", lambda x: abs(np.dot(x, x) - 1) <= 1e-4),
        (VECTOR, "x[1:] > x[:-1]", lambda x: (np.diff(x) > 0).all()),
        (VECTOR, "0.3 <= x[0] * x[1] <= 0.31", lambda x: 0.3 <= x[0] * x[1] <= 0.31),
        (VECTOR, "x[0] < 0.1 or x[1] < 0.1", lambda x: min(x[:2]) < 0.1),
        (VECTOR, "log(x[0] - 0.7) <= 0", lambda x: x[0] >= 0.7),
        ({"x": {"type": "binary", "size": 40}}, "sum(x) == 3", lambda x: sum(x) == 3),
        ({"x": {"type": "int", "low": 0, "high": 99, "size": 5}}, "sum(x) == 77", lambda x: sum(x) == 77),
        ({"x": {"type": "simplex", "size": 6}}, "x <= 0.2", lambda x: max(x) <= 0.2),
        ({"x": {"type": "permutation", "size": 9}}, "x[0] == 4", lambda x: x[0] == 4),
        (LAYERS | box("y"), "sum(x) <= 60", lambda x: sum(x) <= 60),
        (LAYERS | box("y"), "x != [50, 50]", lambda x: x != [50, 50]),
    ],
)
def test_no_trial_breaks_a_known_constraint(settings, space, constraint, holds):
    swarm = Swarm(space, 20, constraints=[constraint], settings=settings)
    history = drive(swarm, lambda params: -params["x"][0], in_flight=4)
    assert len(history) == 20
    assert all(holds(params["x"]) for params in history)


@each_strategy
@pytest.mark.parametrize("kind", ["float", "int"])
def test_with_no_feasible_point_the_search_ends_and_names_the_constraint(settings, kind):
    swarm = Swarm(box("ab", 0, 5, kind), constraints=["a >= 0", "a + b >= 11"], settings=settings)
    assert (swarm.ask(), swarm.stop_reason, swarm.best) == (None, "infeasible", None)
    assert "'a + b >= 11'" in swarm.stop_detail
    assert "'a >= 0'" not in swarm.stop_detail


def test_a_few_feasible_points_are_used_up():
    swarm = Swarm(box("abc", 0, 30, "int"), constraints=["a * b * c == 7"])
    assert (len(drive(swarm, lambda params: params["a"])), swarm.stop_reason) == (3, "exhausted")


def test_a_constraint_on_an_inactive_parameter_is_skipped():
    space = {"on": {"type": "binary"}, "n": {"type": "int", "low": 0, "high": 9, "when": "on"}}
    history = drive(Swarm(space, constraints=["n >= 9"]), len)
    assert sorted(history, key=len) == [{"on": False}, {"on": True, "n": 9}]


@pytest.mark.parametrize("handling", ["feasible_first", "penalty", "growing_penalty"])
@pytest.mark.parametrize(("strategy", "budget"), [("guided", 50), ("large", 1500)])
def test_the_best_meets_a_constraint_on_a_returned_metric(handling, strategy, budget):
    settings = {"strategy": strategy, "constraint_handling": handling}
    swarm = Swarm(box("x", 0, 10), budget, constraints=["size >= 5"], settings=settings)
    drive(swarm, lambda params: {"value": params["x"], "size": params["x"]})
    assert 5 <= swarm.best.value < 5.2
    assert swarm.snapshot()["gbest"]["value"] == swarm.best.value == swarm.best.metrics["size"]


@each_strategy
def test_there_is_no_best_while_nothing_is_feasible(settings):
    swarm = Swarm(box("x"), 15, constraints=["size >= 5"], settings=settings)
    drive(swarm, lambda params: {"value": params["x"], "size": params["x"]})
    assert (swarm.best, swarm.front, swarm.snapshot()["gbest"]) == (None, [], None)


def test_a_missing_metric_fails_the_trial_and_is_named():
    swarm = Swarm(box("x"), constraints=["size <= 5"])
    metrics = [{"sise": 1}, {"size": float("nan")}, {"size": 6}, {"size": 5}]
    verdicts = swarm.tell_many([Result(swarm.ask().number, 1.0, each) for each in metrics])
    assert all("'size'" in verdict.error for verdict in verdicts[:2])
    assert verdicts[2:] == [(None, False, False), (None, True, True)]


def test_a_penalty_grows_to_its_setting():
    settings = {"constraint_handling": "growing_penalty", "penalty": 1e4}
    swarm = Swarm(box("x"), 2, constraints=["size <= 0"], settings=settings)
    fitness = []
    for _ in range(3):
        fitness += swarm.search.problem.rank(np.array([7.0]), np.array([[2.0]]))[1].tolist()
        swarm.ask()
    assert fitness == pytest.approx([9, 207, 20_007])


@each_strategy
def test_repair_decides_what_is_tried(settings):
    def repair(params):
        return {"a": round(min(params.values()), 1), "b": round(max(params.values()), 1)}

    swarm = Swarm(box("ab", 0, 3), 30, constraints=["b <= 2.5"], repair=repair, settings=settings)
    history = drive(swarm, lambda params: params["b"] - 2 * params["a"])
    assert len(history) == 30
    assert all(params == repair(params) and params["b"] <= 2.5 for params in history)


def test_a_pruned_trial_needs_no_metrics():
    swarm = Swarm(box("x"), constraints=["size <= 5"])
    verdict = swarm.tell(swarm.ask(), 1.0, pruned=True)
    assert (verdict.error, verdict.improved, swarm.best) == (None, False, None)


@pytest.mark.parametrize(
    ("constraint", "in_tenths"),
    [
        ("a + b <= 0.3", lambda a, b: a + b <= 3),
        ("a + b < 0.8", lambda a, b: a + b < 8),
        ("a + b - 0.3 > 0", lambda a, b: a + b > 3),
        ("(100 + a) - (100 + b) >= 0.1", lambda a, b: a - b >= 1),
        ("3 * a <= b", lambda a, b: 3 * a <= b),
        ("a / 3 * 3 == b", lambda a, b: a == b),
        ("a + b != 0.3", lambda a, b: a + b != 3),
        ("a + b <= 0.3 or a > 0.7", lambda a, b: a + b <= 3 or a > 7),
        ("sum([a, b, -0.3]) <= 0", lambda a, b: a + b <= 3),
        ("a % 0.2 == 0 and b // 0.1 == 3", lambda a, b: a % 2 == 0 and b == 3),
    ],
)
def test_the_boundary_on_a_decimal_grid_is_exact(constraint, in_tenths):
    space = {name: {"type": "float", "low": 0, "high": 0.8, "step": 0.1} for name in "ab"}
    trials = Swarm(space, constraints=[constraint], settings={"strategy": "large"}).ask_many(100)
    tried = {(round(10 * trial.params["a"]), round(10 * trial.params["b"])) for trial in trials}
    assert tried == {(a, b) for a in range(9) for b in range(9) if in_tenths(a, b)}


def test_large_whole_numbers_are_told_apart():
    swarm = Swarm(box("a", 10**15 - 3, 10**15, "int"), constraints=["a - 1 < 999999999999998"])
    assert {trial.params["a"] for trial in swarm.ask_many(9)} == {10**15 - 3, 10**15 - 2}


@each_strategy
@pytest.mark.parametrize("constraint", ["lr == 2 * floor_lr", "lr - 2 * floor_lr == 0"])
@pytest.mark.parametrize(("high", "log"), [(3e-5, False), (0.1, True)])
def test_an_equality_between_small_parameters_binds(settings, constraint, high, log):
    space = {name: {"type": "float", "low": 1e-6, "high": high, "log": log} for name in ("lr", "floor_lr")}
    history = drive(
        Swarm(space, 12, constraints=[constraint], settings=settings), lambda params: params["lr"]
    )
    assert [params["lr"] / params["floor_lr"] for params in history] == pytest.approx([2] * 12, rel=3e-4)


@pytest.mark.parametrize(
    ("constraint", "tolerance", "meets", "misses"),
    [
        ("m == 2e-5", None, 2.0001e-5, 2.001e-5),
        ("m == 2 * n", None, 2.0001e-5, 2.001e-5),
        ("m == 0", None, 0.9e-4, 1.1e-4),
        ("m == 500", None, 500.00009, 500.00011),
        ("m == 2e-5", 0.01, 0.009, 0.011),
    ],
)
def test_the_tolerance_on_metrics(constraint, tolerance, meets, misses):
    swarm = Swarm(box("x"), constraints=[constraint], settings={"equality_tolerance": tolerance})
    assert [swarm.tell(swarm.ask(), 1, {"m": m, "n": 1e-5}).feasible for m in (meets, misses)] == [
        True,
        False,
    ]
