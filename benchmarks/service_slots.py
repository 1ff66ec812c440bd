"""How busy slots stay, how soon a killed worker's trial runs again, and what an idle server holds.

python -m benchmarks.service_slots
"""

import time

import psutil

from benchmarks.service_common import distributed, embedded, seconds, with_workers
from tests.support.services import eventually
from tests.support.studies import UNIT, calls, churn_table, constant, python


def busy_share(server, folder, slots, trials, shortest, longest):
    """Time inside the objective, by its own clock, until the last trial starts."""
    folder.mkdir()
    definition = python("nap", trials, folder=folder)
    definition["space"] |= dict.fromkeys("abcde", UNIT) | {"nap": constant([shortest, longest])}
    study = server.client.submit(definition)
    server.finish(study["id"])
    spans = [(call["start"], call["start"] + call["seconds"]) for call in calls(folder)]
    first, last = min(start for start, _ in spans), max(start for start, _ in spans)
    busy = sum(min(end, last) - start for start, end in spans) / slots
    since_submission = busy / (last - seconds(study["created_at"]))
    print(
        f"{slots} slots, {trials} {study['strategy']} trials of {shortest} to {longest} s: "
        f"{busy / (last - first):.1%} busy from the first start, {since_submission:.1%} from submission",
        flush=True,
    )


def held_megabytes(server):
    process = psutil.Process(server.process.pid)
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 1e6


def main():
    with distributed() as cluster:
        server = with_workers(cluster, 4, 4)
        print(f"Idle server with a broker: {held_megabytes(server):.0f} MB")
        busy_share(server, cluster.folder / "eight", 8, 100, 0.5, 2)
    with distributed() as cluster:
        busy_share(with_workers(cluster, 16, 16, 16, 16), cluster.folder / "many", 64, 1_000, 1, 3)
    with distributed(lease_seconds=5) as cluster:
        server = with_workers(cluster, 1, 1)
        study_id = server.client.submit(python("gated", 1, folder=cluster.folder))["id"]
        eventually(lambda: calls(cluster.folder))
        [trial] = server.client.trials(study_id)
        next(part for part in cluster.parts[1:] if part.name == trial["worker"]).kill()
        killed = time.monotonic()
        eventually(lambda: len(calls(cluster.folder)) == 2)
        print(f"A killed worker's trial ran again after {(time.monotonic() - killed) / 5:.2f} leases of 5 s")
    with embedded() as cluster:
        server = cluster.server()
        print(f"Idle server with local slots: {held_megabytes(server):.0f} MB")
        objective = {"kind": "model", "dataset": churn_table(cluster.folder / "churn.csv"), "target": "churn"}
        server.finish(server.client.submit({"objective": objective, "stop": {"trials": 10}})["id"])
        time.sleep(25)  # idle evaluators close after 20 s
        print(f"The same after a model study: {held_megabytes(server):.0f} MB")


if __name__ == "__main__":
    main()
