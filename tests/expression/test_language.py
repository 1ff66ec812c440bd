import math
import pickle

import numpy as np
import pytest

from psoengine.errors import InputError
from psoengine.space.expression import Expression

POINT = {
    "a": 2,
    "b": 0.5,
    "x": [1, 2, 3],
    "tour": [2, 0, 1],
    "m": [[0, 1, 2], [3, 4, 5], [6, 7, 8]],
    "solver": "sgd",
    "flag": True,
    "depth": None,
    "layers": [10],
    "lambda": 3,
    "µ": 4,
    "odd name.1": 5,
}


def objects(*items):
    return np.fromiter(items, dtype=object, count=len(items))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 + a * 3 - 4 / 8", 6.5),
        ("-a ** 2 + a ** -1", -3.5),
        ("7 // a + 7 % a", 4),
        ("1e-3 * 1_000 + .5 + 010", 11.5),
        ("a +\n  b", 2.5),
        ("lambda + µ + `odd name.1`", 12),
        ("flag + flag", 2),
        ("solver == 'sgd' and flag", True),
        ('solver != "sgd" or not flag', False),
        ("solver == '`a` and #'", False),
        ("solver in ['adam', 'sgd']", True),
        ("solver not in ('adam', 1, null)", True),
        ("solver == 1", False),
        ("flag == true", True),
        ("depth == null", True),
        ("depth is not None", False),
        ("depth < 5", False),
        ("0 < b <= a < 2", False),
        ("3 in x", True),
        ("x <= 3", True),
        ("x <= 2", False),
        ("layers == [10, 10]", False),
        ("layers != [10, 10]", True),
        ("layers in [[10, 10], [10]]", True),
        ("x[0] + x[-1] + x[a]", 7),
        ("x[1:] - x[:-1]", [1, 1]),
        ("x[::-1]", [3, 2, 1]),
        ("sum(x[:a])", 3),
        ("x[tour]", [3, 1, 2]),
        ("sum(m[tour, roll(tour, -1)])", 6 + 1 + 5),
        ("m[1][2]", 5),
        ("x @ m @ x", 192),
        ("dot([a, b], [x, tour])", [3, 4, 6.5]),
        ("sum(x > 1) + len(x)", 5),
        ("max(x) + min(a, b, 1)", 3.5),
        ("max(x, a)", [2, 2, 3]),
        ("a if flag else missing", 2),
        ("where(x > 1, x, 0)", [0, 2, 3]),
        ("mean(x) + median(x) + prod(x) + var([1, 3]) + norm([3, 4])", 16),
        ("cumsum(sort(tour))", [0, 1, 3]),
        ("sigmoid(0) + cos(pi) + clip(a, 0, 1)", 0.5),
        ("sphere(x)", 14),
        ("rastrigin([0.5, 1])", 21.25),
        ("ackley([1, 1])", 20 - 20 * math.exp(-0.2)),
        ("griewank([1, 2])", 1 + 5 / 4000 - math.cos(1) * math.cos(2 / math.sqrt(2))),
        ("rosenbrock(x)", 201),
        ("9 ** 9 ** 9 ** 9", math.inf),
        ("1 / 0", math.inf),
        ("+".join(["a"] * 1000), 2000),
    ],
    ids=lambda value: str(value)[:40],
)
def test_value(text, expected):
    result = Expression(text).evaluate(POINT)
    assert result is expected if isinstance(expected, bool) else result == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ", "empty"),
        ("a ^ 2", r"write \*\*"),
        ("a = 2", "write =="),
        ("a && b", "write and"),
        ("(a", "brackets"),
        ("a +", "not a valid"),
        ("learning rate > 1", "backticks"),
        ("a # b", "unexpected '#'"),
        ("a.real", "backticks"),
        ("__import__('os')", "unknown function"),
        ("sqr(a)", "did you mean sqrt"),
        ("sqrt(a, b)", "takes 1"),
        ("sum(x, axis=1)", "not part of"),
        ("sum(*x)", "not part of"),
        ("(a := 1)", "not part of"),
        ("1 << 99", "not part of"),
        ("[a for a in x]", "operator is missing"),
        ("1e999", "too large"),
        ("a" * 10_001, "at most 10,000"),
        ("-" * 9000 + "a", "nested too deeply"),
        ("(" * 500 + "a" + ")" * 500, "nested too deeply"),
        ("a**" * 3000 + "a", "nested too deeply"),
        ("(0 < " * 30 + "a" + " < 1)" * 30, "too costly"),
        ("solver * 1000000000", "a number is needed, not 'sgd'"),
        ("x + layers", "sizes differ"),
        ("x[3]", "no index 3"),
        ("x[b]", "no index 0.5"),
        ("a[0]", "too many indices"),
        ("x[::0]", "cannot be 0"),
        ("[m, m]", "a list holds"),
        ("missing", "'missing' has no value"),
    ],
    ids=lambda value: value[:30],
)
def test_refusal_names_field_and_cause(text, message):
    with pytest.raises(InputError, match=message) as caught:
        Expression(text, "constraints.0").evaluate(POINT)
    assert caught.value.faults[0].field == "constraints.0"
    assert len(str(caught.value)) < 400


