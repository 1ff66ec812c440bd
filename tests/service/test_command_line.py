"""The `psoengine` command, run as users run it."""

import csv
import io
import json
import re
import shutil
import signal
import statistics
import subprocess

import pytest

from tests.support.cluster import OBJECTIVES, PSOENGINE, environment
from tests.support.services import eventually, free_port, is_gone
from tests.support.studies import calls, churn_table, external, formula, open_gate, python


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*arguments, **settings):
        env = environment(home=tmp_path / "home", **settings)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen([*PSOENGINE, *map(str, arguments)], cwd=tmp_path, env=env, **pipes))
        return started[-1]

    yield start
    for process in started:
        process.kill()


@pytest.fixture
def run(start):
    def run(*arguments, status=0, **settings):
        process = start(*arguments, **settings)
        output, errors = process.communicate()
        assert process.returncode == status, errors
        return errors if status else output

    return run


def study_file(folder, definition, name="study.yaml"):
    folder.mkdir(exist_ok=True)
    shutil.copy(OBJECTIVES, folder)
    (folder / name).write_text(json.dumps(definition))
    return folder / name


def test_a_table_is_tuned_and_the_model_predicts_in_a_new_process(run, tmp_path):
    churn_table(tmp_path / "churn.csv")
    output = run(
        "tune", "churn.csv", "--target", "CHURN", "--estimator", "mlp", "--trials", 4, "--workers", 1
    )
    for expected in ("Best parameters", "cross-validated", "test", "constant guess"):
        assert expected in output
    model = tmp_path / re.search(r"Model: +(\S+)", output)[1]
    (tmp_path / "new.csv").write_text("plan,age\nbasic,70\npro,25\n")
    assert [row["churn"] for row in csv.DictReader(io.StringIO(run("predict", model, "new.csv")))] == [
        "yes",
        "no",
    ]
    assert str(tmp_path / "churn.csv") in (model.parent / "study.yaml").read_text()


def test_the_results_folder_repeats_the_run(run, tmp_path):
    file = study_file(tmp_path / "project", python("uneven", 10, reproducible=True))
    first = json.loads(run("tune", file, "--out", "out", "--json", "--workers", 3))
    assert json.loads((tmp_path / "out/best.json").read_text()) == first
    assert len((tmp_path / "out/trials.csv").read_text().splitlines()) == 11
    again = run("tune", "out/study.yaml", "--folder", "project", "--out", "out", "--json", "--workers", 1)
    assert json.loads(again)["params"] == first["params"]
    assert "would be overwritten" in run("tune", file, "--out", "project", status=2)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_study_resumes_with_nothing_lost(start, run, tmp_path, stop):
    process = start(
        "tune", study_file(tmp_path / "project", python("gated", 5, folder=tmp_path)), "--workers", 1
    )
    study_id = re.match(r"Study (\w+)", process.stderr.readline())[1]
    [call] = eventually(lambda: calls(tmp_path))
    if stop == signal.SIGINT:
        other = json.loads(run("tune", study_file(tmp_path, formula()), "--json", "--workers", 1))
        assert other["state"] == "completed"
        assert len(calls(tmp_path)) == 1, "a run must keep to its own study"
        assert "another `tune`" in run("tune", "--resume", study_id, status=1)
    process.send_signal(stop)
    errors = process.stderr.read()
    assert stop == signal.SIGKILL or (
        process.wait() == 130 and f"psoengine tune --resume {study_id}" in errors
    )
    eventually(lambda: is_gone(call["pid"]))
    open_gate(tmp_path)
    if stop == signal.SIGKILL:
        run("tune", "--resume", study_id, "--workers", 1)
        assert "objectives" in run("tune", "--resume", study_id, "--trials", 6, "--folder", ".", status=1)
    run("tune", "--resume", study_id, "--trials", 6, "--out", "out", "--workers", 1)
    with (tmp_path / "out/trials.csv").open() as file:
        trials = list(csv.DictReader(file))
    assert [(trial["state"], trial["attempts"]) for trial in trials] == [("completed", "1")] * 6
    assert float(trials[0]["x"]) == call["x"]


def test_repeats_give_statistics_over_seeds(run, tmp_path):
    summary = json.loads(
        run("tune", study_file(tmp_path, formula(trials=6)), "--repeats", 3, "--json", "--workers", 1)
    )
    values = [each["value"] for each in summary["runs"]]
    assert [each["seed"] for each in summary["runs"]] == [0, 1, 2]
    assert (summary["best"], summary["median"]) == (min(values), statistics.median(values))
    assert (summary["mean"], summary["std"]) == pytest.approx(
        (statistics.mean(values), statistics.stdev(values))
    )


def test_a_failed_study_shows_its_error_and_traceback(run, tmp_path):
    errors = run("tune", study_file(tmp_path, python("always_raises")), "--workers", 1, status=1)
    assert "error: all 12 trials failed" in errors
    assert "in always_raises" in errors


def test_bad_input_gets_one_clear_line(run, tmp_path):
    (tmp_path / "broken.yaml").write_text("space: [1,\nstop: {")
    churn_table(tmp_path / "churn.csv")
    for arguments, words in [
        (["tune", "gone.csv", "--target", "y"], "there is no file 'gone.csv'"),
        (["tune", "churn.csv"], "--target"),
        (["tune", "broken.yaml"], "not valid YAML"),
        (["tune", study_file(tmp_path, formula(sede=1))], "sede: unknown field"),
        (["worker"], "PSOENGINE_BROKER_URL"),
    ]:
        [line] = run(*arguments, status=2).splitlines()
        assert words in line
    assert "cannot reach the server" in run(
        "list", status=1, url=f"http://127.0.0.1:{free_port()}", token="any"
    )


def test_the_commands_that_talk_to_a_server(run, server, tmp_path):
    def remote(*arguments, **options):
        return run(*arguments, **{"url": server.url, "token": server.token} | options)

    best = json.loads(remote("submit", study_file(tmp_path, formula(trials=3)), "--wait", "--json"))
    assert f"from trial {best['trial']}" in remote("best", best["study"])
    assert remote("trials", best["study"]).count("completed") == 3
    idle = remote("submit", study_file(tmp_path, external(name="a [bold]name"))).strip()
    for command, state in (("pause", "paused"), ("resume", "running"), ("cancel", "cancelled")):
        assert remote(command, idle) == f"Study {idle} is {state}.\n"
    assert re.search(rf"{idle} +a \[bold\]name +cancelled +0/12", remote("list"))
    reader = remote("token", "create", "viewer", "--role", "read").strip()
    assert "role admin" in remote("delete", idle, "--yes", token=reader, status=1)


def test_commands_find_a_local_server_and_its_token(start, run, tmp_path):
    server = start("serve", "--port", 0, "--workers", 0)
    url = re.match(r"Dashboard: (http://127.0.0.1:\d+)", banner := server.stdout.readline())[1]
    token = (tmp_path / "home/token").read_text()
    assert token not in banner
    assert run("dashboard") == f"{url}/#token={token}\n"
    assert json.loads(run("list", "--json")) == []
