"""Runs a model study in this process, as a server and one worker would, and lists the benchmark tables."""

import math
import time
from dataclasses import dataclass, field
from pathlib import Path

from psoengine.models.planning import plan_study
from psoengine.objectives import model
from psoengine.objectives.base import Context, Leader, Outcome, Permissions, Setup
from psoengine.spec.base import parse
from psoengine.spec.study import StudySpec
from psoengine.swarm import Swarm

# UCI data sets, by file name and target. docs/benchmarks/models.md gives their credits.
TARGETS = {
    "abalone": "rings",
    "bank_marketing": "y",
    "bike_hourly": "cnt",
    "breast_cancer": "diagnosis",
    "cervical_cancer": "Biopsy",
    "concrete": "strength",
    "early_diabetes": "class",
    "garment_productivity": "actual_productivity",
    "german_credit": "default",
    "hepatitis_c": "Category",
    "letter": "letter",
    "online_shoppers": "Revenue",
    "seoul_bike": "Rented Bike Count",
    "student_dropout": "Target",
    "student_grades": "G3",
    "wine_red": "quality",
    "wine_white": "quality",
}


@dataclass
class Run:
    """A planned study with its objective. `history` holds (CPU seconds so far, params, outcome)."""

    study: StudySpec
    plan: object
    objective: object
    leaders: list = field(default_factory=list)
    history: list = field(default_factory=list)

    @classmethod
    def of(cls, definition, table=None, modules=()):
        study = parse(StudySpec, definition)
        table = table and Path(table)
        plan = plan_study(study, table, model.METRICS)
        study = parse(StudySpec, {**study.document(), **plan.changes})
        space, allowed = plan.changes["space"], Permissions(modules)
        setup = Setup(study.objective, space, plan.details, study.direction, study.seed, table, allowed)
        return cls(study, plan, model.build(setup))

    def search(self, seconds=math.inf):
        """Run trials until the budget or `seconds` of CPU are spent. One that ends too late is dropped."""
        started, study = time.process_time(), self.study
        swarm = Swarm(
            self.plan.changes["space"],
            study.stop.budget,
            study.seed,
            "maximize",
            study.constraints,
            study.start,
            metrics=model.METRICS,
            costly=True,
            weigh_cost=not study.reproducible,
        )
        while trial := swarm.ask():
            try:
                outcome = self.objective.evaluate(trial.params, Context(trial.number, leaders=self.leaders))
            except ValueError as error:
                outcome = Outcome(error=str(error))
            if (spent := time.process_time() - started) > seconds:
                break
            verdict = swarm.tell(
                trial, outcome.value, outcome.metrics, seconds=outcome.seconds, pruned=outcome.pruned
            )
            self.history.append((spent, trial.params, outcome))
            if verdict.feasible and not (outcome.pruned or outcome.error):
                leader = Leader(trial.number, trial.params, outcome.value, outcome.curve)
                self.leaders = sorted([*self.leaders, leader], key=lambda each: -each.value)[:8]
        return self

    def conclude(self, model_file):
        return self.objective.conclude(self.leaders, Path(model_file))

    def describe(self, params):
        return model.describe(self.study.objective, self.plan.details, params)
