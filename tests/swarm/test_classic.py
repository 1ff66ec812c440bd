"""The classic parts working together."""

import itertools
import json
import random

import numpy as np
import pytest

from psoengine import Swarm, minimize
from psoengine.errors import InputError
from psoengine.spec.base import parse
from psoengine.spec.files import load_study
from psoengine.spec.study import StudySpec
from tests.swarm.driving import MIXED, box, drive, mixed_loss
from tests.swarm.flights import fly

CHOICES = {
    "velocity": ["inertia", "falling_inertia", "constriction", "adaptive"],
    "walls": ["absorb", "bounce"],
    "topology": ["gbest", "ring", "multi_swarm"],
    "binary_moves": ["sigmoid", "threshold"],
    "initialization": ["random", "latin_hypercube", "around_start"],
    "updates": ["asynchronous", "synchronous"],
    "on_collapse": ["continue", "perturb", "restart", "stop"],
}
EACH_CHOICE = [{name: choice} for name, choices in CHOICES.items() for choice in choices]
PLANE = box("xy", -5, 5)


def classic(space, budget, start=(), **settings):
    return Swarm(space, budget, start=start, settings={"strategy": "classic", **settings})


def bowl(params):
    return (params["x"] - 1) ** 2 + (params["y"] + 2) ** 2


@pytest.mark.parametrize("choice", EACH_CHOICE, ids=str)
def test_every_choice_finds_the_bottom_of_a_bowl(choice):
    settings = {"strategy": "classic", **choice}
    result = minimize(
        lambda x: ((x - 1) ** 2).sum(axis=1),
        [(-5, 5)] * 4,
        6000,
        vectorized=True,
        start=[[0, 0, 0, 0]],
        settings=settings,
    )
    assert result.fun < 1e-4


@pytest.mark.parametrize("seed", range(12))
def test_any_combination_survives_restarts(seed):
    draw = random.Random(seed)
    settings = {name: draw.choice(choices) for name, choices in CHOICES.items()}
    settings |= {"on_collapse": CHOICES["on_collapse"][seed % 4], "size": 6}
    if settings["on_collapse"] != "continue":
        settings["collapse_below"] = 0.6
    start, in_flight = Swarm(MIXED).space.sample(2, seed), draw.choice([1, 5, 20])
    runs = [fly(lambda: classic(MIXED, 120, start, **settings), mixed_loss, in_flight, n) for n in (0, 7)]
    assert runs[0][1] == runs[1][1]
    assert runs[0][0].snapshot() == runs[1][0].snapshot()
    assert all(runs[0][0].space.validate(params) == params for params in runs[0][1])


def test_a_study_file_reaches_the_settings(tmp_path):
    swarm = {"velocity": "constriction", "topology": "ring", "neighbours": 2, "size": 7, "walls": "bounce"}
    document = {"objective": {"kind": "formula", "expression": "x * y"}, "space": PLANE, "swarm": swarm}
    (tmp_path / "study.yaml").write_text(json.dumps(document))
    study = parse(StudySpec, parse(StudySpec, load_study(tmp_path / "study.yaml")).document())
    built = Swarm(study.space, settings=study.swarm)
    assert (built.strategy, len(built.snapshot()["particles"])) == ("classic", 7)
    assert study.swarm.model_dump(include=set(swarm)) == swarm


def test_with_no_inertia_or_own_pull_a_particle_lands_between_itself_and_gbest():
    history = drive(classic(PLANE, 20, size=10, inertia=0, c1=0, c2=0.9, updates="synchronous"), bowl)
    first, second = np.array([[p["x"], p["y"]] for p in history]).reshape(2, 10, 2)
    gbest = first[np.argmin([bowl(params) for params in history[:10]])]
    others = (first != gbest).any(axis=1)
    shares = (second - first)[others] / (gbest - first)[others]
    assert 0 < shares.min() < shares.max() < 0.9


def test_no_step_exceeds_the_speed_limit():
    history = drive(classic(PLANE, 2000, size=10, speed_limit=0.03), bowl)
    steps = np.diff(np.array([[p["x"], p["y"]] for p in history]).reshape(-1, 10, 2), axis=0)
    assert np.abs(steps).max() == pytest.approx(0.3)


def test_a_synchronous_swarm_waits_for_its_generation_and_ignores_the_order_of_results():
    swarm = classic(PLANE, 100, size=5, updates="synchronous")
    *early, last = swarm.ask_many(50)
    for trial in early:
        swarm.tell(trial, 1.0)
    assert (len(early), swarm.ask(), swarm.stop_reason) == (4, None, None)
    swarm.withdraw(last)
    assert len(swarm.ask_many(50)) == 5
    runs = [fly(lambda: classic(PLANE, 1100, updates="synchronous"), bowl, count)[1] for count in (1, 40)]
    assert runs[0] == runs[1]


def test_an_asynchronous_swarm_never_waits_and_uses_each_result_at_once():
    assert len(classic(PLANE, 100, size=5).ask_many(50)) == 50
    runs = [drive(classic(PLANE, 60, size=5, updates=updates), bowl) for updates in CHOICES["updates"]]
    assert runs[0][:5] == runs[1][:5]
    assert runs[0] != runs[1]


