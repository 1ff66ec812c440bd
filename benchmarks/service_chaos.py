"""Kills servers, workers, evaluators, PostgreSQL and Redis at random, then audits the record.

python -m benchmarks.service_chaos [KILLS]
"""

import random
import sys
import threading
import time
from collections import Counter
from contextlib import suppress

import httpx
import psutil

from benchmarks.service_common import distributed, with_workers
from psoengine.errors import ConflictError, UnavailableError
from tests.support.studies import external, formula, python

DEFINITIONS = [
    python("square", 60, sleep=0.2),
    formula(trials=3_000),
    python("square", 30, reproducible=True),
]


class Audit:
    """Keeps studies running, and remembers all that a server has acknowledged or shown."""

    def __init__(self, server):
        self.server, self.client = server, server.client
        self.studies, self.running, self.seen = [], {}, {}
        self.stopping = threading.Event()

    def keep_busy(self):
        while not self.stopping.wait(0.3):
            with suppress(UnavailableError, ConflictError, httpx.HTTPError):
                for kind, definition in enumerate([*DEFINITIONS, external(40)]):
                    if (
                        kind not in self.running
                        or self.client.study(self.running[kind])["state"] != "running"
                    ):
                        self.running[kind] = self.client.submit(definition)["id"]
                        self.studies.append(self.running[kind])
                    self.watch(self.running[kind])
                for trial in self.client.ask(self.running[kind], 4, lease_seconds=20)["trials"]:
                    self.seen[trial["id"]] = self.client.tell(trial, (trial["params"]["x"] - 0.3) ** 2)[
                        "value"
                    ]

    def watch(self, study_id):
        page = self.server.http.get(
            f"/studies/{study_id}/trials?order=desc&state=completed"
        ).raise_for_status()
        self.seen |= {trial["id"]: trial["value"] for trial in page.json()["items"]}

    def check(self):
        self.client.optimize(self.running[len(DEFINITIONS)], lambda params: (params["x"] - 0.3) ** 2)
        stored, faults, states = {}, Counter(), Counter()
        for study_id in self.studies:
            best, study = self.client.wait(study_id, 300), self.client.study(study_id)
            trials = list(self.client.trials(study_id))
            done = [trial for trial in trials if trial["state"] == "completed"]
            stored |= {trial["id"]: trial["value"] for trial in done}
            states.update(trial["state"] for trial in trials)
            states["needed another attempt"] += sum(trial["attempts"] > 1 for trial in trials)
            faults["budgets missed"] += len(trials) != study["budget"] or best["state"] != "completed"
            faults["counted twice"] += abs(study["counts"]["completed"] - len(done))
            faults["wrong best"] += best["value"] != min(trial["value"] for trial in done)
            faults["wrong values"] += sum(
                abs(t["value"] - (t["params"]["x"] - 0.3) ** 2) > 1e-12 for t in done
            )
        faults["results lost"] = sum(stored.get(trial) != value for trial, value in self.seen.items())
        print(f"{len(self.studies)} studies; trials: {dict(states)}; {len(self.seen):,} results watched")
        print(dict(faults))
        return not any(faults.values())


def main(kills=200):
    chance, tally = random.Random(0), Counter()
    with distributed(lease_seconds=3) as cluster:
        server = with_workers(cluster, 2, 2)
        workers = cluster.parts[1:]
        cluster.server("--workers", 1)  # a second server, on the same database
        audit = Audit(server)
        busy = threading.Thread(target=audit.keep_busy)
        busy.start()
        while tally.total() < kills:
            time.sleep(chance.uniform(0.2, 1.6))
            [kind] = chance.choices(["server", "worker", "evaluator", "postgres", "redis"], [2, 3, 3, 1, 1])
            if kind == "server":
                chance.choice([server, cluster.parts[-1]]).restart()
            elif kind == "worker":
                worker = chance.choice(workers)
                worker.kill()
                worker.start()
            elif kind == "evaluator":
                evaluators = [
                    child for each in workers for child in psutil.Process(each.process.pid).children()
                ]
                if not evaluators:
                    continue
                with suppress(psutil.NoSuchProcess):
                    chance.choice(evaluators).kill()
            else:
                getattr(cluster, kind).crash()
                getattr(cluster, kind).start()
            tally[kind] += 1
        audit.stopping.set()
        busy.join()
        print(f"Kills: {dict(tally)}")
        is_whole = audit.check()
        for part in cluster.parts:
            print(
                *(line for line in part.log.splitlines() if "psoengine" in line and "Traceback" in line),
                sep="\n",
                end="",
            )
        sys.exit(0 if is_whole else 1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
