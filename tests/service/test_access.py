"""Tokens, and what each role may do."""

import re
import secrets
import stat

import httpx
import pytest

from psoengine import Client
from psoengine.errors import AccessError
from psoengine.settings import Settings
from psoengine_api.access import admin_token
from tests.support.studies import external, formula, python


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def operations(server):
    for path, methods in server.http.get(f"{server.url}/openapi.json").json()["paths"].items():
        for method in methods:
            yield method.upper(), re.sub(r"{\w+}", "0" * 12, path)


def named_token(server, role):
    name = f"{role}-{secrets.token_hex(4)}"
    return name, server.http.post("/tokens", json={"name": name, "role": role}).json()["token"]


def test_only_the_health_checks_need_no_token(server):
    with httpx.Client(base_url=server.url, trust_env=False) as stranger:
        for headers in ({}, bearer("wrong"), {"Authorization": "Bearer é".encode()}):
            opened = {
                path
                for method, path in operations(server)
                if stranger.request(method, path, headers=headers).status_code != 401
            }
            assert opened == {"/healthz", "/readyz"}
    with pytest.raises(AccessError, match="token is wrong"):
        Client(server.url, "wrong").studies()


def test_each_role_opens_only_its_own_routes(server):
    (_, reader), (_, worker) = named_token(server, "read"), named_token(server, "worker")
    for method, path in operations(server):
        if path in ("/healthz", "/readyz"):
            continue
        for_workers = "/worker/" in path
        for_readers = method == "GET" and not for_workers and "/tokens" not in path
        for token, allowed in ((reader, for_readers), (worker, for_workers)):
            status = server.http.request(method, server.url + path, headers=bearer(token)).status_code
            assert (status != 403) == allowed, (method, path)


def test_a_revoked_token_stops_working_and_no_token_is_logged(server):
    name, token = named_token(server, "admin")
    assert server.http.get("/studies", headers=bearer(token)).is_success
    assert token not in server.http.get("/tokens").text
    assert server.http.delete(f"/tokens/{name}").status_code == 204
    assert server.http.get("/studies", headers=bearer(token)).status_code == 401
    assert token not in server.log
    assert server.token not in server.log


def test_a_lease_opens_no_other_file(server):
    dataset = server.http.post("/datasets", files={"file": ("t.csv", b"a,b\n1,2\n3,4\n")}).json()["id"]
    study_id = server.client.submit(formula(queue="by-hand"))["id"]
    server.client.submit(external(queue="by-hand"))
    lease = secrets.token_hex(8)
    claim = {"lease": lease, "worker": {"id": lease, "name": "by hand", "slots": 1, "queues": ["by-hand"]}}
    assert server.http.post("/worker/claim", json=claim).json()["lease"]["study"]["id"] == study_id
    assert server.http.get(f"/worker/leases/{lease}/files/{dataset}").status_code == 404
    server.client.delete(study_id)


def test_a_function_that_an_allowed_module_only_imports_is_refused(server):
    best = server.client.wait(server.client.submit(python("system"))["id"])
    assert best["state"] == "failed"
    assert "system" in best["error"]
    assert server.counts(best["study"])["failed"] == 0


def test_a_module_that_no_worker_allows_waits_and_says_why(server):
    study = server.client.submit(formula(objective={"kind": "python", "function": "math:fsum"}))
    server.finish(server.client.submit(formula())["id"])
    study = server.client.study(study["id"])
    assert "--allow math" in study["waiting"]
    assert not any(study["counts"].values())
    assert 'psoengine_waiting_trials{queue="default"} 12.0' in server.http.get(f"{server.url}/metrics").text
    server.client.delete(study["id"])


def test_the_generated_token_is_private_and_goes_to_no_other_host(tmp_path, monkeypatch):
    settings = Settings(home=tmp_path)
    assert admin_token(settings) == admin_token(settings) == settings.token_file.read_text()
    assert stat.S_IMODE(settings.token_file.stat().st_mode) == 0o600
    monkeypatch.setenv("PSOENGINE_HOME", str(tmp_path))
    Client("http://localhost:8000").close()
    with pytest.raises(AccessError, match="no token"):
        Client("https://tuning.invalid")  # refused before anything is sent