def test_starts():
    latin = classic(PLANE, 10, size=10, initialization="latin_hypercube").ask_many(10)
    assert sorted(int(trial.params["x"] + 5) for trial in latin) == list(range(10))
    guess = {"x": 3.0, "y": -1.0}
    first, *rest = classic(
        PLANE, 400, [guess], size=400, initialization="around_start", spread=0.02
    ).ask_many(400)
    offsets = np.array([[trial.params[name] - guess[name] for name in guess] for trial in rest])
    assert first.params == guess
    assert (offsets.mean(), offsets.std()) == pytest.approx((0, 0.2), abs=0.02)


def test_swarms_are_reshuffled_on_schedule():
    for every, same in ((0, True), (3, False)):
        swarm = classic(PLANE, 150, topology="multi_swarm", regroup_every=every)
        before = swarm.search.strategy.memberships.tolist()
        drive(swarm, bowl)
        assert (swarm.search.strategy.memberships.tolist() == before) == same


def test_a_collapse_stops_restarts_or_perturbs():
    def run(on_collapse):
        swarm, spreads = classic(PLANE, 2500, size=10, on_collapse=on_collapse, collapse_below=0.01), []
        while trials := swarm.ask_many(10):
            spreads.append(swarm.diversity)
            for trial in trials:
                swarm.tell(trial, bowl(trial.params))
        assert swarm.best.value < 0.01
        return swarm, [after for before, after in itertools.pairwise(spreads) if before < 0.01]

    stopped, _ = run("stop")
    assert (stopped.stop_reason, stopped.diversity < 0.01) == ("collapsed", True)
    restarted, spreads = run("restart")
    assert restarted.restarts == len(spreads) > 1
    assert np.mean(spreads) == pytest.approx(0.95, abs=0.15)
    perturbed, spreads = run("perturb")
    assert perturbed.restarts == 0
    assert np.mean(spreads) == pytest.approx(0.1 * 12**0.5, abs=0.08)


def test_a_late_result_does_not_draw_a_restarted_swarm_back():
    swarm = classic(PLANE, 5000, size=5, on_collapse="restart", collapse_below=0.1)
    late = swarm.ask()
    while not swarm.restarts:
        trial = swarm.ask()
        swarm.tell(trial, bowl(trial.params))
    swarm.tell(late, -1.0)
    assert swarm.best.value == -1
    assert all((each["pbest"] or {}).get("value") != -1 for each in swarm.snapshot()["particles"])


@pytest.mark.parametrize("settings", [{"binary_moves": "sigmoid"}, {"topology": "ring"}], ids=str)
def test_the_reported_best_scores_the_same_again_and_never_worsens(settings):
    weights = np.random.default_rng(0).normal(size=30)
    swarm, bests = classic({"bits": {"type": "binary", "size": 30}}, 3000, **settings), []
    while trials := swarm.ask_many(30):
        for trial in trials:
            swarm.tell(trial, float(weights @ trial.params["bits"]))
        bests.append(swarm.best.value)
    assert bests == sorted(bests, reverse=True)
    assert weights @ swarm.best.params["bits"] == bests[-1] == pytest.approx(weights[weights < 0].sum())


@pytest.mark.parametrize("walls", CHOICES["walls"])
def test_a_divergent_inertia_and_huge_bounds_stay_in_range(walls):
    swarm = classic(box("xy", 0, 1e21), 1500, inertia=1.5, c1=10, c2=10, speed_limit=1, walls=walls)
    assert all(0 <= value <= 1e21 for params in drive(swarm, bowl, 100) for value in params.values())


def test_it_looks_elsewhere_while_everything_fails():
    swarm = classic(PLANE, 1200, size=4)
    drive(swarm, lambda params: bowl(params) if bowl(params) < 0.3 else None)
    assert swarm.best.value < 1e-4


@pytest.mark.parametrize(
    ("settings", "field"),
    [
        ({"inertia": 2}, "inertia"),
        ({"size": 1}, "size"),
        ({"speed_limit": 0}, "speed_limit"),
        ({"c1": 0, "c2": 0}, "c2"),
        ({"velocity": "constriction", "c1": 2, "c2": 2}, "c1"),
        ({"velocity": "constriction", "inertia": 0.5}, "inertia"),
        ({"velocity": "falling_inertia", "inertia": 0.3}, "final_inertia"),
        ({"final_inertia": 0.3}, "final_inertia"),
        ({"neighbours": 2}, "neighbours"),
        ({"topology": "ring", "neighbours": 15}, "neighbours"),
        ({"topology": "multi_swarm", "swarms": 16}, "swarms"),
        ({"topology": "star"}, "topology"),
        ({"spread": 0.5}, "spread"),
        ({"initialization": "around_start"}, "initialization"),
        ({"collapse_below": 0.1}, "collapse_below"),
        ({"on_collapse": "stop", "perturbation": 0.5}, "perturbation"),
        ({"strategy": "large", "walls": "bounce"}, "walls"),
    ],
)
def test_settings_that_cannot_work_are_refused_by_name(settings, field):
    with pytest.raises(InputError, match=rf"^swarm\.{field}: "):
        Swarm(PLANE, settings=settings)


def test_settings_that_do_not_suit_the_study_are_refused_by_name():
    with pytest.raises(InputError, match=r"swarm\.size: .* at most 2,000"):
        classic({"x": {"type": "binary", "size": 1000}}, 100, size=5000)
    with pytest.raises(InputError, match=r"swarm\.walls: .* one objective"):
        Swarm(PLANE, directions={"a": "minimize", "b": "minimize"}, settings={"walls": "bounce"})
