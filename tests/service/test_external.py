"""Ask, heartbeat and tell."""

import time

import numpy as np
import pytest

from psoengine.errors import ConflictError
from tests.support.services import eventually
from tests.support.studies import external, formula


def test_the_budget_bounds_what_is_asked_and_telling_twice_is_harmless(server):
    client = server.client
    study_id = client.submit(external(3))["id"]
    asked = client.ask(study_id, count=5)
    assert (len(asked["trials"]), asked["done"]) == (3, False)
    assert client.ask(study_id) == {"trials": [], "done": False}
    first, second, third = asked["trials"]
    assert client.tell(first, np.float32(2)) == client.tell(first, 2.0)
    with pytest.raises(ConflictError, match="stands"):
        client.tell(first, 1.0)
    assert client.tell(second, float("nan"), metrics={"size": float("inf")})["metrics"] == {"size": None}
    assert client.tell(third, error="the oven broke")["error"] == "the oven broke"
    assert client.tell(third, error="the oven broke")["state"] == "failed"
    assert client.ask(study_id) == {"trials": [], "done": True}
    assert server.counts(study_id) == {"running": 0, "completed": 1, "pruned": 0, "failed": 2, "cancelled": 0}


def test_a_lapsed_trial_is_offered_again_and_the_old_attempt_is_superseded(server):
    client = server.client
    study_id = client.submit(external(1))["id"]
    [old] = client.ask(study_id, lease_seconds=0.01)["trials"]
    [new] = eventually(lambda: client.ask(study_id)["trials"])
    assert new == old | {"attempt": 2}
    for late in (lambda: client.tell(old, 1.0), lambda: client.heartbeat(old)):
        with pytest.raises(ConflictError):
            late()
    assert client.heartbeat(new)["attempts"] == 2
    assert client.tell(new, 5.0)["value"] == 5.0
    with pytest.raises(ConflictError):
        client.tell(old, 5.0)


def test_a_late_result_counts_while_nobody_else_has_the_trial(server):
    study_id = server.client.submit(external(1))["id"]
    [trial] = server.client.ask(study_id, lease_seconds=0.01)["trials"]
    eventually(lambda: "ask" in server.client.study(study_id)["waiting"])
    assert server.client.tell(trial, 1.0)["state"] == "completed"


def test_parallelism_caps_the_trials_in_flight(server):
    study_id = server.client.submit(external(parallelism=2))["id"]
    first, _ = server.client.ask(study_id, count=5)["trials"]
    server.client.tell(first, 1.0)
    assert len(server.client.ask(study_id, count=5)["trials"]) == 1


def test_the_client_loop_keeps_a_slow_trial_alive_and_survives_errors(server):
    def objective(params):
        seen.append(params)
        if len(seen) == 1:
            time.sleep(4)
        if len(seen) == 2:
            raise KeyError("oops")
        return "nonsense" if len(seen) == 3 else {"value": params["x"], "double": 2 * params["x"]}

    seen = []
    study_id = server.client.submit(external(5))["id"]
    best = server.client.optimize(study_id, objective, lease_seconds=3)
    trials = list(server.client.trials(study_id))
    assert [trial["state"] == "failed" for trial in trials] == [False, True, True, False, False]
    assert [trial["attempts"] for trial in trials] == [1] * 5
    assert best["metrics"]["double"] == 2 * best["value"]


def test_only_an_external_study_can_be_asked(server):
    with pytest.raises(ConflictError, match="external"):
        server.client.ask(server.client.submit(formula())["id"])


def test_a_misspelt_metric_is_refused_and_costs_no_result(server):
    study_id = server.client.submit(external(1, constraints=["cost <= 5"]))["id"]
    [trial] = server.client.ask(study_id)["trials"]
    with pytest.raises(ValueError, match="needs cost"):
        server.client.tell(trial, 0.5, metrics={"Cost": 1})
    assert server.client.tell(trial, 0.5, metrics={"cost": 1})["feasible"]
    with pytest.raises(ConflictError, match="stands"):
        server.client.tell(trial, 0.5, metrics={"cost": 9})


@pytest.mark.parametrize(
    ("fields", "body", "state"),
    [
        ({}, {"metrics": {"value": 0.3}}, "completed"),
        ({"constraints": ["cost <= 5"]}, {"value": 0.3, "pruned": True}, "pruned"),
        ({"constraints": ["cost <= 5"]}, {"value": 0.3, "metrics": {"cost": None}}, "failed"),
        (
            {"directions": {"a": "minimize", "b": "minimize"}},
            {"value": None, "metrics": {"a": 1, "bb": 2}},
            None,
        ),
    ],
)
def test_a_result_is_taken_as_meant_or_refused_and_may_be_told_again(server, fields, body, state):
    [trial] = server.client.ask(server.client.submit(external(2, **fields))["id"])["trials"]
    for _ in range(2):
        reply = server.http.post(f"/trials/{trial['id']}/tell", json={"attempt": 1} | body)
        assert (reply.status_code, reply.json().get("state")) == (200 if state else 422, state)