@pytest.mark.parametrize("text", ["sum([" + "x," * 2000 + "])", "sum(x in x)", "sum(x" + "+x" * 2000 + ")"])
def test_costly_expression_is_refused(text):
    with pytest.raises(InputError, match="too costly"):
        Expression(text).evaluate_many({"x": np.ones((64, 10_000))}, 64)


def test_names():
    expression = Expression("sum(x) * pi + `a b` + e + (s == 'y')")
    assert expression.names == {"x", "a b", "e", "s"}
    with pytest.raises(InputError, match="unknown name 'a b'; did you mean 'a_b'"):
        expression.check_names(["x", "a_b", "e", "s"])
    with pytest.raises(InputError, match="pi is a constant"):
        expression.check_names([*expression.names, "pi"])


def test_comparisons():
    links = Expression("0 <= `a b`*2 < max(x)").comparisons()
    assert [(left.text, sign, right.text) for left, sign, right in links] == [
        ("0", "<=", "`a b` * 2"),
        ("`a b` * 2", "<", "max(x)"),
    ]
    assert links[1][0].names == {"a b"}
    assert pickle.loads(pickle.dumps(links[1][0])).evaluate({"a b": 4}) == 8
    assert Expression("a < 1 and b < 1").comparisons() == []


def test_categories_of_mixed_types():
    columns = {"layers": objects([10], [10, 20], 7, [10]), "depth": objects(None, 3, "auto", 9)}
    assert Expression("sum(layers)").evaluate_many(columns, 4).tolist() == [10, 30, 7, 10]
    shallow = Expression("depth in [null, 'auto'] or depth < 5")
    assert shallow.evaluate_many(columns, 4).tolist() == [True, True, True, False]


def test_a_guard_protects_each_point():
    columns = {"i": np.array([0, 5, 1]), "x": np.array([[1, 2], [3, 4], [5, 6]])}
    assert Expression("x[i] if i < 2 else 0").evaluate_many(columns, 3).tolist() == [1, 0, 6]


def test_shared_columns_are_not_taken_for_points():
    table = {"t": np.array([1.0, 2, 3]), "y": np.array([2.0, 4, 6])}
    loss = Expression("sum((a*t - y)**2)").evaluate_many({"a": np.array([1, 2, 3])}, 3, table)
    assert loss.tolist() == [14, 0, 14]


def test_a_large_batch_over_a_large_table():
    slopes = np.arange(100.0)
    result = Expression("mean(a * t)").evaluate_many({"a": slopes}, 100, {"t": np.ones(200_000)})
    assert result.tolist() == slopes.tolist()


def test_result_shapes():
    columns = {"x": np.arange(6).reshape(2, 3)}
    assert Expression("5").evaluate_many({}, 2).tolist() == [5, 5]
    assert Expression("x").evaluate_many(columns, 2, vectors=True).shape == (2, 3)
    assert Expression("5").evaluate_many({}, 2, vectors=True).shape == (2, 1)
    assert Expression("5").evaluate_many({}, 0).shape == (0,)
    with pytest.raises(InputError, match="a vector of 3: reduce it"):
        Expression("x").evaluate_many(columns, 2)
