import moocore
import numpy as np
import pytest

from psoengine import Swarm
from psoengine.swarm import Result
from psoengine.swarm.leaders import FRONT_SIZE
from tests.swarm.driving import box, drive

DIRECTIONS = {"cost": "minimize", "gain": "maximize"}


def trade_off(params):
    """The front is gain = sqrt(cost), where b, c and d are 0.3. Its hypervolume is 2/3."""
    return {
        "cost": params["a"],
        "gain": params["a"] ** 0.5 - sum((params[name] - 0.3) ** 2 for name in "bcd"),
    }


@pytest.mark.parametrize(("budget", "least"), [(60, 0.63), (2500, 0.65)])
def test_the_front_is_found(budget, least):
    swarm = Swarm(box("abcd"), budget, directions=DIRECTIONS)
    history = drive(swarm, trade_off, in_flight=4)
    assert swarm.best is None
    assert all(member.metrics == trade_off(history[member.number]) for member in swarm.front)
    points = np.array([[member.metrics["cost"], -member.metrics["gain"]] for member in swarm.front])
    assert moocore.is_nondominated(points).all()
    assert moocore.hypervolume(points, ref=[1, 0]) > least


def test_only_completed_feasible_trials_enter_the_front():
    swarm = Swarm(box("a"), directions=DIRECTIONS, constraints=["cost >= 1"])

    def enters(cost, gain, **how):
        return swarm.tell(swarm.ask(), None, {"cost": cost, "gain": gain}, **how).improved

    assert [enters(2, 2), enters(2, 2), enters(3, 1), enters(3, 3), enters(1, 2)] == [1, 0, 0, 1, 1]
    assert not any([enters(0, 9), enters(1, 9, pruned=True), enters(1, float("inf"))])
    assert [member.number for member in swarm.front] == [4, 3]


def test_a_large_front_is_thinned_evenly_and_keeps_its_ends():
    swarm = Swarm(box("a"), 5000, directions=DIRECTIONS)
    costs = np.random.default_rng(0).permutation(1000).tolist()
    swarm.tell_many(
        [Result(t.number, dict.fromkeys(DIRECTIONS, costs[t.number])) for t in swarm.ask_many(1000)]
    )
    kept = [member.metrics["cost"] for member in swarm.front]
    assert (len(kept), kept[0], kept[-1]) == (FRONT_SIZE, 0, 999)
    assert np.diff(kept).max() <= 20


def test_the_value_may_be_one_of_the_objectives():
    swarm = Swarm(box("a"), directions={"value": "maximize", "size": "minimize"})
    swarm.tell(swarm.ask(), 0.9, {"size": 3})
    assert swarm.front[0].metrics == {"value": 0.9, "size": 3}
