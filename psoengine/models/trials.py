"""Evaluates a model study's trials on a worker."""

import math
import os
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from psoengine.errors import InputError
from psoengine.models import assessment
from psoengine.models.decisions import Decisions
from psoengine.models.folds import PreparedFolds
from psoengine.models.learner import Learner
from psoengine.models.perceptron import is_perceptron
from psoengine.models.problem import Problem, load_table
from psoengine.models.racing import Lookout, Race, run_race
from psoengine.models.recipes import Recipe, builtin_class, make_recipe
from psoengine.objectives.base import Context, FittedObjective, Leader, Outcome, Setup
from psoengine.spec.model import ModelSpec
from psoengine.spec.plain import Params

_BASELINE_ROW_VISITS = 5_000_000


class ModelObjective(FittedObjective):
    def __init__(self, setup: Setup) -> None:
        self._spec: ModelSpec = setup.objective
        self._estimator: str = setup.details["estimator"]
        self._imported = _import_estimator(setup) if self._spec.imports else None
        self.problem = Problem(load_table(self._spec, setup.table), Decisions.model_validate(setup.details))
        self._folds = PreparedFolds(self.problem)
        # With several objectives, a trial that scores worse may still belong to the front.
        self._races = self._spec.racing and setup.direction is not None

    def evaluate(self, params: Params, context: Context) -> Outcome:
        recipe, scorer = self._recipe(params), self.problem.scorer
        curves = [leader.curve for leader in context.leaders] if self._races else []
        race = Race(curves, self.problem.decisions.folds)
        learner = self._learner(recipe)
        seconds, size = 0.0, 0

        def score_fold(number: int) -> float:
            nonlocal seconds, size
            fold = self._folds.get(recipe.style, number, recipe.features)
            attempt = fold.attempt(learner)

            def score_now() -> float:
                return scorer(fold.scored_y, attempt.respond(scorer.methods))

            watch = Lookout(race, score_now) if number == 0 and race.leaders and scorer.is_smooth else None
            started = time.process_time()
            try:
                self._seed_imported()
                attempt.fit(watch)
                return score_now()
            finally:
                seconds += time.process_time() - started
                size = size or attempt.nbytes

        finish = run_race(score_fold, race)
        if not math.isfinite(finish.value):
            return Outcome(error=f"{scorer.name} is not finite on fold {len(finish.scores)}")
        metrics = {
            "score": finish.value,
            "fit_seconds": seconds / finish.share / race.folds,
            "model_bytes": float(size),
            "feature_count": float(len(recipe.features)),
        }
        return Outcome(finish.value, metrics, finish.scores, finish.pruned, seconds=seconds / finish.share)

    def conclude(self, leaders: Sequence[Leader], model_file: Path) -> dict[str, Any]:
        winner = leaders[0]
        recipe = self._recipe(winner.params)
        try:
            defaults = self._learner(self._recipe(winner.params, tuned=False))
        except TypeError:  # an imported estimator may have no defaults
            defaults = None
        notes = self._shorten(defaults.estimator) if defaults and len(self.problem.splits.test) else []
        self._seed_imported()
        assessed = assessment.conclude(
            self.problem, self._learner(recipe), model_file, recipe.style, recipe.features, defaults
        )
        assessed["decisions"] = [*assessed["decisions"], *notes]
        score = float(np.mean(winner.curve)) if winner.curve else winner.value
        return {"estimator": recipe.path, "cv": {"score": score, "folds": winner.curve}, **assessed}

    def _shorten(self, untuned: Any) -> list[str]:
        """On a large table, a perceptron's default 200 epochs would take longer than the search did."""
        epochs = math.ceil(_BASELINE_ROW_VISITS / len(self.problem.splits.search))
        if not is_perceptron(untuned) or untuned.max_iter <= epochs:
            return []
        untuned.set_params(max_iter=epochs)
        return [f"To save time, the untuned baseline trains for at most {epochs} epochs."]

    def _recipe(self, params: Params, tuned: bool = True) -> Recipe:
        return make_recipe(self._spec, self._estimator, self.problem.decisions, params, tuned)

    def _learner(self, recipe: Recipe) -> Learner:
        if self._imported:
            estimator = _build_imported(self._imported, recipe.settings)
        else:
            estimator = builtin_class(recipe.path)(**recipe.settings)
        calibrate = self.problem.scorer.needs_probabilities
        return Learner(estimator, self.problem.decisions.classes, recipe.scale_target, calibrate)

    def _seed_imported(self) -> None:
        """The server cannot tell whether an imported estimator takes `random_state`, so none is added."""
        if self._imported:
            np.random.seed(self.problem.decisions.seed)


def _import_estimator(setup: Setup) -> Any:
    from psoengine.objectives.permissions import load_allowed

    path = setup.objective.estimator
    found = load_allowed(path, setup.permissions)
    if not (
        isinstance(found, type) and all(hasattr(found, name) for name in ("fit", "predict", "get_params"))
    ):
        raise InputError(f"{path} is no class with fit, predict and get_params", "objective.estimator")
    # Either kind would fit class codes, and the wrong one would give wrong answers without an error.
    bases = {base.__name__ for base in found.__mro__}
    if ("RegressorMixin" if setup.details["classes"] else "ClassifierMixin") in bases:
        rule = f"{path} does not suit {setup.details['task']}; change it or set `task`"
        raise InputError(rule, "objective.estimator")
    return found


def _build_imported(kind: Any, settings: Params) -> Any:
    estimator = kind(**settings)
    declared = {
        name for base in kind.__mro__ if hasattr(base, "_get_param_names") for name in base._get_param_names()
    }
    for name in settings.keys() - declared if declared else ():
        # Libraries pass unknown keywords to native code, where a bare word can name a file.
        if any(isinstance(item, str | dict) for item in np.ravel(np.array(settings[name], dtype=object))):
            raise InputError(
                f"{kind.__name__} does not declare {name!r}, so it may only be a number or a flag"
            )
    if "n_jobs" in declared and "n_jobs" not in settings:
        estimator.set_params(n_jobs=int(os.environ.get("OMP_NUM_THREADS", "1")))  # the worker's own limit
    return estimator
