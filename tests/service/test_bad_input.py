"""Bad input gets a message that names the cause, and stores nothing."""

import json
import random

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error

from psoengine.spec.files import parse_study
from tests.support.mutations import good_requests, send_damaged
from tests.support.studies import UNIT, choices, churn_table, external, formula

IRIS = {"kind": "model", "dataset": "builtin:iris"}


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    ("definition", "field", "words"),
    [
        (formula(sede=1), "sede", "unknown field"),
        (formula(space={"x": UNIT | {"low": 2}}), "space.x", "low"),
        (formula(space={"x": UNIT | {"high": float("nan")}}), "space.x.high", "finite"),
        (formula(space={"x": UNIT | {"size": 10**9}}), "space.x.size", "less than"),
        (external(space={"x": choices("\ud800")}), "space.x.choices.0", "Unicode"),
        (external(space={"x": choices(nested(50))}), "space.x.choices", "nested"),
        ({"objective": {"kind": "external"}}, "space", "at least one parameter"),
        (formula("x +"), "objective.expression", ""),
        (formula("y"), "objective.expression", "y"),
        (formula(constraints=["z < 1"]), "constraints", "z"),
        (formula(start=[{"x": 7}]), "start", "7"),
        (formula(trials=10**12), "stop.trials", "100000000"),
        (formula(trials=True), "stop.trials", "number"),
        (formula(name="a\0b"), "name", ""),
        (formula(objective={"kind": "command", "command": ["true"]}), "objective.command", "--allow-command"),
        ({"objective": IRIS | {"dataset": "churn.csv", "target": "y"}}, "objective.dataset", "upload"),
        ({"objective": IRIS | {"estimator": "mlp", "fixed": {"hiden": 3}}}, "objective.fixed", "hiden"),
        (formula(warm_start={"study": "nothing"}), "warm_start.study", "no study"),
    ],
)
def test_a_bad_definition_is_named(server, definition, field, words):
    before = len(server.client.studies())
    response = server.http.post(
        "/studies", content=json.dumps(definition), headers={"Content-Type": "application/json"}
    )
    assert (response.status_code, response.headers["content-type"]) == (422, "application/problem+json")
    assert response.json()["errors"][0]["field"].startswith(field)
    assert words in response.json()["detail"]
    assert len(server.client.studies()) == before


def test_a_missing_column_or_file_is_named(server, tmp_path):
    objective = {"kind": "model", "dataset": churn_table(tmp_path / "t.csv"), "target": "chrun"}
    with pytest.raises(ValueError, match=r"chrun.*churn"):
        server.client.submit({"objective": objective})
    with pytest.raises(ValueError, match=r"no file .*gone\.csv"):
        server.client.submit({"objective": objective | {"dataset": tmp_path / "gone.csv"}})


@pytest.mark.parametrize(
    ("content", "kind", "status", "words"),
    [
        pytest.param(b"{", "application/json", 422, "not valid JSON", id="broken"),
        pytest.param(b"{}", "application/x-www-form-urlencoded", 422, "Content-Type", id="form"),
        pytest.param(b"[" * 100_000, "application/json", 400, "parsing", id="deep"),
        pytest.param(b" " * (4 * 2**20 + 1), "application/json", 413, "4 MiB", id="large"),
    ],
)
def test_a_bad_body_is_refused(server, content, kind, status, words):
    response = server.http.post("/studies", content=content, headers={"Content-Type": kind})
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    assert words in response.json()["detail"]


def test_an_unreadable_upload_is_not_kept(server):
    response = server.http.post("/datasets", files={"file": ("empty.csv", b"")})
    assert response.status_code == 422
    assert not list((server.folder.parent / "home").glob("incoming-*"))


def test_a_study_file_is_yaml_1_2():
    assert parse_study(b"a: [1e-5, no, 2024-01-31, 010]") == {"a": [1e-5, "no", "2024-01-31", 10]}
    assert parse_study('{\n\t"a": "é"\r\n}'.encode("utf-16")) == {"a": "é"}
    assert parse_study(rb'{"a": "\ud83d\ude00"}') == {"a": "😀"}
    with pytest.raises(ValueError, match="duplicate key"):
        parse_study(b"seed: 1\nseed: 2")


def test_aliases_cannot_inflate_a_study_file(server):
    levels = ["l0: &l0 [1, 1, 1, 1, 1, 1, 1, 1]"] + [
        f"l{n}: &l{n} [{f'*l{n - 1}, ' * 8}]" for n in range(1, 15)
    ]
    response = server.http.post("/studies/preview", json={"text": "\n".join(levels)})
    assert "at most 500,000 values" in response.json()["detail"]


def test_generated_requests_never_get_a_server_error(server):
    schema = schemathesis.openapi.from_dict(server.http.get(f"{server.url}/openapi.json").json())
    headers = {"Authorization": f"Bearer {server.token}"}
    quick = settings(
        max_examples=4,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 25
    for operation in operations:

        @quick
        @given(operation.as_strategy(generation_mode=GenerationMode.POSITIVE))
        def check(case):
            case.call_and_validate(base_url=server.url, headers=headers, checks=[not_a_server_error])

        check()


def test_damaged_requests_never_get_a_server_error(server):
    chance = random.Random(0)
    statuses = {send_damaged(server, request, chance).status_code for request in good_requests(server) * 10}
    assert {200, 422} <= statuses
