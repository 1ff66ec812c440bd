"""The `minimize` front door."""

import numpy as np
import pytest

from psoengine import minimize
from tests.swarm.driving import MIXED, box, mixed_loss

BOUNDS = [(-5, 5), (100, 200), (3, 3)]


def bowl(x):
    return ((x - [1, 130, 3]) ** 2).sum(axis=-1)


def test_a_function_of_params_on_a_small_budget():
    result = minimize(lambda params: (params["x"] - 0.3) ** 2, box("x"), budget=25)
    assert (result.nfev, result.success, result.x["x"]) == (25, True, pytest.approx(0.3, abs=0.01))


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize(("budget", "error"), [(40, 5), (2001, 1e-12)])
def test_bounds_give_arrays_and_the_budget_is_exact(vectorized, budget, error):
    seen = []
    result = minimize(lambda x: seen.append(x.copy()) or bowl(x), BOUNDS, budget, vectorized=vectorized)
    points = np.vstack(seen)
    assert len(points) == result.nfev == budget
    assert ((points >= [-5, 100, 3]) & (points <= [5, 200, 3])).all()
    assert result.fun == bowl(result.x) == bowl(points).min() < error


@pytest.mark.parametrize("settings", [None, {"size": 20}])
def test_vectorised_or_not_the_trials_are_the_same(settings):
    def f(x):
        return {"value": np.where(x[..., 0] > 2, np.nan, bowl(x)), "first": x[..., 0]}

    one, many = (minimize(f, BOUNDS, 1500, vectorized=flag, settings=settings) for flag in (False, True))
    assert (one.x.tolist(), one.fun, one.metrics) == (many.x.tolist(), many.fun, many.metrics)
    assert many.metrics == {"first": many.x[0]}


def test_a_vectorised_function_of_named_parameters_gets_columns():
    result = minimize(
        lambda p: p["rate"] + p["shares"][:, 0] + p["order"][:, 0], MIXED, 3000, vectorized=True
    )
    assert result.fun == pytest.approx(mixed_loss(result.x | {"momentum": 0})) == pytest.approx(1e-5)


@pytest.mark.parametrize("constraints", [[], ["x[0] <= 4"]])
def test_the_function_may_change_its_argument_and_reuse_its_result(constraints):
    values = np.empty(1000)

    def careless(x):
        values[: len(x)], x[:] = bowl(x), 0
        return values[: len(x)]

    result = minimize(careless, BOUNDS, 2000, 0, constraints, vectorized=True)
    assert result.fun == bowl(result.x) < 1e-12


def test_constraints_starts_and_repairs_speak_of_the_array():
    assert minimize(bowl, BOUNDS, 2000, 0, ["x[0] + x[1] <= 129"]).x == pytest.approx([0, 129, 3], abs=1e-4)
    assert minimize(bowl, BOUNDS, 1, start=[(2, 150, 3)]).x.tolist() == [2, 150, 3]
    assert minimize(bowl, BOUNDS, 1100, repair=np.round).x.tolist() == [1, 130, 3]


@pytest.mark.parametrize("failure", [np.nan, np.inf, -np.inf])
def test_a_failure_never_wins(failure):
    result = minimize(lambda x: np.where(x[:, 0] < 2, failure, bowl(x)), BOUNDS, 3000, vectorized=True)
    assert result.fun == pytest.approx(1, abs=1e-2)
    assert minimize(lambda x: np.full(len(x), failure), BOUNDS, 1100, vectorized=True).x is None


def test_the_message_says_why_there_is_no_result_or_why_it_ended_early():
    assert "nan, not a finite number" in minimize(lambda x: np.nan, BOUNDS, 3).message
    assert "x[0] >= 6" in minimize(bowl, BOUNDS, 3, constraints=["x[0] >= 6"]).message
    constant = minimize(np.sum, [(2, 2), (3, 3)], 2000)
    assert (constant.fun, constant.nfev, "used up" in constant.message) == (5, 1, True)
    stopped = minimize(bowl, BOUNDS, 10**6, vectorized=True, settings={"on_collapse": "stop"})
    assert (stopped.nfev < 10_000, "collapsed" in stopped.message) == (True, True)


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        (None, "returned no value"),
        ("0.5", "must be a number, not '0.5'"),
        ([1, 2], "must be a number"),
        ({"loss": 1, "risk": 0}, "returned no value"),
        ({"value": 1, "rsik": 0}, "returned no metric 'risk'"),
    ],
)
def test_a_mistake_in_the_first_result_is_raised_at_once(returned, message):
    calls = []
    with pytest.raises(ValueError, match=f"f: .*{message}"):
        minimize(lambda x: calls.append(x) or returned, BOUNDS, 2000, constraints=["risk <= 1"])
    assert len(calls) == 1


def test_a_function_that_has_worked_may_fail_with_none():
    results = iter([np.nan, 2, None, np.array([1.0])])
    assert minimize(lambda x: next(results), BOUNDS, 4).fun == 1


def test_an_exception_from_the_function_is_raised():
    with pytest.raises(ZeroDivisionError):
        minimize(lambda x: 1 / 0, BOUNDS)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"f": 3}, "f: must be a function"),
        ({"space": []}, "space: "),
        ({"space": (0, 1)}, "space: "),
        ({"space": [(0, 1), (2, 1)]}, "space.1.low: "),
        ({"space": [(0, np.inf)]}, "space.0.high: "),
        ({"space": [(None, 1)]}, "space.0.low: "),
        ({"start": None}, "start: "),
        ({"budget": 0}, "budget: "),
        ({"start": [[9, 100, 3]]}, "start.0.x: must lie within the bounds"),
        ({"f": np.sum, "vectorized": True, "budget": 2000}, "f: was given"),
        ({"f": np.abs, "vectorized": True}, "f: must return one value a point"),
        ({"vectorized": True, "constraints": ["risk <= 1"]}, "no metric 'risk'"),
    ],
)
def test_a_bad_argument_is_refused_by_name(arguments, message):
    with pytest.raises(ValueError, match=message):
        minimize(**{"f": bowl, "space": BOUNDS, **arguments})
