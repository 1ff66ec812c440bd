import sys
import textwrap

import pytest

from psoengine.errors import InputError
from psoengine.objectives.base import Context, Leader
from psoengine.objectives.permissions import allows

SPACE = {name: {"type": "float", "low": 0, "high": 9} for name in "xy"}
PARAMS = {"x": 2.0, "y": 1.0}
LOOP = """
    def run(params, trial):
        for step in range(trial.step, 20):
            try:
                trial.report(params["y"] * (params["x"] + 1 / (step + 1)))
            except Exception:
                pass
            trial.save_checkpoint((trial.checkpoint or b"") + b"\\n")
        return {"value": trial.curve[-1], "saved": len(trial.checkpoint)}
"""


@pytest.fixture
def load(prepare, tmp_path, monkeypatch):
    def load(source, function="user_code:run", modules=("user_code",), options=None, **fields):
        (tmp_path / "user_code.py").write_text(textwrap.dedent(source))
        monkeypatch.syspath_prepend(tmp_path)
        objective = {"kind": "python", "function": function, **(options or {})}
        return prepare(objective, modules=modules, space=SPACE, **fields)

    yield load
    sys.modules.pop("user_code", None)


@pytest.mark.parametrize(
    "source",
    [
        "def run(params): return params['x']",
        "def run(params, scale=1): return params['x'] * scale",
        "def run(params, trial=None): return params['x'] * trial.attempt",
        "import numpy\ndef run(params): return numpy.array([params['x']], 'float32')",
        "from functools import partial\ndef f(k, params): return k\nrun = partial(f, 2)",
        "class Model:\n  def __call__(self, params): return {'value': 2}\nrun = Model()",
    ],
)
def test_ways_to_write_a_function(load, source):
    outcome = load(source).evaluate(PARAMS, Context())
    assert (outcome.value, type(outcome.value), outcome.error) == (2, float, None)


def test_metrics_for_several_objectives(load):
    objective = load(
        "def run(params): return {'f': 1, 'g': True}", directions={"f": "minimize", "g": "maximize"}
    )
    assert objective.evaluate(PARAMS, Context()).metrics == {"f": 1, "g": 1}


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("None", "must be a number or a dict of metrics, not None"),
        ("'0.5'", "not '0.5'"),
        ("(1, 2)", "not (1, 2)"),
        ("10**999", "must be a number"),
        ("{'loss': 1}", "need the objective under 'value', and are ['loss']"),
        ("{'value': 1, 'model': 'big'}", "the metric 'model' must be a number"),
        ("{'value': 1, 3: 1}", "a metric's name"),
        ("__import__('sys').exit(3)", "called exit(3)"),
    ],
)
def test_nonsense_fails_the_trial_with_its_cause(load, result, message):
    error = load(f"def run(params): return {result}").evaluate(PARAMS, Context()).error
    assert error.startswith("user_code:run") and message in error


@pytest.mark.parametrize(
    ("source", "function", "message"),
    [
        ("", "os:system", "--allow os"),
        ("import os", "user_code:os.system", "not in an allowed module"),
        ("from subprocess import call", "user_code:call", "defined in subprocess"),
        ("import functools, os\nrun = functools.partial(os.execve)", "user_code:run", "not in an allowed"),
        ("def run(params): pass", "user_code:run.__globals__.update", "has no"),
        ("", "user_code:run", "has no 'run'"),
        ("", "user_code.missing:run", "there is no module user_code.missing"),
        ("run = 3", "user_code:run", "cannot be called"),
        ("import absent_library", "user_code:run", "No module named 'absent_library'"),
        ("def run(:", "user_code:run", "SyntaxError"),
        ("raise SystemExit(2)", "user_code:run", "exits when it is imported"),
        ("def run(): pass", "user_code:run", "must take"),
        ("def run(x, y): pass", "user_code:run", "params is a dict"),
        ("async def run(params): pass", "user_code:run", "not async"),
    ],
)
def test_a_function_that_cannot_run_is_refused_before_any_trial(load, source, function, message):
    with pytest.raises(InputError, match=message):
        load(source, function)


def test_a_module_that_is_not_allowed_is_never_imported(load):
    with pytest.raises(InputError, match="not allowed"):
        load("raise AssertionError", modules=["user"])


def test_a_package_allows_its_submodules():
    names = ["lab", "lab.train", "laboratory", "lab.__main__", "other.lab"]
    assert [allows(["lab"], name) for name in names] == [True, True, False, False, False]


def leaders_of(objective, sign=1.0):
    outcomes = [objective.evaluate({"x": x, "y": sign}, Context()) for x in (1.0, 1.1, 1.2, 1.3, 1.4)]
    return [Leader(number, {}, outcome.value, outcome.curve) for number, outcome in enumerate(outcomes)]


@pytest.mark.parametrize(("direction", "sign"), [("minimize", 1.0), ("maximize", -1.0)])
def test_a_trailing_trial_is_stopped_and_a_leading_one_is_not(load, direction, sign):
    objective = load(LOOP, direction=direction)
    context = Context(leaders=leaders_of(objective, sign))
    trailing, leading = (objective.evaluate({"x": x, "y": sign}, context) for x in (5.0, 0.5))
    assert trailing.pruned and len(trailing.curve) < 5
    assert sign * trailing.value > sign * context.leaders[0].value
    assert not leading.pruned and len(leading.curve) == 20


def test_early_stopping_can_be_turned_off(load):
    objective = load(LOOP, options={"early_stopping": False})
    assert not objective.evaluate({"x": 5.0, "y": 1.0}, Context(leaders=leaders_of(objective))).pruned


def test_a_diverged_loop_fails_at_once(load):
    outcome = load(LOOP).evaluate({"x": float("nan"), "y": 1.0}, Context())
    assert outcome.error == "the score after step 1 is nan"


def test_a_retry_goes_on_from_its_checkpoint(load):
    objective, saved, saved_again = load(LOOP), [], []
    whole = objective.evaluate(PARAMS, Context(save_checkpoint=saved.append))
    resumed = objective.evaluate(
        PARAMS, Context(attempt=2, checkpoint=saved[11], save_checkpoint=saved_again.append)
    )
    assert resumed == whole
    assert len(saved_again) == 8
