"""Writes a home and a PostgreSQL dump with today's formats: python -m tests.stored.make NAME

Run it once for each release that changes a format. Each archive holds a finished and a half-run study of
every strategy, a fitted model, and what the API showed of them.
"""

import json
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from psoengine.settings import Settings
from psoengine.spec.study import StudySpec
from psoengine.spec.table import TableOptions
from psoengine.spec.work import Claim, Report, Result, WorkerInfo
from psoengine_api.service import Service
from psoengine_worker.crew import Crew, Options
from tests.support.services import Postgres, eventually
from tests.support.studies import UNIT, choices, churn_table, formula

SPACE = {"x": UNIT, "n": {"type": "int", "low": 1, "high": 9}, "c": choices("a", 1.0, None)}
METRICS = {"kind": "formula", "metrics": {"near": "x", "far": "1 - x"}}
SEVERAL = {"objective": METRICS, "directions": {"near": "minimize", "far": "minimize"}}
VARIANTS = [
    *({"swarm": {"strategy": strategy}} for strategy in ("guided", "large", "classic")),
    *({"swarm": {"strategy": strategy}} | SEVERAL for strategy in ("guided", "large")),
    {"swarm": {"strategy": "large"}, "space": SPACE | {"order": {"type": "permutation", "size": 5}}},
    {"reproducible": True},
]


def claim(service, queue):
    worker = WorkerInfo(id="0" * 8, name="worker", slots=1, queues=[queue])
    return service.desk.claim(Claim(lease=secrets.token_hex(8), worker=worker)).lease


def run_trial(service, queue):
    if lease := claim(service, queue):
        results = [
            Result(number=number, value=params["x"], metrics={"near": params["x"], "far": 1 - params["x"]})
            for number, params in lease.trials
        ]
        service.desk.report(
            Report(study=lease.study.id, lease=lease.id, attempt=lease.attempt, results=results)
        )
    return lease


def shown(service, study_id):
    views = {"best": service.studies.best(study_id), "trials": service.trials.page(study_id, 1_000)}
    return {name: view.model_dump(mode="json") for name, view in views.items()}


def fill(home, database_url):
    with Service(Settings(home=home, database_url=database_url)) as service:
        for index, variant in enumerate(VARIANTS):
            for trials in (30, 17):
                queue = f"queue-{index}-{trials}"
                service.submissions.submit(StudySpec(**formula("x", 30, space=SPACE, queue=queue) | variant))
                for _ in range(trials):
                    run_trial(service, queue)
                claim(service, queue)  # left in flight
        with churn_table(home.parent / "churn.csv").open("rb") as table:
            dataset = service.datasets.add(table, "churn.csv", TableOptions(), None).id
        objective = {"kind": "model", "dataset": dataset, "target": "churn", "estimator": "linear"}
        study_id = service.submissions.submit(StudySpec(objective=objective, stop={"trials": 3}))
        with Crew(service.desk, Options("worker", 1)) as crew:
            crew.work_locally(service.desk.wait_for_work)
            eventually(lambda: service.studies.get(study_id).has_model)
        expected = {study.id: shown(service, study.id) for study in service.studies.page(100).items}
    (home.parent / "expected.json").write_text(json.dumps(expected))


def main(name):
    with closing(Postgres()) as postgres:
        for kind, url in (("sqlite", None), ("postgresql", postgres.url())):
            with tempfile.TemporaryDirectory() as folder:
                fill(Path(folder, "home"), url)
                if url:
                    dump = [postgres.programs / "pg_dump", "--no-owner", "--file", f"{folder}/dump.sql", url]
                    subprocess.run(dump, check=True)
                shutil.make_archive(Path(__file__).with_name(f"{name}-{kind}"), "xztar", folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
