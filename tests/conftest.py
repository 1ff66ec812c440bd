import os
import shutil
import signal

import pytest

from tests.support import services
from tests.support.cluster import Cluster


def require(found, name, package):
    """Skip a test whose program is missing, except in CI."""
    if not found:
        advice = f"needs {name}: install the package `{package}` (apt, brew or conda-forge)"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)


@pytest.fixture(autouse=True, scope="session")
def private_settings(tmp_path_factory):
    """No test may touch the home or the server of whoever runs it."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PSOENGINE_")]:
            patch.delenv(name)
        patch.setenv("PSOENGINE_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True, scope="session")
def interruptible_children():
    """A shell's background job ignores Ctrl-C, and the processes under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def postgres():
    require(services.postgres_programs(), "PostgreSQL", "postgresql")
    server = services.Postgres()
    yield server
    server.close()


@pytest.fixture
def broker():
    require(shutil.which("redis-server"), "Redis", "redis-server")
    server = services.Redis()
    yield server
    server.close()


@pytest.fixture(scope="session", params=["sqlite", "postgresql"])
def new_database(request):
    """Makes a fresh database of each kind in turn. None stands for SQLite in the home."""
    return request.getfixturevalue("postgres").new_database if request.param == "postgresql" else lambda: None


@pytest.fixture(scope="session")
def server(new_database, tmp_path_factory):
    """A shared server with two local slots, on each database in turn."""
    with Cluster(tmp_path_factory.mktemp("server"), new_database()) as cluster:
        yield cluster.server("--workers", 2)
