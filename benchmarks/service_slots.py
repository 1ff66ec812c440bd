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
    last = max(start for start, _ in spans)
    # Each slot has a process of its own, which takes a moment to start.
    warm = max({call["pid"]: call["start"] for call in reversed(calls(folder))}.values())

    def share(since):
        busy = sum(max(min(end, last) - max(start, since), 0) for start, end in spans)
        return busy / slots / (last - since)

    print(
        f"{slots} slots, {trials} {study['strategy']} trials of {shortest} to {longest} s: "
        f"{share(seconds(study['created_at'])):.1%} busy from submission, "
        f"{share(warm):.1%} once all had begun",
        flush=True,
    )


def memory_held(server):
    process = psutil.Process(server.process.pid)
    own, *helpers = (each.memory_info().rss / 1e6 for each in (process, *process.children(recursive=True)))
    return f"{own:.0f} MB, and {sum(helpers):.0f} MB in helper processes"


def main():
    with distributed() as cluster:
        server = with_workers(cluster, 4, 4)
        print(f"Idle server with a broker: {memory_held(server)}")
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
        print(f"Idle server with local slots: {memory_held(server)}")
        objective = {"kind": "model", "dataset": churn_table(cluster.folder / "churn.csv"), "target": "churn"}
        server.finish(server.client.submit({"objective": objective, "stop": {"trials": 10}})["id"])
        time.sleep(25)  # idle evaluators close after 20 s
        print(f"The same after a model study: {memory_held(server)}")


if __name__ == "__main__":
    main()
