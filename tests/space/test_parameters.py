import json
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from psoengine.errors import InputError
from psoengine.space import Space
from psoengine.spec.space import SpaceSpec


def draw(definition, count=3000):
    return [params["x"] for params in Space({"x": definition}).sample(count, seed=0)]


def test_int_step_gives_only_its_grid():
    assert set(draw({"type": "int", "low": 1, "high": 10, "step": 3})) == {1, 4, 7, 10}
    assert set(draw({"type": "int", "low": 1, "high": 9, "step": 3})) == {1, 4, 7}


def test_ends_of_a_grid_are_not_starved():
    counts = Counter(draw({"type": "float", "low": 32, "high": 96, "step": 32}))
    assert counts == pytest.approx({32.0: 1000, 64.0: 1000, 96.0: 1000}, rel=0.1)
    assert {type(value) for value in counts} == {float}


def test_float_steps_are_the_decimals_that_were_meant():
    assert set(draw({"type": "float", "low": 0, "high": 0.5, "step": 0.1})) == {0, 0.1, 0.2, 0.3, 0.4, 0.5}
    assert max(draw({"type": "float", "low": 0, "high": 0.3, "step": 0.1})) == 0.3


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(("kind", "value"), [("float", 0.1), ("int", 7)])
def test_equal_bounds_make_a_constant(kind, value, log):
    assert set(draw({"type": kind, "low": value, "high": value, "log": log}, 20)) == {value}


def test_log_scale_gives_each_decade_its_share():
    values = np.array(draw({"type": "float", "low": 1e-4, "high": 1, "log": True}))
    assert np.histogram(np.log10(values), 4, (-4, 0))[0] == pytest.approx([750] * 4, rel=0.12)
    assert set(draw({"type": "int", "low": 1, "high": 20, "log": True})) == set(range(1, 21))


def test_choices_keep_their_types():
    choices = [1, 1.0, True, "1", None]
    assert set(map(json.dumps, draw({"type": "categorical", "choices": choices}))) == set(
        map(json.dumps, choices)
    )
    space = Space({"x": {"type": "categorical", "choices": choices}})
    assert [space.encode({"x": choice})[0] for choice in choices] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("choices", [[[10], [10, 10]], [[1, 2], [3, 4]], [{"a": 1}, "b"]])
def test_a_list_choice_arrives_whole_and_is_a_copy(choices):
    space = Space({"x": {"type": "categorical", "choices": choices}})
    next(params["x"] for params in space.sample(20, 0) if params["x"] == choices[0]).clear()
    assert {json.dumps(params["x"]) for params in space.sample(20, 0)} == set(map(json.dumps, choices))


def test_tuples_and_numpy_values_are_accepted():
    assert draw({"type": "categorical", "choices": [(10, np.int64(10))]}, 1) == [[10, 10]]
    assert set(draw({"type": "int", "low": np.int64(1), "high": np.int64(2)})) == {1, 2}


def test_permutations_are_uniform():
    counts = Counter(map(tuple, draw({"type": "permutation", "size": 3})))
    assert list(counts.values()) == pytest.approx([500] * 6, rel=0.15)


def test_simplex_is_uniform():
    weights = np.array(draw({"type": "simplex", "size": 3}))
    assert weights.sum(axis=1) == pytest.approx(1)
    assert (weights > 0.5).mean() == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(
    ("definition", "field"),
    [
        ({"type": "float", "low": 0, "high": 1, "log": True}, "space.x.low"),
        ({"type": "int", "low": 0.4, "high": 3}, "space.x.low"),
        ({"type": "float", "low": 2, "high": 1}, "space.x.low"),
        ({"type": "float", "low": 0, "high": 1, "stepp": 1}, "space.x.stepp"),
        ({"type": "float", "low": 0, "high": 1, "step": 0}, "space.x.step"),
        ({"type": "float", "low": 0, "high": 1, "step": 1e-30}, "space.x.step"),
        ({"type": "float", "low": 0, "high": math.inf}, "space.x.high"),
        ({"type": "int", "low": 0, "high": 10**21}, "space.x.high"),
        ({"type": "flaot", "low": 0, "high": 1}, "space.x.type"),
        ({"type": "categorical", "choices": []}, "space.x.choices"),
        ({"type": "categorical", "choices": ["a", "a"]}, "space.x.choices"),
        ({"type": "categorical", "choices": [math.nan]}, "space.x.choices"),
        ({"type": "permutation"}, "space.x.size"),
        ({"type": "binary", "size": 10**9}, "space.x.size"),
        ([0, 1], "space.x"),
    ],
)
def test_a_bad_definition_is_refused_by_field(definition, field):
    with pytest.raises(InputError) as refusal:
        Space({"x": definition})
    assert refusal.value.faults[0].field.startswith(field)


def test_a_space_may_be_neither_empty_nor_huge():
    with pytest.raises(InputError, match="at least 1"):
        Space({})
    with pytest.raises(InputError, match="10,000 values"):
        Space({name: {"type": "binary", "size": 6000} for name in "ab"})


def test_a_definition_survives_storage():
    space = {
        "b": {"type": "categorical", "choices": [1, 1.0, True]},
        "a": {"type": "int", "low": 1, "high": 2},
    }
    adapter = TypeAdapter(SpaceSpec)
    stored = adapter.dump_python(adapter.validate_python(space), mode="json", exclude_unset=True)
    assert [list(stored), json.dumps(stored, sort_keys=True)] == [
        ["b", "a"],
        json.dumps(space, sort_keys=True),
    ]


@st.composite
def ranges(draw):
    kind, log = draw(st.sampled_from(["float", "int"])), draw(st.booleans())
    numbers = st.integers(-(10**15), 10**15) if kind == "int" else st.floats(-1e21, 1e21)
    low, high = sorted(draw(st.lists(numbers.filter(lambda x: x > 1e-30 or not log), min_size=2, max_size=2)))
    definition = {"type": kind, "low": low, "high": high, "log": log}
    step = draw(st.sampled_from([None, 1, 3, 1000] + ([0.1, 0.25, 1 / 3, 1e-5] if kind == "float" else [])))
    if step and max(abs(low), abs(high)) / step <= 1e15:
        definition["step"] = step
    return definition


@settings(max_examples=150, derandomize=True, deadline=None)
@given(ranges(), st.lists(st.floats(0, 1), min_size=1, max_size=5))
@example({"type": "int", "low": 249999999999995, "high": 249999999999995, "log": True}, [0.0])
@example({"type": "float", "low": 0.5943072976797305, "high": 0.734375, "step": 1e-5}, [1.0])
@example({"type": "float", "low": -1.0, "high": -1e-301, "step": 1}, [1.0])
def test_any_position_gives_a_value_that_the_space_accepts(definition, positions):
    space = Space({"x": definition})
    codes = space.codes(np.array([0.0, 1.0, *positions])[:, None])
    for params in space.params(codes):
        assert definition["low"] <= params["x"] <= definition["high"]
        assert type(params["x"]).__name__ == definition["type"]
        assert space.validate(params) == params
    back = space.positions(codes)
    assert ((back >= 0) & (back <= 1)).all()
