import json
import os
import signal
import sys

import pytest

from psoengine.errors import InputError
from psoengine.objectives.base import Context
from psoengine.objectives.command import fill

SPACE = {"x": {"type": "float", "low": 0, "high": 9}, "text": {"type": "categorical", "choices": ["a"]}}
PARAMS = {"x": 2.5, "text": "a"}


@pytest.fixture
def program(prepare):
    def program(source, *arguments):
        argv = [sys.executable, "-S", "-c", f"import os, sys\n{source}", *arguments]
        return prepare({"kind": "command", "command": "job"}, commands={"job": argv}, space=SPACE)

    return program


def test_params_as_json_and_metrics_back(program, capfd):
    result = "json.dumps({'value': json.load(sys.stdin)['x'], 'size': 3})"
    source = f"import json; print('epoch 1'); print({result}); print()"
    outcome = program(source).evaluate(PARAMS, Context())
    assert (outcome.value, outcome.metrics) == (2.5, {"size": 3})
    assert "epoch 1" in capfd.readouterr().out


@pytest.mark.parametrize("text", ["two words", "$(echo x); 'a' \"b\" | *", "{{x}}", "", "new\nline", "\\1 é"])
def test_a_value_stays_one_argument(program, capfd, text):
    objective = program("print(sys.argv[1:], file=sys.stderr); print(1)", "{{text}}", "--x={{x}}")
    assert objective.evaluate(PARAMS | {"text": text}, Context()).value == 1
    assert capfd.readouterr().err.strip() == repr([text, "--x=2.5"])


def test_placeholders():
    arguments = ["{{flag}}", "{{layers}}", "--off={{off}}", "{{off}}", "{flag}"]
    assert fill(arguments, {"flag": True, "layers": [1, 2]}) == ["true", "[1,2]", "", "{flag}"]


def test_it_inherits_none_of_the_services_settings(program, monkeypatch, capfd):
    for name in ("PSOENGINE_TOKEN", "CELERY_BROKER_URL", "CUDA_VISIBLE_DEVICES"):
        monkeypatch.setenv(name, "set by the test")
    source = "import json; print(json.dumps([k for k, v in os.environ.items() if v == 'set by the test']))"
    outcome = program(f"{source}; print(os.environ['TRIAL_NUMBER'])").evaluate(PARAMS, Context(number=7))
    assert json.loads(capfd.readouterr().out.splitlines()[0]) == ["CUDA_VISIBLE_DEVICES"]
    assert outcome.value == 7


@pytest.mark.parametrize(
    ("source", "parts"),
    [
        ("print(1); sys.exit('out of memory')", ["status 1", "out of memory"]),
        ("os.kill(os.getpid(), 9)", ["signal 9"]),
        ("pass", ["printed no result"]),
        ("print(3); print('done')", ["printed no result", "done"]),
        ("print('{\"loss\": 1}')", ["under 'value'"]),
        ("os.write(1, b'\\xff' * 10**6 + b'the end'); sys.exit(2)", ["status 2", "the end"]),
    ],
)
def test_a_failure_shows_the_end_of_the_output(program, capfdbinary, source, parts):
    error = program(source).evaluate(PARAMS, Context()).error
    assert all(part in error for part in parts) and len(error) < 2000


def test_large_input_and_output_do_not_block(program, capfd):
    objective = program("sys.stderr.write('e' * 10**6); print('o' * 10**6); print(4)")
    assert objective.evaluate(PARAMS | {"text": "a" * 10**6}, Context()).value == 4


def test_a_child_left_behind_does_not_hold_the_trial(program):
    source = "import time\nif child := os.fork(): print(child)\nelse: time.sleep(600)"
    child = int(program(source).evaluate(PARAMS, Context()).value)
    assert os.getpgid(child) == os.getpgid(0)
    os.kill(child, signal.SIGKILL)


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ({"other": ["true"]}, "--allow-command"),
        ({"job": ["no-such-program"]}, "no program 'no-such-program'"),
        ({"job": ["true", "{{rate}}"]}, "parameter named 'rate'"),
    ],
)
def test_refused_before_any_trial(prepare, commands, message):
    with pytest.raises(InputError, match=message):
        prepare({"kind": "command", "command": "job"}, commands=commands, space=SPACE)
