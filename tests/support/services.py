"""A private PostgreSQL and Redis on loopback."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import psutil
import psycopg
import redis


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=90, ignoring=()):
    """The first truthy value of `check()`."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if value := check():
                return value
        except ignoring:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() <= deadline, f"gave up after {seconds} s"
        time.sleep(0.03)


def postgres_programs():
    """The folder that holds initdb, or None. Debian keeps it off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    return next((Path(program).resolve().parent for program in found if program), None)


class Postgres:
    def __init__(self, user="tester", password_file=None, port=None, fsync=False):
        """Only a power cut tells `fsync` from none, so tests go without it; benchmarks must not."""
        self.port, self.user, self.fsync = port or free_port(), user, fsync
        self.password = password_file.read_text() if password_file else secrets.token_hex(8)
        self.programs = postgres_programs()
        self.folder = Path(tempfile.mkdtemp(prefix="psoengine-postgres-"))
        (self.folder / "password").write_text(self.password)
        # PostgreSQL refuses to run as root.
        self._as = {"user": "nobody", "cwd": self.folder} if os.geteuid() == 0 else {}
        if self._as:
            shutil.chown(self.folder, "nobody")
        options = ["-U", user, "-A", "scram-sha-256", "-E", "UTF8", "--locale=C", "--no-sync"]
        initdb = [self.programs / "initdb", "-D", self.folder / "data", "--pwfile", self.folder / "password"]
        subprocess.run([*initdb, *options], check=True, capture_output=True, **self._as)
        self.start()

    def start(self):
        command = [self.programs / "postgres", "-D", self.folder / "data", "-p", str(self.port)]
        command += ["-h", "127.0.0.1", "-k", "", "-N", "200", "-c", f"fsync={self.fsync}"]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._as)
        eventually(lambda: self.execute("SELECT 1"), ignoring=psycopg.OperationalError)

    def crash(self):
        """Stop with no checkpoint, so that the next start recovers from the log."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)

    def url(self, database="postgres"):
        return f"postgresql://{self.user}:{self.password}@127.0.0.1:{self.port}/{database}"

    def execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            return connection.execute(statement).statusmessage

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis:
    def __init__(self):
        self.port, self.password = free_port(), secrets.token_hex(8)
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen([*command, "--requirepass", self.password], stdout=subprocess.DEVNULL)
        eventually(self.client.ping, ignoring=redis.ConnectionError)

    def crash(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.client.close()
        self.crash()


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
