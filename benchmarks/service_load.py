"""500 simulated workers on 50 guided studies, while 50 clients poll `/best`.

python -m benchmarks.service_load [SHORTEST_TRIAL_SECONDS LONGEST_TRIAL_SECONDS]
"""

import asyncio
import json
import random
import secrets
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import psutil
import uvloop

from benchmarks.service_common import distributed
from tests.support.studies import UNIT, python

WORKERS, STUDIES, CLIENTS = 500, 50, 50
WARM_UP, DURATION = 15, 40


class Caller:
    """Bare HTTP on one connection, so that the load generator takes little of the machine."""

    def __init__(self, port, token, statuses):
        self.port, self.token, self.statuses, self.streams = port, token, statuses, None

    async def __call__(self, method, path, document=None):
        self.streams = self.streams or await asyncio.open_connection("127.0.0.1", self.port)
        reader, writer = self.streams
        body = json.dumps(document).encode() if document else b""
        head = f"{method} /api/v1{path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self.token}\r\n"
        writer.write(
            f"{head}Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
        )
        reply = (await reader.readuntil(b"\r\n\r\n")).lower()
        self.statuses[int(reply.split()[1])] += 1
        return json.loads(await reader.readexactly(int(reply.partition(b"content-length:")[2].split()[0])))


async def simulate_worker(port, token, statuses, trial_seconds):
    call, beat = Caller(port, token, statuses), Caller(port, token, statuses)
    info = {
        "id": secrets.token_hex(8),
        "name": "simulated",
        "slots": 1,
        "queues": ["default"],
        "modules": ["objectives"],
    }
    held = []

    async def keep_beating():
        while True:
            await asyncio.sleep(
                (await beat("POST", "/worker/heartbeat", {"worker": info, "leases": held}))["interval"]
            )

    await asyncio.sleep(random.uniform(0, WARM_UP - 3))
    async with asyncio.TaskGroup() as group:
        group.create_task(keep_beating())
        offer = await call("POST", "/worker/claim", {"lease": secrets.token_hex(12), "worker": info})
        while lease := offer["lease"]:
            held[:] = [lease["id"]]
            await asyncio.sleep(seconds := random.uniform(*trial_seconds))
            results = [
                {"number": number, "value": sum((x - 0.3) ** 2 for x in params.values()), "seconds": seconds}
                for number, params in lease["trials"]
            ]
            report = {
                "study": lease["study"]["id"],
                "lease": lease["id"],
                "attempt": lease["attempt"],
                "results": results,
            }
            offer = await call(
                "POST", "/worker/report", report | {"next": {"lease": secrets.token_hex(12), "worker": info}}
            )


def run_for(seconds, coroutines):
    async def bounded():
        done, _ = await asyncio.wait([asyncio.create_task(each) for each in coroutines], timeout=seconds)
        for task in done:
            task.result()

    uvloop.run(bounded())


def work(port, token, trial_seconds):
    statuses = Counter()
    run_for(
        WARM_UP + DURATION, [simulate_worker(port, token, statuses, trial_seconds) for _ in range(WORKERS)]
    )
    return statuses


def poll(port, token, studies, seconds):
    """Each client asks about once a second."""
    statuses, times = Counter(), []

    async def client(study_id):
        call = Caller(port, token, statuses)
        await call("GET", f"/studies/{study_id}/best")
        while True:
            await asyncio.sleep(random.uniform(0.5, 1.5))
            started = time.perf_counter()
            await call("GET", f"/studies/{study_id}/best")
            times.append(time.perf_counter() - started)

    run_for(seconds, [client(studies[index % len(studies)]) for index in range(CLIENTS)])
    return statuses, 1e3 * np.percentile(times, [50, 99])


def main(shortest=5.0, longest=15.0):
    with distributed() as cluster, ProcessPoolExecutor(1) as pool:
        server = cluster.server()
        port, process = int(server.url.rpartition(":")[2]), psutil.Process(server.process.pid)
        definition = python("square", 1_000) | {"space": dict.fromkeys("abcdef", UNIT)}
        studies = [server.client.submit(definition | {"seed": seed})["id"] for seed in range(STUDIES)]

        def progress():
            done = sum(study["counts"]["completed"] for study in server.client.studies())
            return np.array([done, sum(process.cpu_times()[:2])])

        _, idle = poll(port, server.token, studies, 15)
        working = pool.submit(work, port, cluster.worker_token, (shortest, longest))
        time.sleep(WARM_UP)
        before = progress()
        statuses, loaded = poll(port, server.token, studies, DURATION)
        trials, cpu = progress() - before
        print(f"Replies by status: {dict(statuses + working.result())}")
        print(f"/best idle: median {idle[0]:.1f} ms, p99 {idle[1]:.1f} ms")
        print(f"/best under load: median {loaded[0]:.1f} ms, p99 {loaded[1]:.1f} ms")
        print(
            f"That p99 is {loaded[1] / idle[1]:.1f}x the idle one, {loaded[1] / idle[0]:.1f}x the idle median"
        )
        print(f"{trials / DURATION:.0f} trials a second; the server used {cpu / DURATION:.0%} of a core")
        print(f"The server holds {process.memory_info().rss / 1e6:.0f} MB")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
