import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psoengine.errors import InputError
from psoengine.space.expression import Expression
from psoengine.space.expression.functions import FUNCTIONS

seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)
pytestmark = pytest.mark.filterwarnings("error")

POINTS = [
    {"a": 1, "x": [1.0, -2.0, 0.0], "s": "u", "c": [1, 2], "f": True},
    {"a": 0, "x": [0.0, 1.0, 2.0], "s": "v", "c": None, "f": False},
    {"a": 7, "x": [2.0, 0.5, 1.0], "s": "u", "c": 3, "f": False},
    {"a": -1, "x": [1.0, 1.0, 1.0], "s": None, "c": [1, 2], "f": True},
]
COLUMNS = {name: np.array([point[name] for point in POINTS]) for name in "axf"} | {
    name: np.fromiter((point[name] for point in POINTS), dtype=object) for name in "sc"
}
OPERATORS = ["+", "-", "*", "/", "//", "%", "**", "@", "<", ">=", "==", "!=", "and", "or", "in", "not in"]
FORMS = ["(not {})", "(-{})", "[{}, {}]", "{}[{}]", "{}[{}, {}]", "{}[{}:{}]", "({} if {} else {})"]


def grown(leaves, forms):
    def branches(inner):
        return st.builds(str.format, st.sampled_from(forms), inner, inner, inner)

    return st.recursive(st.sampled_from(leaves), branches, max_leaves=12)


ANY_EXPRESSION = grown(
    [*"axscf", "0", "2", "1e308", "'u'", "null", "[]", "[x, x]"],
    FORMS * 4
    + [f"({{}} {sign} {{}})" for sign in OPERATORS] * 2
    + [f"{name}({', '.join(['{}'] * (function.arguments or 1))})" for name, function in FUNCTIONS.items()],
)


def refused_or(call):
    try:
        return call()
    except InputError:
        return InputError


@seeded
@given(st.text("ax01e._'`\"()[],:+-*/<>=!@%^ \n\\#\0µ²", max_size=12) | st.text(max_size=12))
def test_any_text_gives_a_value_or_an_input_error(text):
    result = refused_or(lambda: Expression(text).evaluate(POINTS[0]))
    assert result in (InputError, None) or isinstance(result, float | bool | str | list)


@settings(seeded, max_examples=300)
@given(ANY_EXPRESSION)
def test_a_batch_agrees_with_its_points(text):
    expression = Expression(f"sum({text})")
    singly = refused_or(lambda: [expression.evaluate(point) for point in POINTS])
    together = refused_or(lambda: expression.evaluate_many(COLUMNS, len(POINTS)).tolist())
    assert together == (singly if singly is InputError else pytest.approx(singly, nan_ok=True))


@seeded
@given(
    grown(
        ["a", "b", "2.0", "0.25"],
        [
            "{} + {}",
            "{} - {}",
            "{} * {}",
            "({}) / 4.0",
            "-{}",
            "({})",
            "abs({})",
            "max({}, {})",
            "({} < {} <= {})",
        ],
    ),
    st.integers(-3, 3),
    st.integers(-3, 3),
)
def test_arithmetic_agrees_with_python(text, a, b):
    values = {"a": a / 2, "b": float(b)}
    assert math.isclose(Expression(text).evaluate(values), eval(text, dict(values)))
