"""Reads and a restart at a million trials, over the same at ten thousand.

python -m benchmarks.service_scale [sqlite]
"""

import statistics
import sys
import time

import psutil

from benchmarks.service_common import distributed, embedded
from tests.support.studies import UNIT, formula


def timed(action, repeats):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def measure(cluster, trials):
    server = cluster.server("--workers", 2)
    definition = formula("rastrigin(x)", trials, space={"x": UNIT | {"low": -4, "high": 6, "size": 5}})
    started = time.perf_counter()
    study_id = server.client.wait(server.client.submit(definition)["id"])["study"]
    rate = trials / (time.perf_counter() - started)
    held = psutil.Process(server.process.pid).memory_info().rss / 1e6
    print(f"{trials:,} trials at {rate:,.0f} a second; the server then held {held:.0f} MB", flush=True)

    def read(view):
        return timed(lambda: server.http.get(f"/studies/{study_id}/{view}").raise_for_status(), 200)

    def restart():
        budget = server.restart().client.study(study_id)["budget"]
        server.client.update(study_id, stop={"trials": budget + 1})
        server.client.wait(study_id)

    return {
        "/best": read("best"),
        "a page of 100 trials": read(f"trials?after={trials // 2}"),
        "a page sorted by value": read("trials?sort=value"),
        "a restart, until the next result": timed(restart, 3),
    }


def main(database="postgresql"):
    figures = []
    for trials in (10_000, 1_000_000):
        with embedded() if database == "sqlite" else distributed() as cluster:
            figures.append(measure(cluster, trials))
    small, large = figures
    for name, before in small.items():
        after = large[name]
        print(f"{name}: {1e3 * before:.1f} ms, then {1e3 * after:.1f} ms, {after / before:.2f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
