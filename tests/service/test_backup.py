"""The backup and restore of docs/operating.md, as written there."""

import os
import re
import subprocess
from pathlib import Path

from tests.support.cluster import Cluster, environment
from tests.support.services import eventually
from tests.support.studies import formula, python


def test_a_backup_of_a_running_server_restores_and_goes_on(tmp_path, postgres):
    manual = (Path(__file__).parents[2] / "docs/operating.md").read_text()
    backup, restore = re.findall(r"```sh\n(.*?)```", manual.partition("## Backup and restore")[2], re.DOTALL)

    def run(script, cluster):
        env = environment(home=cluster.home, database_url=cluster.database_url)
        env["PATH"] = f"{postgres.programs}{os.pathsep}{env['PATH']}"
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, env=env, check=True)

    with Cluster(tmp_path / "old", postgres.new_database(), lease_seconds=2) as old:
        server = old.server("--workers", 1)
        dataset = server.http.post("/datasets", files={"file": ("t.csv", b"y\n1\n3\n")}).json()["id"]
        study_id = server.client.submit(python("square", 30, sleep=0.1))["id"]
        earlier = eventually(lambda: list(server.client.trials(study_id, "completed")))
        run(backup, old)
    with Cluster(tmp_path / "new", postgres.new_database(), lease_seconds=2) as new:
        new.home.mkdir(parents=True)
        run(restore, new)
        server = new.server("--workers", 1)
        trials = server.finish(study_id)
        assert (len(trials), trials[: len(earlier)]) == (30, earlier)
        fit = formula(
            trials=1, objective={"kind": "formula", "expression": "sum(y) + 0*x", "dataset": dataset}
        )
        assert server.finish(server.client.submit(fit)["id"])[0]["value"] == 4
