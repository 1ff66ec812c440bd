"""The Compose file's commands and settings as plain processes, driven by the curl lines of docs/rest.md."""

import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx
import joblib
import pandas as pd
from ruamel.yaml import YAML

from psoengine import Client
from tests.conftest import require
from tests.support.cluster import PSOENGINE, Part, environment
from tests.support.services import Postgres, eventually, free_port
from tests.support.studies import churn_table

ROOT = Path(__file__).parents[2]
SERVICES = YAML(typ="safe").load(ROOT / "docker-compose.yml")["services"]


def test_only_the_api_is_published_and_workers_get_only_their_own_secrets():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["server"]
    assert SERVICES["worker"]["volumes"] == ["worker-secrets:/secrets/worker:ro"]
    assert "networks" not in SERVICES["worker"]
    assert all("healthcheck" in service for name, service in SERVICES.items() if name != "secrets")


def test_the_services_tune_a_table_for_curl(tmp_path, postgres):
    require(shutil.which("redis-server"), "Redis", "redis-server")
    require(shutil.which("curl"), "curl", "curl")
    api_port, postgres_port, redis_port = free_port(), free_port(), free_port()
    secrets, url = tmp_path / "secrets", f"http://127.0.0.1:{api_port}"

    def here(text, name):
        """A container's path or address, as it is on this machine."""
        places = {
            "/secrets": secrets,
            "/data": tmp_path / name / "data",
            "postgres:5432": f"127.0.0.1:{postgres_port}",
            "redis:6379": f"127.0.0.1:{redis_port}",
            "server:8000": f"127.0.0.1:{api_port}",
            "0.0.0.0": "127.0.0.1",
            "8000": api_port,
            "redis-cli": f"redis-cli -p {redis_port}",
            "$$": "$",
        }
        return re.sub("|".join(map(re.escape, places)), lambda found: str(places[found[0]]), text)

    def command(service, name=""):
        return [here(word, name) for word in SERVICES[service]["command"]]

    def launch(service, name):
        settings = {key: here(value, name) for key, value in SERVICES[service]["environment"].items()}
        part = Part(command(service, name)[1:], tmp_path / name, environment() | settings)
        stack.callback(part.kill)

    def await_health(service, name=""):
        form, *check = [here(word, name) for word in SERVICES[service]["healthcheck"]["test"]]
        check = ["sh", "-c", *check] if form == "CMD-SHELL" else [PSOENGINE[0], *check[1:]]
        eventually(lambda: subprocess.run(check, capture_output=True).returncode == 0)

    def generate_secrets():
        subprocess.run([*PSOENGINE, *command("secrets")[1:]], check=True)
        return {path: path.read_text() for path in secrets.glob("*/*")}

    assert generate_secrets() == generate_secrets()
    with ExitStack() as stack:
        settings = SERVICES["postgres"]["environment"]
        password_file = Path(here(settings["POSTGRES_PASSWORD_FILE"], ""))
        stack.callback(Postgres(settings["POSTGRES_USER"], password_file, postgres_port).close)
        listen = ["--bind", "127.0.0.1", "--port", str(redis_port)]
        redis = stack.enter_context(subprocess.Popen(command("redis") + listen, stdout=subprocess.DEVNULL))
        stack.callback(redis.kill)
        launch("server", "server")
        for name in ("first", "second"):
            launch("worker", name)
        for service, name in (("redis", ""), ("server", ""), ("worker", "first"), ("worker", "second")):
            await_health(service, name)

        token = (secrets / "server/psoengine_token").read_text()
        script = re.search(
            r"## With curl.*?```bash\n(.*?)```", (ROOT / "docs/rest.md").read_text(), re.DOTALL
        )[1]
        churn_table(tmp_path / "churn.csv")
        subprocess.run(
            ["bash", "-euc", script], cwd=tmp_path, env=environment(url=url, token=token), check=True
        )

        model = joblib.load(tmp_path / "model.joblib")
        assert list(model.predict(pd.DataFrame({"age": [70], "plan": ["basic"]}))) == ["yes"]
        with Client(url, token) as client:
            [study] = client.studies()
            assert len({trial["worker"] for trial in client.trials(study["id"])}) == 2
        as_worker = {"Authorization": f"Bearer {(secrets / 'worker/psoengine_token').read_text()}"}
        assert httpx.get(f"{url}/api/v1/studies", headers=as_worker, trust_env=False).status_code == 403
