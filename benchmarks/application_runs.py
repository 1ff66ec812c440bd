"""Runs a study definition in this process, through the same plan, objective and swarm as the service."""

import json
from pathlib import Path

from psoengine.objectives import module_for
from psoengine.objectives.base import Permissions, Plan, Setup
from psoengine.spec.base import parse
from psoengine.spec.files import load_study
from psoengine.spec.study import StudySpec
from psoengine.swarm import Result, Swarm

EXAMPLES = Path(__file__).parents[1] / "examples"
CACHE = Path(__file__).parent / ".cache"
BATCH = 50


def example(name, trials, seed, **objective):
    """An example's study, with another budget and seed, and other fields in its objective."""
    document = load_study(EXAMPLES / f"{name}.yaml")
    return document | {
        "objective": document["objective"] | objective,
        "stop": {"trials": trials},
        "seed": seed,
    }


def prepare(document, table=None):
    kind = module_for(document["objective"]["kind"])
    plan = kind.plan(parse(StudySpec, document), table) if hasattr(kind, "plan") else Plan()
    study = parse(StudySpec, document | plan.changes)
    permissions = Permissions(modules=["examples", "benchmarks"])
    space, direction = study.document()["space"], study.direction or "minimize"
    return study, kind.build(
        Setup(study.objective, space, plan.details, direction, study.seed, table, permissions)
    )


def swarm_for(study):
    direction = study.direction or "minimize"
    return Swarm(
        study.space,
        study.stop.budget,
        study.seed,
        direction,
        study.constraints,
        study.start,
        settings=study.swarm,
    )


def search(study, evaluate_many):
    """The best trial. `evaluate_many` gives a (value, metrics) pair for each params dict."""
    swarm = swarm_for(study)
    while trials := swarm.ask_many(BATCH):
        results = evaluate_many([trial.params for trial in trials])
        swarm.tell_many(
            [Result(trial.number, *result) for trial, result in zip(trials, results, strict=True)]
        )
    return swarm.best


def solve(study, objective):
    return search(
        study, lambda batch: [(each.value, each.metrics) for each in objective.evaluate_many(batch)]
    )


def cached(folder, name, compute, fresh=False):
    path = CACHE / folder / f"{name}.json"
    if fresh or not path.exists():
        content = json.dumps(compute())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    return json.loads(path.read_text())
