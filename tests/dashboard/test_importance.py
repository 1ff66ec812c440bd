import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import r2_score

from psoengine import Swarm
from psoengine.importance import parameter_importance
from psoengine.importance.forest import Forest
from psoengine.space import Space

UNIT = {"type": "float", "low": -5, "high": 5}
TEN = {f"x{index}": UNIT for index in range(10)}


def weigh(space, f, count=80, **options):
    params = Space(space).sample(count, 0)
    return parameter_importance(space, params, [f(each) for each in params], **options)


@pytest.mark.parametrize("budget", [30, 80, 1_500])
def test_the_two_that_matter_come_first_though_the_swarm_settles_all_ten(budget):
    swarm, params, values = Swarm(TEN, budget, seed=3), [], []
    while trial := swarm.ask():
        params.append(trial.params)
        values.append((trial.params["x7"] - 1) ** 2 + 2 * (trial.params["x2"] + 2) ** 2)
        swarm.tell(trial, values[-1])
    shares = parameter_importance(TEN, params, values).shares
    assert list(shares)[:2] == ["x2", "x7"]
    assert shares["x2"] + shares["x7"] > 0.8
    assert sum(shares.values()) == pytest.approx(1)


def test_parameters_that_matter_only_together_are_found():
    assert set(list(weigh(TEN, lambda p: p["x1"] * p["x8"], 200).shares)[:2]) == {"x1", "x8"}


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1), ("maximize", -1)])
def test_one_trial_that_blows_up_does_not_decide(direction, sign):
    params = Space(TEN).sample(150, 0)
    values = [sign * each["x4"] for each in params]
    values[40], values[41], values[42] = sign * 1e300, None, float("nan")
    found = parameter_importance(TEN, params, values, direction)
    assert found.trials == 148
    assert next(iter(found.shares)) == "x4"


def test_choices_conditions_vectors_and_constants():
    space = {
        "kind": {"type": "categorical", "choices": ["a", 1, None]},
        "depth": {"type": "int", "low": 1, "high": 9, "when": "kind == 'a'"},
        "v": UNIT | {"size": 3},
        "order": {"type": "permutation", "size": 4},
        "fixed": {"type": "float", "low": 2, "high": 2},
    }
    shares = weigh(space, lambda p: 20 * (p["kind"] is None) + p["v"][1]).shares
    assert list(shares)[:2] == ["kind", "v[1]"]
    assert shares.keys() == {"kind", "depth", "v[0]", "v[1]", "v[2]", "order", "fixed"}
    assert shares["fixed"] == 0


@pytest.mark.parametrize("count", [0, 1, 2])
def test_too_few_trials_are_said_to_be(count):
    found = weigh(TEN, lambda p: p["x0"], count)
    assert not found.shares
    assert "too few trials" in found.message


def test_flat_scores_and_a_space_of_constants_get_a_sentence():
    assert "same score" in weigh(TEN, lambda p: 1.0).message
    noise = np.random.default_rng(0)
    assert (
        "no parameter" in weigh({"c": {"type": "int", "low": 2, "high": 2}}, lambda p: noise.random()).message
    )


def test_noise_is_shown_to_explain_nothing():
    noise = np.random.default_rng(0)
    assert weigh(TEN, lambda p: noise.random()).explained < 0.2
    assert weigh(TEN, lambda p: p["x0"]).explained > 0.8


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="1 values for 0 params"):
        parameter_importance(TEN, [], [1.0])
    with pytest.raises(ValueError, match="direction"):
        parameter_importance(TEN, [], [], "up")


def test_the_forest_predicts_as_well_as_scikit_learns():
    features, targets = make_friedman1(800, noise=0.5, random_state=0)
    ours = Forest(features[:300], targets[:300], np.random.default_rng(0))
    theirs = ExtraTreesRegressor(48, bootstrap=True, random_state=0).fit(features[:300], targets[:300])
    score = r2_score(targets[300:], ours.predict(features[300:]))
    assert score > theirs.score(features[300:], targets[300:]) - 0.02
    assert ours.explained == pytest.approx(score, abs=0.1)
