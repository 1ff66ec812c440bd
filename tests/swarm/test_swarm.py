import json
import math

import numpy as np
import pytest

from psoengine import Swarm
from psoengine.errors import InputError
from psoengine.swarm import Result
from tests.swarm.driving import MIXED, box, drive, mixed_loss

each_strategy = pytest.mark.parametrize(
    "settings", [{"strategy": name} for name in ("guided", "large", "classic")], ids=str
)


@each_strategy
def test_the_budget_is_exact_and_every_trial_is_in_the_space(settings):
    swarm = Swarm(MIXED, 41, settings=settings)
    history = drive(swarm, mixed_loss, in_flight=5)
    assert (len(history), swarm.stop_reason) == (41, "trials")
    assert json.dumps([swarm.space.validate(params) for params in history]) == json.dumps(history)
    assert swarm.best.value == min(map(mixed_loss, history)) == mixed_loss(swarm.best.params)
    assert history[swarm.best.number] == swarm.best.params
    snapshot = json.loads(json.dumps(swarm.snapshot(), allow_nan=False))
    assert snapshot["gbest"]["value"] == swarm.best.value
    assert set(snapshot["particles"][0]["velocity"]) == set(MIXED)


@each_strategy
def test_a_budget_the_size_of_the_space_tries_all_of_it(settings):
    history = drive(Swarm(box("ab", 0, 7, "int"), 64, settings=settings), lambda p: p["a"] + p["b"], 4)
    assert len({(params["a"], params["b"]) for params in history}) == 64


@each_strategy
@pytest.mark.parametrize(
    ("space", "size"),
    [
        ({"x": {"type": "binary"}}, 2),
        ({"x": {"type": "categorical", "choices": [1, 1.0, True, "1", None]}}, 5),
        ({"x": {"type": "float", "low": 2, "high": 2}}, 1),
        ({"x": {"type": "permutation", "size": 4}}, 24),
        ({"a": {"type": "binary"}, "b": {"type": "int", "low": 1, "high": 9, "when": "a"}}, 10),
    ],
)
def test_a_small_space_is_used_up(settings, space, size):
    swarm = Swarm(space, 100, settings=settings)
    history = drive(swarm, lambda params: len(str(params)), in_flight=4)
    assert len(history) == len(set(map(json.dumps, history))) == size
    assert swarm.stop_reason == "exhausted"
    assert "used up" in swarm.stop_detail


@each_strategy
def test_huge_bounds_and_values_stay_finite(settings):
    history = drive(
        Swarm(box("ab", 0, 1e21), 40, settings=settings), lambda p: (p["a"] - p["b"]) ** 2 * 1e265
    )
    assert all(0 <= value <= 1e21 for params in history for value in params.values())


def test_auto_follows_the_budget_and_the_cost():
    assert Swarm(box("x"), 100).strategy == "guided"
    assert Swarm(box("x"), 50_000).strategy == "large"
    assert Swarm(box("x"), 50_000, costly=True).strategy == "guided"
    assert Swarm(box("x"), 100, settings={"size": 11}).strategy == "classic"


def test_failed_and_pruned_trials_never_win():
    swarm = Swarm(box("x"), direction="maximize")
    values = [math.inf, math.nan, None, "3", 9.0, 1.0, 2, 2.0]
    trials = swarm.ask_many(len(values))
    verdicts = swarm.tell_many(
        [Result(t.number, v, pruned=v == 9) for t, v in zip(trials, values, strict=True)]
    )
    assert [verdict.error is None for verdict in verdicts] == [False] * 4 + [True] * 4
    assert [verdict.improved for verdict in verdicts] == [False] * 5 + [True, True, False]
    assert (swarm.best.number, swarm.best.value) == (6, 2.0)
    assert [p["pbest"]["value"] for p in swarm.snapshot()["particles"] if p["pbest"]] == [1, 2, 2]


def test_a_result_may_be_a_dict_of_metrics():
    swarm = Swarm(box("x"))
    swarm.tell(swarm.ask(), {"value": np.float32(0.5), "size": np.int64(3)})
    assert (swarm.best.value, swarm.best.metrics) == (0.5, {"size": 3})


def test_a_refused_batch_of_results_changes_nothing():
    swarm = Swarm(box("x"))
    trial = swarm.ask()
    before = swarm.state()
    for other in (trial.number, 99):
        with pytest.raises(InputError):
            swarm.tell_many([Result(trial.number, 1.0), Result(other, 1.0)])
    assert swarm.state() == before


@each_strategy
def test_start_points_come_first_exactly_and_once(settings):
    space = {"x": {"type": "float", "low": 1e-5, "high": 0.7, "log": True}}
    swarm = Swarm(space, 12, start=[{"x": 0.1}, {"x": 0.1}, {"x": 0.003}], settings=settings)
    history = drive(swarm, lambda params: abs(params["x"] - 0.1))
    assert history[:2] == [{"x": 0.1}, {"x": 0.003}]
    assert (len(history), swarm.best.params) == (12, {"x": 0.1})


@each_strategy
def test_earlier_results_spend_nothing_never_win_and_are_not_repeated(settings):
    swarm = Swarm(box("x", 0, 4, "int"), 4, settings=settings)
    swarm.learn({"x": 2}, -100.0)
    restored = Swarm(box("x", 0, 4, "int"), 4, settings=settings)
    restored.load(swarm.state())
    assert sorted(params["x"] for params in drive(restored, lambda params: params["x"])) == [0, 1, 3, 4]
    assert restored.best.value == 0


def test_a_withdrawn_trial_may_come_again():
    swarm = Swarm({"x": {"type": "binary"}}, 2)
    first, _ = swarm.ask_many(5)
    swarm.withdraw(first)
    again = swarm.ask()
    assert (again.number, again.params) == (2, first.params)


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({"budget": 0}, "budget"),
        ({"seed": -1}, "seed"),
        ({"direction": "up"}, "direction"),
        ({"start": [{"x": 2}]}, "start.0.x"),
        ({"start": [{"x": 1}], "constraints": ["x <= 0.5"]}, "start.0"),
        ({"constraints": "x <= 1"}, "constraints"),
        ({"constraints": ["x + 1"]}, "constraints.0"),
        ({"constraints": ["sise <= 1"], "metrics": ["size"]}, "constraints.0"),
        ({"directions": {"sise": "minimize"}, "metrics": ["size"]}, "directions.sise"),
        ({"settings": {"strategy": "guided", "size": 11}}, "swarm.size"),
        ({"settings": {"penalty": 5}}, "swarm.penalty"),
        ({"repair": "clip"}, "repair"),
    ],
)
def test_a_bad_argument_is_refused_by_name(arguments, field):
    with pytest.raises(InputError) as refusal:
        Swarm(box("x"), **arguments)
    assert refusal.value.faults[0].field == field
