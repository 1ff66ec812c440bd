import json

import numpy as np
import pytest

from psoengine import Swarm
from psoengine.errors import InputError
from psoengine.swarm.guided.memory import CAPACITY
from tests.swarm.driving import MIXED, box, drive, mixed_loss

SEVERAL = {"value": "minimize", "units": "maximize"}


def story(arguments, restarting):
    """All that a caller sees of a search with failures, estimates and results out of order."""
    chance = np.random.default_rng(0)
    swarm = Swarm(MIXED, **arguments)
    events, history, flying = [], [], []
    while flying or swarm.stop_reason is None:
        trials = swarm.ask_many(int(chance.integers(1, 2 + swarm.budget // 10)))
        history += [trial.params for trial in trials]
        flying += trials
        if restarting:
            state, swarm = swarm.state(), Swarm(MIXED, **arguments)
            swarm.load(state)
            swarm.remember(json.loads(json.dumps(history)))
        for _ in range(chance.integers(len(flying) + 1)):
            number, params, _ = flying.pop(chance.integers(len(flying)))
            value = None if chance.random() < 0.1 else mixed_loss(params)
            metrics = {"units": params["units"], "load": params["shares"][2]}
            events.append(
                swarm.tell(number, value, metrics, seconds=params["units"], pruned=chance.random() < 0.2)
            )
    return events, history, swarm.front, swarm.snapshot()


@pytest.mark.parametrize(
    "arguments",
    [
        {
            "budget": 30,
            "costly": True,
            "weigh_cost": True,
            "constraints": ["load <= 0.3", "rate * units <= 1"],
        },
        {"budget": 30, "directions": SEVERAL, "start": Swarm(MIXED).space.sample(3, 0)},
        {"budget": 300, "settings": {"strategy": "large"}, "constraints": ["shares[1] == 0.25"]},
        {"budget": 300, "settings": {"strategy": "large"}, "directions": SEVERAL},
        {"budget": 100, "settings": {"strategy": "classic"}},
    ],
)
def test_a_restarted_swarm_goes_on_as_if_it_had_not_stopped(arguments):
    assert story(arguments, restarting=True) == story(arguments, restarting=False)


def test_seeds_matter():
    first, again, other = (drive(Swarm(MIXED, 12, seed), mixed_loss) for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize(("strategy", "budget"), [("guided", CAPACITY), ("large", 2000)])
def test_the_state_does_not_grow(strategy, budget):
    swarm = Swarm(box("abc"), budget, settings={"strategy": strategy})
    drive(swarm, lambda params: params["a"], in_flight=50)
    size = len(swarm.state())
    swarm.budget *= 2
    drive(swarm, lambda params: params["a"], in_flight=50)
    assert len(swarm.state()) < 1.2 * size < 50_000


def test_only_large_budgets_in_large_spaces_skip_the_repeat_check():
    assert not Swarm(box("abc"), 10**6).needs_history
    assert Swarm(box("abc", 0, 9, "int"), 10**6).needs_history
    assert Swarm(box("abc"), 100).needs_history


def test_a_finished_search_can_be_extended_and_keeps_its_strategy():
    swarm = Swarm(box("x"), 10)
    history = drive(swarm, lambda params: params["x"])
    extended = Swarm(box("x"), 5000)
    extended.load(swarm.state())
    extended.remember(history)
    assert (extended.strategy, extended.budget, extended.ask().number) == ("guided", 5000, 10)
    swarm.budget = 13
    assert len(drive(swarm, lambda params: params["x"])) == 3


@pytest.mark.parametrize(
    "state", [b"", b"not a state at all", Swarm(box("xy")).state(), Swarm(box("x")).state()[:-9]], ids=len
)
def test_a_foreign_state_is_refused(state):
    with pytest.raises(InputError, match="state"):
        Swarm(box("x")).load(state)
