"""What the service's benchmarks share: a private cluster, and figures from a study's trials."""

import tempfile
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime

from tests.support.cluster import Cluster
from tests.support.services import Postgres, Redis, eventually


@contextmanager
def distributed(lease_seconds=None):
    """A cluster on a fresh PostgreSQL and Redis, both with their default durability."""
    with ExitStack() as stack:
        postgres = stack.enter_context(closing(Postgres(fsync=True)))
        redis = stack.enter_context(closing(Redis()))
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        cluster = stack.enter_context(Cluster(folder, postgres.new_database(), redis.url, lease_seconds))
        cluster.postgres, cluster.redis = postgres, redis
        yield cluster


@contextmanager
def embedded():
    with tempfile.TemporaryDirectory() as folder, Cluster(folder) as cluster:
        yield cluster


def with_workers(cluster, *slots):
    server = cluster.server()
    for count in slots:
        cluster.worker(server.url, slots=count)
    eventually(lambda: len(server.client.workers()) == len(slots))
    return server


def seconds(timestamp):
    return datetime.fromisoformat(timestamp).timestamp()
