"""Trials a second with a trivial objective, beside Optuna on the same PostgreSQL and rustuna on SQLite.

python -m benchmarks.service_throughput
"""

import statistics
import time
from concurrent.futures import ProcessPoolExecutor

import optuna
import rustuna

from benchmarks.service_common import distributed, embedded, with_workers
from tests.support.studies import formula, python

REPEATS = 3


def trivial(trial):
    return (trial.suggest_float("x", 0, 1) - 0.3) ** 2


def ours(server, definition):
    """From submission until a waiting client hears of the end."""
    started = time.perf_counter()
    best = server.client.wait(server.client.submit(definition)["id"])
    elapsed = time.perf_counter() - started
    assert server.counts(best["study"])["completed"] == definition["stop"]["trials"]
    return definition["stop"]["trials"] / elapsed


def optuna_seconds(url, name, trials, random=True):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.RandomSampler() if random else None
    study = optuna.create_study(storage=url, study_name=name, sampler=sampler, load_if_exists=True)
    started = time.perf_counter()
    study.optimize(trivial, n_trials=trials)
    return time.perf_counter() - started


def optuna_rate(url, processes, trials=150):
    name = f"random-{time.time()}"
    optuna_seconds(url, name, 1)
    with ProcessPoolExecutor(processes) as pool:
        jobs = [pool.submit(optuna_seconds, url, name, trials) for _ in range(processes)]
        return processes * trials / max(job.result() for job in jobs)


def rustuna_rate(path, trials=1_000):
    storage = rustuna.storages.SQLite3Storage(str(path), create_database=True)
    study = rustuna.create_study(storage=storage, sampler=rustuna.samplers.RandomSampler())
    started = time.perf_counter()
    study.optimize(trivial, n_trials=trials)
    return trials / (time.perf_counter() - started)


def compare(label, measure_ours, measure_peer):
    pairs = [(measure_ours(), measure_peer()) for _ in range(REPEATS)]
    mine, peer = map(statistics.median, zip(*pairs, strict=True))
    print(f"{label}: {mine:,.0f} against {peer:,.0f} trials a second, {mine / peer:.1f}x", flush=True)


def main():
    cheap = formula(trials=20_000)
    with distributed() as cluster:
        url = cluster.postgres.new_database().replace("postgresql:", "postgresql+psycopg:")
        server = with_workers(cluster, 2)
        for processes in (1, 2):
            label = f"Celery and PostgreSQL, 2 slots / Optuna's random sampler in {processes} process(es)"
            compare(label, lambda: ours(server, cheap), lambda count=processes: optuna_rate(url, count))
        single = python("square", 300, parallelism=1)
        compare(
            "A python trial at a time, guided / Optuna's default",
            lambda: ours(server, single),
            lambda: 300 / optuna_seconds(url, f"default-{time.time()}", 300, random=False),
        )
    with embedded() as cluster:
        server = cluster.server()
        compare(
            "Embedded / rustuna on SQLite",
            lambda: ours(server, cheap),
            lambda: rustuna_rate(cluster.folder / f"{time.time()}.db"),
        )


if __name__ == "__main__":
    main()
