import pytest

from psoengine.objectives.base import Leader
from psoengine.objectives.stopping import Race

FALLING = [1 + 10 / step for step in range(1, 41)]


def shifted(by):
    return [score + by for score in FALLING]


def stopped_at(scores, curves):
    race = Race([Leader(0, {}, curve[-1] if curve else 0, curve) for curve in curves], sign=1)
    for step, score in enumerate(scores, 1):
        race.add(score)
        if (estimate := race.estimate_if_lost()) is not None:
            assert estimate > curves[0][-1]
            return step
    return None


def test_the_field_narrows_to_the_best():
    leaders = [shifted(by) for by in range(6)]
    steps = [stopped_at(shifted(by), leaders) for by in (3.5, 1.5, 0.5)]
    assert 1 == steps[0] < steps[1] < steps[2] <= 20


@pytest.mark.parametrize(
    ("scores", "curves"),
    [
        pytest.param(shifted(9), [], id="no leader"),
        pytest.param(shifted(9), [[]], id="a leader that reported nothing"),
        pytest.param(shifted(9), [[1.0]], id="a single step"),
        pytest.param(FALLING, [FALLING], id="a tie"),
        pytest.param(shifted(9), [FALLING[::-1]], id="reports in the other direction"),
        pytest.param([*shifted(-0.1)[:9], 50, *shifted(-0.1)[10:]], [FALLING], id="one bad step"),
        pytest.param([5, 0.5] + [9] * 38, [FALLING], id="its best step already wins"),
        pytest.param(FALLING[:39] + [2] * 40, [FALLING], id="longer than every leader"),
    ],
)
def test_goes_on(scores, curves):
    assert stopped_at(scores, curves) is None


def test_a_slower_learner_that_ends_lower_goes_on():
    quick, slow = (
        [floor + (1 - floor) * rate**step for step in range(1, 61)]
        for floor, rate in [(0.2, 0.7), (0.1, 0.83)]
    )
    assert slow[0] > quick[0] and slow[-1] < quick[-1]
    assert stopped_at(slow, [quick]) is None


def test_a_fast_start_that_levels_off_is_stopped():
    assert stopped_at([2.0] * 40, [FALLING]) == 15  # the leader passes 2 at step 11, and a lag is allowed
