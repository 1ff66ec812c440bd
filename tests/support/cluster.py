"""Servers and workers as real processes. Each worker has a folder and a home of its own."""

import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import httpx

from psoengine import Client
from tests.support.services import eventually, free_port

PSOENGINE = [sys.executable, "-P", "-m", "psoengine_cli"]
OBJECTIVES = Path(__file__).with_name("objectives.py")


def environment(**settings):
    """This process's environment, with these settings in place of the user's own."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PSOENGINE_")}
    return inherited | {f"PSOENGINE_{name.upper()}": str(value) for name, value in settings.items() if value}


class Part:
    def __init__(self, arguments, folder, env):
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(OBJECTIVES, folder)
        self.arguments, self.folder, self.env = [*map(str, arguments)], folder, env
        self.start()

    def start(self):
        with (self.folder / "log").open("a") as log:
            command = [*PSOENGINE, *self.arguments]
            self.process = subprocess.Popen(command, cwd=self.folder, env=self.env, stdout=log, stderr=log)

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def terminate(self):
        self.process.terminate()
        return self.process.wait(60)


class Server(Part):
    def __init__(self, arguments, folder, env):
        port = free_port()
        self.url, self.token = f"http://127.0.0.1:{port}", env["PSOENGINE_TOKEN"]
        self.client = Client(self.url, self.token)
        headers = {"Authorization": f"Bearer {self.token}"}
        self.http = httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=120, trust_env=False)
        super().__init__(["serve", "--port", port, *arguments], folder, env)

    def ready(self):
        def answers():
            assert self.process.poll() is None, self.log
            return self.http.get(f"{self.url}/readyz").is_success

        eventually(answers, ignoring=httpx.TransportError)
        return self

    def restart(self):
        self.kill()
        self.start()
        return self.ready()

    def counts(self, study_id):
        return self.client.study(study_id)["counts"]

    def finish(self, study_id):
        """Wait for the study to complete, and return its trials."""
        best = self.client.wait(study_id, timeout=200)
        assert best["state"] == "completed", best
        return list(self.client.trials(study_id))


class Cluster:
    """Without `database_url` it uses SQLite; without `broker_url`, give a server `--workers`."""

    def __init__(self, folder, database_url=None, broker_url=None, lease_seconds=None):
        self.folder, self.home = Path(folder), Path(folder) / "home"
        self.database_url, self.broker_url, self.lease_seconds = database_url, broker_url, lease_seconds
        self.token, self.worker_token = secrets.token_hex(16), secrets.token_hex(16)
        self.parts = []

    def server(self, *arguments, wait=True):
        shared = ("home", "database_url", "broker_url", "lease_seconds", "token", "worker_token")
        env = environment(**{name: getattr(self, name) for name in shared})
        server = Server(["--allow", "objectives", *arguments], self.folder / f"server{len(self.parts)}", env)
        self.parts.append(server)
        return server.ready() if wait else server

    def worker(self, url, *arguments, slots=1, allow="objectives"):
        name = f"worker{len(self.parts)}"
        folder = self.folder / name
        env = environment(home=folder / "home", url=url, token=self.worker_token, broker_url=self.broker_url)
        worker = Part(
            ["worker", "--concurrency", slots, "--name", name, "--allow", allow, *arguments], folder, env
        )
        worker.name = name
        self.parts.append(worker)
        return worker

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for part in self.parts:
            part.kill()
            if isinstance(part, Server):
                part.http.close()
                part.client.close()
