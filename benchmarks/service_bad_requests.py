"""Sends damaged requests to a server whose memory is capped, until that many were refused.

python -m benchmarks.service_bad_requests [COUNT]
"""

import random
import sys
from collections import Counter

import httpx
import psutil

from benchmarks.service_common import distributed
from tests.support.mutations import good_requests, send_damaged

MEMORY_CAP = 2**30


def main(count=20_000):
    chance, statuses, slowest, made, faults = random.Random(0), Counter(), 0, 0, []
    with distributed() as cluster:
        server = cluster.server()
        psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        requests = good_requests(server)
        before = len(server.client.studies())
        while sum(statuses[status] for status in statuses if status >= 400) < count and len(faults) < 20:
            request = chance.choice(requests)
            try:
                reply = send_damaged(server, request, chance)
            except (AssertionError, httpx.TransportError) as error:
                faults.append(repr(error))
                continue
            statuses[reply.status_code] += 1
            slowest = max(slowest, reply.elapsed.total_seconds())
            made += request[1] == "/studies" and reply.status_code == 201
        studies = server.client.studies()
        unreadable = sum(not server.http.get(f"/studies/{study['id']}/swarm").is_success for study in studies)
        print(f"Replies by status: {dict(statuses)}; the slowest took {slowest:.2f} s")
        print(f"Server errors or hangs: {len(faults)}", *faults, sep="\n")
        print(f"Studies acknowledged: {made}; stored: {len(studies) - before}; unreadable: {unreadable}")
        print(*{line[-600:] for line in server.log.splitlines() if "Traceback" in line}, sep="\n")
        sys.exit(1 if faults or unreadable or made != len(studies) - before else 0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
