import pytest

from psoengine.plot import convergence


def curves(figure):
    return {line.name: list(zip(line.x, line.y, strict=True)) for line in figure.data}


def test_the_curve_holds_each_gain_and_the_end():
    values = [None, 5, 7, float("nan"), 2, float("-inf"), 3]
    assert curves(convergence(values)) == {"best so far": [(2, 5), (5, 2), (7, 2)]}
    assert curves(convergence(values, "maximize")) == {"best so far": [(2, 5), (3, 7), (7, 7)]}


def test_runs_are_compared_by_name_and_only_real_results_lead():
    trials = [
        {"state": "completed", "feasible": True, "value": 4},
        {"state": "pruned", "feasible": None, "value": 1},
        {"state": "completed", "feasible": False, "value": 0},
    ]
    figure = convergence({"study": iter(trials), "<b>": [], "failed": [None]})
    assert curves(figure) == {"study": [(1, 4), (3, 4)], "&lt;b&gt;": [], "failed": []}


def test_values_over_many_decades_get_a_log_axis():
    assert convergence([1, 1e-9]).layout.yaxis.type == "log"
    assert convergence([1, 0]).layout.yaxis.type == "linear"


def test_what_is_no_run_is_refused():
    with pytest.raises(ValueError, match="list of values"):
        convergence(3)
