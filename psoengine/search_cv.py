"""A stand-in for scikit-learn's `RandomizedSearchCV`."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import clone, is_classifier
from sklearn.metrics._scorer import _MultimetricScorer
from sklearn.model_selection import ParameterSampler, RandomizedSearchCV, check_cv
from sklearn.model_selection._search import BaseSearchCV
from sklearn.model_selection._validation import (
    _fit_and_score,
    _insert_error_scores,
    _warn_or_raise_about_fit_failures,
)
from sklearn.pipeline import Pipeline
from sklearn.utils import check_random_state, get_tags, indexable
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _check_method_params

from psoengine.models.distributions import DistributionSpace
from psoengine.models.perceptron import is_perceptron, quick_adam
from psoengine.models.racing import Finish, Race
from psoengine.spec.plain import Params
from psoengine.swarm import Swarm, Trial

Fit = dict[str, Any]
"""scikit-learn's record of one fold: scores, times and any error."""


@dataclass
class _Candidate:
    trial: Trial
    params: Params
    race: Race
    fits: list[Fit] = field(default_factory=list)
    finish: Finish | None = None


class SwarmSearchCV(BaseSearchCV):  # type: ignore[misc]
    """Takes the arguments of `RandomizedSearchCV` and gives its attributes; a guided swarm picks the trials.

    With `racing`, a candidate stops once its first folds show that it will not win. In `cv_results_` it is
    then `pruned`, its other splits are NaN, and its mean is an estimate. Several metrics, or a callable
    `refit`, turn racing off. The search follows the metric that `refit` names, or else the first.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **RandomizedSearchCV._parameter_constraints,
        "racing": ["boolean"],
    }

    def __init__(
        self,
        estimator: Any,
        param_distributions: Any,
        *,
        n_iter: int = 10,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: bool | str | Callable[[dict[str, Any]], int] = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
        racing: bool = True,
    ) -> None:
        self.param_distributions = param_distributions
        self.n_iter = n_iter
        self.random_state = random_state
        self.racing = racing
        super().__init__(
            estimator=estimator,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Search, then refit the best. `params` go to the estimator's `fit`, and `groups` to the splitter."""
        self._validate_params()
        scorers, _ = self._get_scorers()
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(_check_method_params(X, params=params))
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        folds = list(splitter.split(X, y, **routed.splitter.split))
        if not folds:
            raise ValueError("No fits were performed: `cv` gave no folds.")
        self.n_splits_ = len(folds)
        options = {
            "X": X,
            "y": y,
            "scorer": scorers,
            "fit_params": routed.estimator.fit,
            "score_params": routed.scorer.score,
            "return_train_score": self.return_train_score,
            "error_score": self.error_score,
            "verbose": self.verbose,
        }
        with Parallel(n_jobs=self.n_jobs, pre_dispatch=self.pre_dispatch) as parallel:
            candidates = self._search(parallel, folds, options)
        self._record(candidates)
        self.scorer_ = scorers._scorers if isinstance(scorers, _MultimetricScorer) else scorers
        if self.refit:
            self.best_estimator_ = _configured(self.estimator, self.best_params_)
            started = time.perf_counter()
            self.best_estimator_.fit(X, *([] if y is None else [y]), **routed.estimator.fit)
            self.refit_time_ = time.perf_counter() - started
            if hasattr(self.best_estimator_, "feature_names_in_"):
                self.feature_names_in_ = self.best_estimator_.feature_names_in_
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags

    def _search(self, parallel: Parallel, folds: list[Any], options: dict[str, Any]) -> list[_Candidate]:
        generator = check_random_state(self.random_state)
        grids = ParameterSampler(self.param_distributions, self.n_iter).param_distributions
        space = DistributionSpace(grids, generator)
        swarm = Swarm(space.definitions, self.n_iter, int(generator.randint(2**31)), "maximize", costly=True)
        jobs = effective_n_jobs(self.n_jobs)
        done: list[_Candidate] = []
        curves: list[list[float]] = []
        # Jobs go to one candidate's folds first, so that a few more of them do not change the result.
        while trials := swarm.ask_many(max(jobs // len(folds), 1)):
            race = Race(curves, len(folds))
            batch = [_Candidate(trial, space.decode(trial.params), race) for trial in trials]
            while running := [each for each in batch if each.finish is None]:
                width = max(jobs // len(running), 1)
                tasks = [(each, fold) for each in running for fold in folds[len(each.fits) :][:width]]
                fit_fold = delayed(_fit_fold)
                fits = parallel(fit_fold(self.estimator, each.params, fold, options) for each, fold in tasks)
                for (each, _), fit in zip(tasks, fits, strict=True):
                    if each.finish is None:
                        self._advance(each, fit)
            for each in batch:
                assert each.finish is not None
                swarm.tell(each.trial, each.finish.value, pruned=each.finish.pruned)
                single = not isinstance(each.fits[0]["test_scores"], dict) and not callable(self.refit)
                if self.racing and single and not each.finish.pruned and np.isfinite(each.finish.value):
                    curves = sorted([*curves, each.finish.scores], key=sum, reverse=True)
            done += batch
        return done

    def _advance(self, candidate: _Candidate, fit: Fit) -> None:
        candidate.fits.append(fit)
        candidate.finish = candidate.race.judge(
            [self._followed(each["test_scores"]) for each in candidate.fits]
        )

    def _followed(self, scores: Any) -> float:
        if isinstance(scores, dict):
            scores = scores.get(self.refit, next(iter(scores.values())))
        return float(scores)

    def _record(self, candidates: list[_Candidate]) -> None:
        fits = [fit for each in candidates for fit in each.fits]
        _warn_or_raise_about_fit_failures(fits, self.error_score)
        if callable(self.scoring):
            _insert_error_scores(fits, self.error_score)
        self.multimetric_ = isinstance(fits[0]["test_scores"], dict)
        if self.multimetric_:
            self._check_refit_for_multimetric(fits[0]["test_scores"])
        padded = [fit for each in candidates for fit in _every_fold(each)]
        results = self._format_results([each.params for each in candidates], self.n_splits_, padded)
        results["pruned"] = np.array([bool(each.finish and each.finish.pruned) for each in candidates])
        for index in np.flatnonzero(results["pruned"]):
            for fold in range(len(candidates[index].fits), self.n_splits_):
                for name in results.keys() & {f"split{fold}_test_score", f"split{fold}_train_score"}:
                    results[name][index] = np.nan
        self.cv_results_ = results
        if self.refit or not self.multimetric_:
            metric = self.refit if self.multimetric_ else "score"
            self.best_index_ = self._select_best_index(self.refit, metric, results)
            self.best_params_ = results["params"][self.best_index_]
            if not callable(self.refit):
                self.best_score_ = results[f"mean_test_{metric}"][self.best_index_]


def _every_fold(candidate: _Candidate) -> list[Fit]:
    """The fits made, then stand-ins for the others: a pruned candidate's forecast, a failed one's failure."""
    race, finish, last = candidate.race, candidate.finish, candidate.fits[-1]
    rest = range(len(candidate.fits), race.folds)
    if finish and finish.pruned:
        return candidate.fits + [{**last, "test_scores": finish.value + race.ease[fold]} for fold in rest]
    return candidate.fits + [last] * len(rest)


def _configured(estimator: Any, params: Params) -> Any:
    return clone(estimator).set_params(**clone(params, safe=False))


def _fit_fold(estimator: Any, params: Params, fold: Any, options: dict[str, Any]) -> Fit:
    estimator = _configured(estimator, params)
    last = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    with quick_adam(last) if is_perceptron(last) else nullcontext():
        fit: Fit = _fit_and_score(
            estimator, train=fold[0], test=fold[1], parameters=None, return_times=True, **options
        )
    return fit
