"""Workers that die, freeze, leave or lose their network."""

import signal

import pytest

from tests.support.cluster import Cluster
from tests.support.proxy import Proxy
from tests.support.services import eventually, is_gone
from tests.support.studies import calls, formula, open_gate, python

LEASE = 3


@pytest.fixture
def cluster(tmp_path, new_database, broker):
    with Cluster(tmp_path, new_database(), broker.url, LEASE) as cluster:
        yield cluster


def test_a_killed_workers_trial_goes_to_another_with_its_checkpoint(cluster, tmp_path):
    server = cluster.server()
    doomed = cluster.worker(server.url)
    study_id = server.client.submit(python("resumable", 1, folder=tmp_path))["id"]
    [first] = eventually(lambda: calls(tmp_path))
    heir = cluster.worker(server.url)
    doomed.kill()
    [trial] = server.finish(study_id)
    assert (trial["params"]["x"], trial["attempts"], trial["worker"]) == (first["x"], 2, heir.name)
    assert trial["value"] == len(b"seventeen letters")
    assert is_gone(first["pid"])
    eventually(lambda: not list(cluster.home.glob("studies/*/*")))


def test_a_frozen_workers_late_result_does_not_count_and_it_carries_on(cluster, tmp_path):
    server = cluster.server()
    frozen = cluster.worker(server.url)
    study_id = server.client.submit(python("gated", 1, folder=tmp_path))["id"]
    eventually(lambda: calls(tmp_path))
    frozen.process.send_signal(signal.SIGSTOP)
    open_gate(tmp_path)
    other = cluster.worker(server.url)
    [trial] = server.finish(study_id)
    assert other.terminate() == 0
    frozen.process.send_signal(signal.SIGCONT)
    assert {each["worker"] for each in server.finish(server.client.submit(formula())["id"])} == {frozen.name}
    assert server.finish(study_id) == [trial]
    assert (trial["worker"], server.counts(study_id)["completed"]) == (other.name, 1)


def test_a_trial_of_five_leases_runs_once_and_a_stopped_worker_hands_back_at_no_cost(cluster, tmp_path):
    server = cluster.server()
    leaving = cluster.worker(server.url, slots=2)
    study_id = server.client.submit(python("gated", 1, folder=tmp_path))["id"]
    eventually(lambda: server.client.study(study_id)["elapsed"] > 5 * LEASE)
    assert len(calls(tmp_path)) == 1
    assert leaving.terminate() == 0
    assert is_gone(calls(tmp_path)[0]["pid"])
    assert server.client.workers() == []
    open_gate(tmp_path)
    heir = cluster.worker(server.url)
    [trial] = server.finish(study_id)
    assert (trial["attempts"], trial["worker"]) == (1, heir.name)


def test_lost_replies_and_a_cut_network_lose_nothing_and_count_nothing_twice(cluster, tmp_path):
    server = cluster.server()
    with Proxy(int(server.url.rpartition(":")[2])) as network:
        network.replies_to_lose = {"/claim": 2, "/report": 3}
        cluster.worker(network.url)
        trials = server.finish(server.client.submit(python("square", 6, folder=tmp_path))["id"])
        assert network.replies_to_lose == {"/claim": 0, "/report": 0}
        assert [call["x"] for call in calls(tmp_path)] == [trial["params"]["x"] for trial in trials]

        study_id = server.client.submit(python("gated", 3, folder=tmp_path))["id"]
        eventually(lambda: len(calls(tmp_path)) == 7)
        network.is_cut = True
        eventually(lambda: server.client.study(study_id)["waiting"])
        open_gate(tmp_path)
        network.is_cut = False
        assert [trial["state"] for trial in server.finish(study_id)] == ["completed"] * 3
