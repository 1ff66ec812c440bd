import math

import pytest

from psoengine.errors import InputError
from psoengine.objectives.base import Context

UNIT = {"type": "float", "low": 0, "high": 1}
SPACE = {"a": UNIT, "x": UNIT | {"size": 2}}


def formula(expression=None, **fields):
    return {"kind": "formula", "expression": expression, **fields}


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "table"
    path.write_text(
        "t,level (m),site,day\n1,2,n,2024-01-01\n2,4,s,2024-01-03\n3,,n,2024-01-04\n4,8,n,2024-01-11\n"
    )
    return path


def test_metrics_and_constants(prepare):
    definition = formula(
        "a + twice", metrics={"size": "x @ k", "twice": "2 * size"}, constants={"k": [1, 10]}
    )
    objective = prepare(definition, space=SPACE, constraints=["size <= 4"])
    outcomes = objective.evaluate_many([{"a": 1, "x": [1, 1]}, {"a": 0, "x": [0.5, 0]}])
    assert [(outcome.value, outcome.metrics) for outcome in outcomes] == [
        (23, {"size": 11, "twice": 22}),
        (1, {"size": 0.5, "twice": 1}),
    ]


def test_several_objectives_need_no_expression(prepare):
    directions = {"f": "minimize", "g": "maximize"}
    objective = prepare(formula(metrics={"f": "a", "g": "1 - a"}), space=SPACE, directions=directions)
    outcome = objective.evaluate({"a": 0.25, "x": [0, 0]}, Context())
    assert (outcome.value, outcome.metrics) == (None, {"f": 0.25, "g": 0.75})


def test_an_inactive_parameter_is_null(prepare):
    space = {"on": {"type": "binary"}, "x": UNIT | {"size": 2, "when": "on"}}
    batch = [{"on": True, "x": [1.0, 0.5]}, {"on": False}]
    assert [
        each.value for each in prepare(formula("sum(x) if on else 7"), space=space).evaluate_many(batch)
    ] == [1.5, 7]
    assert math.isnan(prepare(formula("sum(x)"), space=space).evaluate_many(batch)[1].value)


def test_one_bad_point_fails_alone(prepare):
    objective = prepare(formula("x[i]"), space=SPACE | {"i": {"type": "int", "low": 0, "high": 2}})
    outcomes = objective.evaluate_many([{"a": 0, "x": [0.25, 0.5], "i": i} for i in (0, 2, 1)])
    assert [outcome.value for outcome in outcomes] == [0.25, None, 0.5]
    assert "no index 2" in outcomes[1].error


@pytest.mark.parametrize(
    ("expression", "value", "note"),
    [
        ("sum((a*t - `level (m)`)**2)", 1 + 4 + 16, "Rows left out"),
        ("a * sum(t * (site == 'n'))", 8, None),
        ("a * sum(day)", 2 + 3 + 10, "days since"),
    ],
)
def test_columns_of_a_table(prepare, table, expression, value, note):
    objective = prepare(formula(expression, dataset="id"), table, space={"a": UNIT})
    assert objective.evaluate({"a": 1}, Context()).value == value
    assert [note in each for each in objective.notes] == ([True] if note else [])


@pytest.mark.parametrize(
    ("definition", "fields", "message"),
    [
        (formula("sum(xx)"), {}, "objective.expression: unknown name 'xx'; did you mean 'x'"),
        (formula("x**2"), {}, "objective.expression: the result is a vector of 2"),
        (formula("x[2]"), {}, "no index 2"),
        (formula("'low'"), {}, "must give a number"),
        (formula(), {}, "objective.expression: is required"),
        (formula("a"), {"space": None}, "space: a formula needs"),
        (formula("a"), {"constraints": ["risk <= 1"]}, "constraints.0: unknown name 'risk'"),
        (formula("a"), {"directions": {"value": "minimize", "g": "minimize"}}, "'g' is not among"),
        (formula("a", metrics={"m": "m + 1"}), {}, "objective.metrics.m: unknown name"),
        (formula("a", metrics={"x": "1"}), {}, "both a parameter and a metric"),
        (formula("a", constants={"a": 1}), {}, "both a parameter and a constant"),
        (formula("sum(t)", dataset="id"), {"space": {"t": UNIT}}, "both a parameter and a column"),
        (formula("sum(a * site)", dataset="id"), {}, "a number is needed, not 'n'"),
    ],
)
def test_refused_at_submission(prepare, table, definition, fields, message):
    with pytest.raises(InputError, match=message):
        prepare(definition, table, **{"space": SPACE} | fields)
