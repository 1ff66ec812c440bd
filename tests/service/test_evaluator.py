"""Objectives that hang, crash, shout or overeat, inside a real Celery worker."""

import json
import shutil
import sys

import pytest

from tests.conftest import require
from tests.support.cluster import Cluster
from tests.support.services import Redis, eventually, is_gone
from tests.support.studies import calls, choices, formula, open_gate, python


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require(shutil.which("redis-server"), "Redis", "redis-server")
    broker = Redis()
    with Cluster(tmp_path_factory.mktemp("cluster"), broker_url=broker.url) as cluster:
        server = cluster.server()
        echo = f"echo={sys.executable} -c 'import json, sys; print(json.load(sys.stdin)[\"x\"])'"
        cluster.worker(server.url, "--devices", "3,5", "--memory-mb", 700, "--allow-command", echo, slots=2)
        yield server
    broker.close()


def by_choice(server, *values, **fields):
    study_id = server.client.submit(python("awkward", x=choices(*values), **fields))["id"]
    return {trial["params"]["x"]: server.client.trial(trial["id"]) for trial in server.finish(study_id)}


def test_a_configuration_that_kills_its_process_fails_after_three_attempts(server, tmp_path):
    trials = by_choice(server, "kill", "fine", folder=tmp_path)
    assert (trials["kill"]["state"], trials["kill"]["attempts"]) == ("failed", 3)
    assert "signal 9" in trials["kill"]["error"]
    assert sorted(call["x"] for call in calls(tmp_path)) == ["fine", "kill", "kill", "kill"]


def test_a_trial_that_never_returns_is_killed_with_its_children(server, tmp_path):
    trials = by_choice(server, "hang", "fine", folder=tmp_path, trial_timeout=2)
    assert (trials["hang"]["error"], trials["hang"]["attempts"]) == ("timed out after 2 s", 1)
    [hung] = [call for call in calls(tmp_path) if "child" in call]
    eventually(lambda: is_gone(hung["pid"]) and is_gone(hung["child"]))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")
def test_a_trial_past_the_memory_limit_fails_alone(server):
    trials = by_choice(server, "greedy", "fine")
    assert "memory" in trials["greedy"]["error"].lower()
    assert trials["fine"]["state"] == "completed"


def test_only_the_end_of_a_long_output_is_kept(server):
    trials = by_choice(server, "loud", "fine")
    assert trials["loud"]["log"].endswith("the end")
    assert len(trials["loud"]["log"]) <= 16_384
    assert trials["fine"]["log"] is None


def test_an_objective_gets_its_two_processes(server, tmp_path):
    [trial] = server.finish(server.client.submit(python("two_jobs", 1, folder=tmp_path))["id"])
    assert trial["value"] == 2


def test_each_slot_has_its_device_and_none_of_the_secrets(server, tmp_path):
    study_id = server.client.submit(python("surroundings", 2, folder=tmp_path))["id"]
    eventually(lambda: len(calls(tmp_path)) == 2)
    [worker] = server.client.workers()
    assert [activity["study"] for activity in worker["running"]] == [study_id] * 2
    open_gate(tmp_path)
    seen = [json.loads(server.client.trial(trial["id"])["log"]) for trial in server.finish(study_id)]
    assert {variables["CUDA_VISIBLE_DEVICES"] for variables in seen} == {"3", "5"}
    assert all(variables["OMP_NUM_THREADS"] == "1" for variables in seen)
    assert not any(name.startswith("PSO") for variables in seen for name in variables)


def test_cancelling_kills_the_trials_and_frees_their_slots(server, tmp_path):
    study_id = server.client.submit(python("gated", folder=tmp_path))["id"]
    eventually(lambda: len(calls(tmp_path)) == 2)
    assert server.client.cancel(study_id)["counts"]["cancelled"] == 2
    eventually(lambda: all(is_gone(call["pid"]) for call in calls(tmp_path)), seconds=20)
    assert len(server.finish(server.client.submit(formula())["id"])) == 12


def test_a_command_runs_by_the_name_that_the_operator_gave_it(server):
    study_id = server.client.submit(formula(trials=3, objective={"kind": "command", "command": "echo"}))["id"]
    assert all(trial["value"] == trial["params"]["x"] for trial in server.finish(study_id))
    other = server.client.submit(formula(objective={"kind": "command", "command": "true"}))
    assert "--allow-command true=" in other["waiting"]


def test_a_function_that_does_not_exist_fails_the_study_by_name(server):
    best = server.client.wait(server.client.submit(python("sqaure"))["id"])
    assert best["state"] == "failed"
    assert "sqaure" in best["error"]
