import json

import pytest

from psoengine.errors import InputError
from psoengine.space import Space

NESTED = {
    "coefficient": {"type": "binary", "when": "degree > 2"},
    "degree": {"type": "int", "low": 2, "high": 4, "when": "kernel == 'poly'"},
    "kernel": {"type": "categorical", "choices": ["linear", "rbf", "poly"]},
}
WIDE = {"rate": {"type": "float", "low": 0, "high": 1}, "count": {"type": "int", "low": 0, "high": 10**9}}


def test_an_inactive_parameter_is_absent_and_so_are_its_dependants():
    for params in Space(NESTED).sample(100, 0):
        assert ("degree" in params) == (params["kernel"] == "poly")
        assert ("coefficient" in params) == (params.get("degree", 0) > 2)


def test_listing_counts_each_point_once():
    space = Space(NESTED)
    listed = [json.dumps(params) for params in space.params(space.every_code(100))]
    assert len(listed) == 7
    assert set(listed) == {json.dumps(params) for params in space.sample(500, 0)}
    assert space.every_code(6) is None


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ("kernl == 'rbf'", "did you mean 'kernel'"),
        ("x", "depend on each other"),
        ("kernel ==", "space.x.when"),
        ("kernel == 'RBF'", "did you mean 'rbf'"),
        ("kernel in ['rbf', 'ploy']", "did you mean 'poly'"),
        ("kernel != 'lineer'", "did you mean 'linear'"),
        ("kernel == 'cosine'", "space.x.when: is never true"),
        ("degree == '3'", "never true"),
        ("degree > 2 and kernel == 'rbf'", "never true"),
        ("coefficient and 2 * degree < 5", "never true"),
        ("rate > 1", "never true"),
        ("rate < 0.2 and rate > 0.3 and kernel == 'rbf'", "never true"),
        ("77 < count < 78", "never true"),
        ("false", "never true"),
    ],
)
def test_a_bad_condition_is_refused(when, message):
    with pytest.raises(InputError, match=message):
        Space(NESTED | WIDE | {"x": {"type": "binary", "when": when}})


@pytest.mark.parametrize(
    ("when", "values"),
    [
        ("0.5 < rate < 0.50001", {"rate": 0.500005}),
        ("abs(rate - 0.123) < 1e-9", {"rate": 0.123}),
        ("count in [77, 78] and degree == 3", {"count": 77}),
        ("count * 2 == 154", {"count": 77}),
        ("kernel in ['poly', 'cosine']", {}),
        ("kernel in ['poly', 'rbf2', 'bilinear']", {}),
        ("degree * 0.1 == 0.3", {}),
    ],
)
def test_a_rare_condition_is_accepted(when, values):
    space = Space(NESTED | WIDE | {"x": {"type": "binary", "when": when}})
    params = {"kernel": "poly", "degree": 3, "coefficient": True, "rate": 0, "count": 0, "x": True}
    assert "x" in space.validate(params | values)


def test_validation_gives_the_types_of_a_trial_and_drops_inactive_values():
    space = Space(NESTED)
    assert json.dumps(space.validate({"kernel": "poly", "degree": 2.0})) == '{"degree": 2, "kernel": "poly"}'
    assert space.validate({"kernel": "rbf", "degree": None}) == {"kernel": "rbf"}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"kernel": "poly"}, "params.degree: needs a value"),
        ({"kernel": "poly", "degree": 5}, "params.degree: must be a number from 2 to 4"),
        ({"kernel": "poly", "degree": 3, "coefficient": 1}, "params.coefficient: must be one of"),
        ({"kernel": "rbf", "gamma": 1}, "params.gamma: not in the space"),
        ([1], "must map"),
    ],
)
def test_a_point_outside_the_space_is_refused(params, message):
    with pytest.raises(InputError, match=message):
        Space(NESTED).validate(params)


def test_a_condition_that_fails_for_one_choice_is_refused_at_once():
    share = {"type": "categorical", "choices": [0.1, 0.2, 0.3, 0.4, 0.5, "sqrt", 0.9]}
    with pytest.raises(InputError, match=r"space\.x\.when"):
        Space({"share": share, "x": {"type": "binary", "when": "2 * share > 0.5"}})


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("kernel == 'rbf' or degree > 2", lambda p: p["kernel"] == "rbf" or p.get("degree", 0) > 2),
        ("degree > 2 or kernel == 'rbf'", lambda p: p["kernel"] == "rbf" or p.get("degree", 0) > 2),
        ("degree != 3", lambda p: p.get("degree", 3) != 3),
        ("pair[0] and kernel != 'linear'", lambda p: p.get("pair", [False])[0]),
    ],
)
def test_a_condition_may_name_a_parameter_that_is_absent(when, expected):
    pair = {"type": "binary", "size": 2, "when": "kernel == 'poly'"}
    for params in Space(NESTED | {"pair": pair, "x": {"type": "binary", "when": when}}).sample(60, 0):
        assert ("x" in params) == expected(params)
