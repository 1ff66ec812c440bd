"""Servers, databases and brokers that die or fill up."""

import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.cluster import Cluster
from tests.support.services import Postgres, eventually, is_gone
from tests.support.studies import calls, external, formula, open_gate, python


@pytest.fixture
def own_postgres(postgres):
    server = Postgres()
    yield server
    server.close()


def completed(server, study_id, at_least):
    """The completed trials, once there are that many."""
    eventually(lambda: server.counts(study_id)["completed"] >= at_least)
    return list(server.client.trials(study_id, "completed"))


def assert_whole(server, study_id, budget, earlier):
    trials = server.finish(study_id)
    assert [trial["state"] for trial in trials] == ["completed"] * budget
    assert server.counts(study_id)["completed"] == budget
    assert len({trial["params"]["x"] for trial in trials}) == budget
    assert all(trial in trials for trial in earlier)


def test_a_killed_server_loses_nothing_and_replays_nothing(tmp_path, new_database, broker):
    with Cluster(tmp_path, new_database(), broker.url, lease_seconds=4) as cluster:
        server = cluster.server()
        workers = [cluster.worker(server.url, slots=slots) for slots in (3, 3, 2)]
        eventually(lambda: len(server.client.workers()) == 3)
        study_id = server.client.submit(python("square", 40, folder=tmp_path, sleep=0.3))["id"]
        earlier = completed(server, study_id, 10)
        server.restart()
        assert_whole(server, study_id, 40, earlier)
        assert len(calls(tmp_path)) == 40

        study_id = server.client.submit(python("square", 20, sleep=0.5))["id"]
        earlier = completed(server, study_id, 4)
        for part in (*workers, server, broker):
            part.process.kill()
            part.process.wait()
        for part in (broker, server, workers[0]):
            part.start()
        assert_whole(server.ready(), study_id, 20, earlier)


def test_work_resumes_after_the_broker_or_the_database_goes_away(tmp_path, own_postgres, broker):
    def restart(service):
        service.crash()
        service.start()

    drop = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
    faults = [
        broker.client.flushall,
        lambda: restart(broker),
        lambda: own_postgres.execute(drop),
        lambda: restart(own_postgres),
    ]
    with Cluster(tmp_path, own_postgres.url(), broker.url, lease_seconds=4) as cluster:
        server = cluster.server()
        cluster.worker(server.url, slots=2)
        for fault in faults:
            study_id = server.client.submit(python("square", 12, sleep=0.05))["id"]
            earlier = completed(server, study_id, 2)
            fault()
            assert_whole(server, study_id, 12, earlier)
        assert "Traceback" not in server.log


def test_two_servers_migrate_at_once_share_a_study_and_outlive_each_other(tmp_path, new_database):
    with Cluster(tmp_path, new_database(), lease_seconds=2) as cluster:
        first, second = [cluster.server("--workers", 2, wait=False) for _ in range(2)]
        study_id = first.ready().client.submit(python("square", 60, sleep=0.15))["id"]
        second.ready()
        eventually(
            lambda: len({trial["worker"] for trial in second.client.trials(study_id, "completed")}) == 2
        )
        earlier = completed(first, study_id, 1)
        first.kill()
        assert_whole(second, study_id, 60, earlier)


def test_a_stopped_server_hands_back_its_trials_and_ends_its_waits(tmp_path):
    with Cluster(tmp_path) as cluster, ThreadPoolExecutor(1) as pool:
        server = cluster.server("--workers", 1)
        study_id = server.client.submit(python("gated", 1, folder=tmp_path))["id"]
        waiting = pool.submit(server.http.get, f"/studies/{study_id}/best?wait=100")
        [call] = eventually(lambda: calls(tmp_path))
        assert server.terminate() == 0
        assert waiting.result().json()["state"] == "running"
        assert is_gone(call["pid"])
        open_gate(tmp_path)
        [trial] = server.restart().finish(study_id)
        assert trial["attempts"] == 1
        assert "Traceback" not in server.log


def test_many_slots_and_pollers_meet_no_lock_error_on_sqlite(tmp_path):
    def poll(_):
        statuses = set()
        while server.client.study(study_id)["state"] == "running":
            statuses |= {
                server.http.get(f"/studies/{study_id}/{view}").status_code for view in ("best", "trials")
            }
        return statuses

    with Cluster(tmp_path) as cluster, ThreadPoolExecutor(3) as pool:
        server = cluster.server("--workers", 8)
        study_id = server.client.submit(formula(trials=2_000))["id"]
        assert set().union(*pool.map(poll, range(3))) == {200}
        assert server.counts(study_id)["completed"] == 2_000
        assert "locked" not in server.log


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
def test_a_full_disk_refuses_and_loses_nothing(tmp_path):
    with Cluster(tmp_path) as cluster:
        server = cluster.server("--workers", 0)
        study_id = server.client.submit(external(2))["id"]
        first, second = server.client.ask(study_id, 2)["trials"]
        server.client.tell(first, 1.0)
        process = psutil.Process(server.process.pid)
        unlimited = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (1, unlimited[1]))  # every write now fails
        for refused in (
            server.http.post(f"/trials/{second['id']}/tell", json={"attempt": 1, "value": 0.5}),
            server.http.post("/studies", json=external()),
            server.http.post("/datasets", files={"file": ("t.csv", b"a,b\n1,2\n")}),
            server.http.post("/datasets", files={"file": ("t.csv", b"a,b\n" + b"1,2\n" * 2**19)}),
        ):
            assert refused.status_code == 503, refused.text
        assert server.client.best(study_id)["value"] == 1.0
        process.rlimit(psutil.RLIMIT_FSIZE, unlimited)
        server.client.tell(second, 0.5)
        assert [trial["value"] for trial in server.restart().finish(study_id)] == [1.0, 0.5]
        assert len(server.client.studies()) == 1
