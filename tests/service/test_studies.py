"""Studies over REST, on each database."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import joblib
import pandas as pd
import pytest

from psoengine.errors import ConflictError, NotFoundError
from tests.support.services import eventually
from tests.support.studies import UNIT, choices, churn_table, external, formula, python


def strict(response):
    return json.loads(response.text, parse_constant=pytest.fail)


def test_every_view_shows_the_same_best(server):
    study = server.client.submit(formula("-(x - 0.3)**2", direction="maximize", name="views"))
    trials = server.finish(study["id"])
    winner = max(trials, key=lambda trial: trial["value"])
    best = server.client.best(study["id"])
    assert [trial["number"] for trial in trials] == list(range(12))
    assert (best["trial"], best["trial_id"]) == (winner["number"], winner["id"])
    assert (best["params"], best["value"], best["stop_reason"]) == (
        winner["params"],
        winner["value"],
        "trials",
    )
    assert server.client.swarm(study["id"])["gbest"]["value"] == winner["value"]
    [listed] = server.http.get("/studies", params={"search": "VIEWS"}).json()["items"]
    assert listed["best"] == server.client.study(study["id"])["best"]
    assert listed["best"]["value"] == winner["value"]


def test_choices_and_the_order_of_a_space_survive_storage(server):
    values = [1, 1.0, True, "1", None, 1e16, [10, 10], "\0"]
    study = server.client.submit(external(100, space={"z": choices(*values), "a": choices("only")}))
    server.client.optimize(study["id"], lambda params: 1.0)
    trials = server.finish(study["id"])
    assert sorted(repr(trial["params"]["z"]) for trial in trials) == sorted(map(repr, values))
    assert (
        list(trials[0]["params"])
        == list(server.client.study(study["id"])["definition"]["space"])
        == ["z", "a"]
    )


def test_a_small_space_is_used_up(server):
    study = server.client.submit(formula("x", 100, space={"x": {"type": "binary"}}))
    assert len(server.finish(study["id"])) == 2
    best = server.client.best(study["id"])
    assert best["stop_reason"] == "exhausted"
    assert "used up" in best["message"]


def test_a_cheap_study_travels_in_batches_and_spends_exactly_its_budget(server):
    study = server.client.submit(formula(trials=3_001))
    trials = server.finish(study["id"])
    assert [trial["number"] for trial in trials] == list(range(3_001))
    assert all(trial["value"] == pytest.approx((trial["params"]["x"] - 0.3) ** 2) for trial in trials)
    assert len({trial["finished_at"] for trial in trials}) < 1_000


@pytest.mark.parametrize(
    ("stop", "reason"),
    [
        ({"target": 0.01}, "target"),
        ({"patience": 5, "tolerance": 1}, "patience"),
        ({"seconds": 0.5}, "seconds"),
    ],
)
def test_stopping_rules(server, stop, reason):
    study = server.client.submit(python("square", sleep=0.02, stop={"trials": 500} | stop))
    trials = server.finish(study["id"])
    best, counts = server.client.best(study["id"]), server.counts(study["id"])
    assert best["stop_reason"] == reason
    assert counts["running"] == 0
    assert counts["completed"] + counts["cancelled"] == len(trials) < 500
    assert reason != "target" or best["value"] <= 0.01
    assert reason != "patience" or counts["completed"] == 6


def test_values_that_are_not_finite_fail_and_the_rest_stay_visible(server):
    study = server.client.submit(python("awkward", x=choices("nan", "inf", "fine", "nonsense", "odd_error")))
    server.finish(study["id"])
    trials = strict(server.http.get(f"/studies/{study['id']}/trials"))["items"]
    assert {trial["params"]["x"] for trial in trials if trial["state"] == "completed"} == {"fine"}
    assert (
        sum(
            trial["state"] == "failed" and trial["value"] is None and bool(trial["error"]) for trial in trials
        )
        == 4
    )
    assert strict(server.http.get(f"/studies/{study['id']}/best"))["params"] == {"x": "fine"}
    strict(server.http.get(f"/studies/{study['id']}/swarm"))


def test_a_study_whose_trials_all_raise_fails_early_with_the_error(server):
    study = server.client.submit(python("always_raises", 100))
    best = server.client.wait(study["id"])
    assert (best["state"], best["params"]) == ("failed", None)
    assert "the data is missing" in best["error"]
    assert 20 <= server.counts(study["id"])["failed"] <= 21
    log = server.client.trial(f"{study['id']}-0")["log"]
    assert "about to fail" in log
    assert "Traceback" in log


def test_the_best_meets_constraints_on_returned_metrics(server):
    x = {"type": "float", "low": 0, "high": 10}
    feasible = server.client.submit(python("measured", 20, x, constraints=["size >= 5"]))["id"]
    hopeless = server.client.submit(python("measured", 5, x, constraints=["size >= 50"]))["id"]
    values = [trial["value"] for trial in server.finish(feasible)]
    assert server.client.best(feasible)["value"] == min(value for value in values if value >= 5)
    assert not any(trial["feasible"] for trial in server.finish(hopeless))
    assert server.client.best(hopeless)["params"] is None


def test_a_study_with_no_feasible_point_names_the_constraint(server):
    best = server.client.wait(server.client.submit(formula(constraints=["x >= 2"]))["id"])
    assert best["state"] == "failed"
    assert "x >= 2" in best["error"]


def test_several_objectives_give_a_front(server):
    study = server.client.submit(python("measured", 10, directions={"size": "minimize", "loss": "minimize"}))
    trials = server.finish(study["id"])
    assert {point["trial"] for point in server.client.best(study["id"])["front"]} == {
        t["number"] for t in trials
    }


def test_a_table_becomes_a_model_that_predicts_from_raw_rows(server, tmp_path):
    table = churn_table(tmp_path / "churn.csv")
    objective = {"kind": "model", "dataset": table, "target": "churn", "estimator": "mlp", "cv": 3}
    study = server.client.submit({"objective": objective, "stop": {"trials": 4}})
    dataset = study["definition"]["objective"]["dataset"]
    server.finish(study["id"])
    assessment = server.client.best(study["id"])["assessment"]
    assert assessment["test"]["score"] > assessment["baselines"]["constant"]
    model = joblib.load(server.client.download_model(study["id"], tmp_path / "model.joblib"))
    assert list(model.predict(pd.DataFrame({"plan": ["basic", "pro"], "age": [70, 25]}))) == ["yes", "no"]

    server.client.update(study["id"], stop={"trials": 6})
    assert len(server.finish(study["id"])) == 6
    assert server.http.get(f"/studies/{study['id']}/model").is_success

    home = server.folder.parent / "home"
    assert len(list((home / "studies" / study["id"]).iterdir())) == 1
    assert server.http.delete(f"/datasets/{dataset}").status_code == 409
    server.client.delete(study["id"])
    assert server.http.delete(f"/datasets/{dataset}").status_code == 204
    assert not (home / "studies" / study["id"]).exists()
    assert not (home / "datasets" / dataset).exists()


def test_a_finished_study_can_be_extended(server):
    study_id = server.client.submit(formula(trials=5))["id"]
    first = server.finish(study_id)
    with pytest.raises(ValueError, match=r"stop\.trials"):
        server.client.update(study_id, stop={"trials": 4})
    with pytest.raises(ConflictError):
        server.client.resume(study_id)
    assert server.client.update(study_id, stop={"trials": 9}, name="longer")["name"] == "longer"
    trials = server.finish(study_id)
    assert trials[:5] == first
    assert len({trial["params"]["x"] for trial in trials}) == 9


def test_pause_holds_and_resume_goes_on(server):
    study_id = server.client.submit(python("square", 30, sleep=0.02))["id"]
    assert server.client.pause(study_id)["state"] == "paused"
    held = eventually(lambda: (counts := server.counts(study_id))["running"] == 0 and counts)
    server.finish(server.client.submit(formula())["id"])
    assert server.counts(study_id) == held
    server.client.resume(study_id)
    assert len(server.finish(study_id)) == 30


def test_a_deleted_study_leaves_nothing_to_its_namesake(server):
    old = server.client.submit(formula(name="reused"))["id"]
    server.finish(old)
    server.client.delete(old)
    with pytest.raises(NotFoundError):
        list(server.client.trials(old))
    new = server.client.submit(external(name="reused"))["id"]
    assert list(server.client.trials(new)) == []


def test_an_idempotency_key_makes_one_study(server):
    def submit(definition):
        return server.http.post("/studies", json=definition, headers={"Idempotency-Key": "once"})

    with ThreadPoolExecutor(4) as pool:
        assert len({response.json()["id"] for response in pool.map(submit, [external()] * 4)}) == 1
    assert submit(external(13)).status_code == 409


def test_pages_cover_everything_once(server):
    study_id = server.client.submit(formula(trials=10))["id"]
    by_number = server.finish(study_id)

    def walk(path, **query):
        while True:
            page = server.http.get(path, params=query).json()
            yield from page["items"]
            if page["next"] is None:
                return
            query["after"] = page["next"]

    path = f"/studies/{study_id}/trials"
    assert list(walk(path, limit=5)) == by_number
    by_value = sorted(by_number, key=lambda trial: (trial["value"], trial["number"]), reverse=True)
    assert list(walk(path, limit=3, sort="value", order="desc")) == by_value
    assert [study["id"] for study in walk("/studies", limit=2)] == [s["id"] for s in server.client.studies()]


def test_exported_text_stays_text(server):
    space = {"=name": choices("=1+1"), "value": {"type": "int", "low": -3, "high": -3}}
    study_id = server.client.submit(external(space=space))["id"]
    server.client.tell(server.client.ask(study_id)["trials"][0], -1.5, metrics={"size": 2})
    [row] = csv.DictReader(io.StringIO(server.http.get(f"/studies/{study_id}/trials.csv").text))
    assert (row["'=name"], row["params.value"], row["value"], row["metrics.size"]) == (
        "'=1+1",
        "-3",
        "-1.5",
        "2.0",
    )


def test_a_wait_and_a_stream_see_the_next_result(server):
    study_id = server.client.submit(external(1))["id"]
    [trial] = server.client.ask(study_id)["trials"]
    before = server.client.best(study_id, wait=0.1)
    assert before["value"] is None
    with ThreadPoolExecutor(1) as pool, server.http.stream("GET", f"/studies/{study_id}/events") as stream:
        events = (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:"))
        assert next(events)["counts"]["running"] == 1
        waiting = pool.submit(
            server.http.get, f"/studies/{study_id}/best?wait=100&since={before['revision']}"
        )
        server.client.tell(trial, 4.0)
        assert waiting.result().json()["value"] == 4.0
        assert list(events)[-1]["state"] == "completed"


def test_a_warm_start_teaches_and_spends_no_budget(server, tmp_path):
    space = {"x": {"type": "int", "low": 0, "high": 9}}
    first = server.client.submit(formula("x", 6, space=space))["id"]
    tried = {trial["params"]["x"] for trial in server.finish(first)}
    table = server.client.download_trials(first, tmp_path / "past.csv")
    for source in ({"study": first}, {"dataset": table}):
        study = server.client.submit(formula("x", 4, space=space, warm_start=source))
        assert "6 past results" in study["notes"][-1]
        assert {trial["params"]["x"] for trial in server.finish(study["id"])} == set(range(10)) - tried
    with pytest.raises(ValueError, match="no past result lies in this space"):
        server.client.submit(
            formula(space={"x": UNIT | {"low": 20, "high": 30}}, warm_start={"study": first})
        )
