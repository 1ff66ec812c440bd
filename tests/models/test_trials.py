"""Spaces, scores and racing, through the objective that workers run."""

import functools
import json
import math
import pydoc
from ctypes.util import find_library

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from psoengine.errors import InputError
from psoengine.models import folds, trials
from psoengine.models.encoding import TableEncoder
from psoengine.models.families import FAMILIES
from psoengine.models.racing import Hopeless, Lookout, Race, run_race
from psoengine.models.scoring import Scorer
from psoengine.objectives.base import Context, Leader
from psoengine.objectives.model import METRICS
from psoengine.spec.model import ESTIMATORS
from tests.conftest import require

QUICK_MLP = {"estimator": "mlp", "cv": 3, "fixed": {"max_iter": 15}}


def choices(*values):
    return {"type": "categorical", "choices": list(values)}


def rebuilt_score(run, params, style="scaled", scoring=None):
    """The cross-validated score of the reported estimator, by scikit-learn alone."""
    described, problem = run.describe(params), run.objective.problem
    described = json.loads(json.dumps(described))
    estimator = pydoc.locate(described["estimator"])(**described["estimator_params"])
    features = {
        name: problem.decisions.features[name]
        for name in described.get("features", problem.decisions.features)
    }
    pipeline = make_pipeline(TableEncoder(features, style, bool(problem.classes)), estimator)
    scoring = scoring or problem.decisions.scoring
    return cross_val_score(
        pipeline, problem.frame, problem.y, cv=problem.splits.folds, scoring=scoring
    ).mean()


def test_iris_reaches_95_percent_with_an_mlp(study):
    space = {
        "hidden_layer_sizes": {"type": "int", "low": 10, "high": 200},
        "learning_rate_init": {"type": "float", "low": 1e-5, "high": 0.1, "log": True},
    }
    run = study(
        "builtin:iris", 15, estimator="mlp", cv=3, scoring="accuracy", test_size=0, space=space
    ).search()
    assert run.leaders[0].value >= 0.95


def test_conditions_constraints_and_fixed_settings(study, customers):
    space = {
        "learning_rate_init": {"type": "float", "low": 1e-5, "high": 0.1, "log": True},
        "hidden_layer_sizes": {"type": "int", "low": 10, "high": 200},
        "solver": choices("adam", "sgd"),
        "momentum": {"type": "float", "low": 0, "high": 0.99, "when": "solver == 'sgd'"},
        "early_stopping": {"type": "binary"},
    }
    rule = "hidden_layer_sizes * learning_rate_init <= 0.3"
    run = study(customers, 10, space=space, constraints=[rule], **QUICK_MLP).search()
    assert [outcome.error for _, _, outcome in run.history] == [None] * 10
    assert all(each["hidden_layer_sizes"] * each["learning_rate_init"] <= 0.3 for _, each, _ in run.history)
    assert run.describe(run.leaders[0].params)["estimator_params"]["max_iter"] == 15


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_each_list_of_layers_reaches_the_estimator_whole(study, customers):
    run = study(
        customers, space={"hidden_layer_sizes": choices([10], [10, 10])}, racing=False, **QUICK_MLP
    ).search()
    assert sorted(leader.params["hidden_layer_sizes"] for leader in run.leaders) == [[10], [10, 10]]
    for leader in run.leaders:
        assert leader.value == pytest.approx(rebuilt_score(run, leader.params))


def test_choices_keep_their_types_in_training(study, customers):
    space = {"batch_size": choices(64, 64.0, "64", None, "auto")}
    run = study(customers, 9, space=space, racing=False, **QUICK_MLP).search()
    works = {repr(params["batch_size"]): outcome.error is None for _, params, outcome in run.history}
    assert works == {"64": True, "64.0": False, "'64'": False, "None": False, "'auto'": True}


@pytest.mark.parametrize(("estimator", "setting"), [("mlp", "max_iter"), ("gradient_boosting", "max_depth")])
def test_a_refused_value_fails_with_the_estimators_message(study, customers, estimator, setting):
    run = study(customers, estimator=estimator, cv=2, space={setting: choices(-10, 3, 10)}).search()
    errors = {params[setting]: outcome.error for _, params, outcome in run.history}
    assert f"'{setting}' parameter" in errors[-10] and errors[3] is errors[10] is None
    assert run.leaders[0].params[setting] != -10


def test_a_fit_that_diverges_fails(study):
    space = {"learning_rate_init": choices(1e6)}
    run = study(
        "builtin:diabetes", estimator="mlp", space=space, fixed={"solver": "sgd", "max_iter": 20}
    ).search()
    assert "finite" in run.history[0][2].error


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_the_reported_estimator_gives_the_reported_score(study, customers, estimator):
    fixed = {"n_estimators": 10} if "_trees" in estimator or "forest" in estimator else {}
    run = study(customers, 1, estimator=estimator, cv=2, scoring="roc_auc", fixed=fixed).search()
    best = run.leaders[0]
    assert best.value > 0.75
    assert best.value == pytest.approx(rebuilt_score(run, best.params, FAMILIES[estimator].preprocessing))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("table", "fields"),
    [("diabetes", {"estimator": "svm"}), ("diabetes", QUICK_MLP), ("wine", {"estimator": "svm"})],
)
def test_the_reported_estimator_scales_and_calibrates_as_the_study_did(study, table, fields):
    run = study(f"builtin:{table}", 1, **fields).search()
    assert run.leaders[0].value == pytest.approx(rebuilt_score(run, run.leaders[0].params), rel=1e-4)


def test_the_untuned_perceptron_is_cut_short_on_many_rows(study, customers, model_file, monkeypatch):
    monkeypatch.setattr(trials, "_BASELINE_ROW_VISITS", 480)
    space = {"max_iter": choices(2)}
    assessment = study(customers, estimator="mlp", cv=2, space=space).search().conclude(model_file)
    assert assessment["baselines"]["defaults"] == assessment["test"]["score"]
    assert "at most 2 epochs" in assessment["decisions"][-1]


def test_auto_varies_a_setting_only_with_its_own_family(study, customers):
    space = {
        "estimator": choices("linear", "knn"),
        "linear__C": choices(0.1, 1),
        "knn__n_neighbors": choices(5, 9),
        "knn__p": {**choices(1, 2), "when": "knn__n_neighbors == 5 or knn__n_neighbors == 7"},
    }
    run = study(customers, 20, cv=2, space=space).search()
    assert len(run.history) == len({repr(run.describe(params)) for _, params, _ in run.history}) == 5
    planned = run.plan.changes["space"]
    assert study(customers, space=planned, start=run.study.start).plan.changes["space"] == planned
    with pytest.raises(InputError, match="svm is not among the choices"):
        study(customers, space=space | {"svm__C": choices(1, 2)})


@pytest.mark.parametrize("table", ["builtin:wine", "builtin:diabetes"])
def test_auto_tries_every_family_and_beats_a_constant(study, table, model_file):
    fixed = {"extra_trees__n_estimators": 10, "random_forest__n_estimators": 10}
    run = study(table, len(ESTIMATORS), cv=2, fixed=fixed).search()
    assert {params["estimator"] for _, params, outcome in run.history if not outcome.error} == set(ESTIMATORS)
    assert all(outcome.metrics.keys() == set(METRICS) for _, _, outcome in run.history)
    assessment = run.conclude(model_file)
    assert assessment["test"]["low"] > assessment["baselines"]["constant"]


def test_every_scorer_is_scikit_learns_or_is_refused(study, customers):
    tables = [customers, customers.assign(size=(customers["age"].fillna(40) + customers["noise"]))]

    @functools.cache
    def stock_fits(problem, **params):
        kind = LogisticRegression if problem.classes else Ridge
        fits = []
        for train, scored in problem.splits.folds:
            encoder = TableEncoder(problem.decisions.features, "scaled", bool(problem.classes))
            fitted = kind(**params).fit(
                encoder.fit_transform(problem.frame, problem.y, train), problem.y[train]
            )
            fits.append((fitted, encoder.transform(problem.frame, scored), problem.y[scored]))
        return fits

    runs = [study(table[:100], estimator="linear", cv=2) for table in tables]
    for name in get_scorer_names():
        if name.endswith("_samples"):  # for several labels a row
            with pytest.raises(InputError, match=name):
                study(customers, estimator="linear", scoring=name)
        elif name != "top_k_accuracy":
            run = runs[any(word in name for word in ("error", "deviance", "r2", "variance"))]
            problem, params = run.objective.problem, run.study.start[0]
            problem.scorer = Scorer(name, problem.classes)
            assert problem.scorer.is_for_numbers != bool(problem.classes)
            assert run.objective.evaluate(params, Context()).value == pytest.approx(
                np.mean([get_scorer(name)(*fit) for fit in stock_fits(problem, **params)]),
                rel=1e-4,  # the folds are float32
            ), name


def test_positive_chooses_the_class_that_f1_is_about(study, customers):
    def score(table, **fields):
        return study(table, 1, estimator="linear", scoring="f1", **fields).search().leaders[0].value

    renamed = customers.replace({"churn": {"yes": "gone", "no": "stayed"}})
    assert score(renamed, positive="gone") == pytest.approx(score(customers)) != score(renamed)


def test_class_weights_are_given_by_label(study, customers, model_file):
    run = study(customers, 1, estimator="linear", fixed={"class_weight": {"yes": 1000, "no": 1}}).search()
    (kept, alarms), (missed, _) = run.conclude(model_file)["confusion"]["counts"]
    assert missed == 0 and alarms > 10 * kept


def test_every_worker_has_the_same_folds_and_scores(study, customers):
    first, second = (study(customers, **QUICK_MLP) for _ in range(2))
    curves = [run.objective.evaluate(first.study.start[0], Context()).curve for run in (first, second, first)]
    assert curves[0] == curves[1] == curves[2]
    assert (
        study(customers, seed=1).objective.problem.splits.test.tolist()
        != first.objective.problem.splits.test.tolist()
    )


def test_feature_selection_keeps_to_its_cap_and_finds_the_signal(study, customers, model_file):
    run = study(customers, 12, estimator="linear", most_features=2).search()
    assert all(1 <= sum(params["features"]) <= 2 for _, params, _ in run.history)
    best = run.leaders[0]
    assert run.describe(best.params)["features"] == run.conclude(model_file)["features"] == ["age", "plan"]
    assert best.value == pytest.approx(rebuilt_score(run, best.params))


def test_lightgbm_works_by_import_path_once_allowed(study, customers, model_file):
    require(find_library("gomp") or find_library("omp"), "OpenMP", "libgomp1")
    fields = {
        "estimator": "lightgbm.LGBMClassifier",
        "space": {"num_leaves": {"type": "int", "low": 2, "high": 8}},
        "fixed": {"n_estimators": 20, "verbose": -1},
    }
    with pytest.raises(InputError, match="--allow lightgbm"):
        study(customers, **fields)
    run = study(customers, 2, ["lightgbm"], **fields).search()
    assert run.study.objective.imports == ("lightgbm",)
    assessment = run.conclude(model_file)
    assert assessment["test"]["score"] > assessment["baselines"]["constant"]
    undeclared = study(customers, 1, ["lightgbm"], **fields | {"fixed": {"fs": "splits"}}).search()
    assert "does not declare 'fs'" in undeclared.history[0][2].error
    with pytest.raises(InputError, match="does not suit classification"):
        study(customers, 1, ["lightgbm"], **fields | {"estimator": "lightgbm.LGBMRegressor"})


def test_a_poor_trial_is_pruned_unless_it_could_be_on_a_front(study, customers):
    def outcome(**fields):
        run = study(customers, estimator="linear", **fields)
        best = run.objective.evaluate({"C": 1.0}, Context())
        leaders = [Leader(0, {"C": 1.0}, best.value, best.curve)]
        return best, run.objective.evaluate({"C": 1e-3}, Context(leaders=leaders))

    best, poor = outcome()
    assert poor.pruned and len(poor.curve) == 1 and poor.value < best.value
    assert not outcome(racing=False)[1].pruned
    assert not outcome(directions={"score": "maximize", "model_bytes": "minimize"})[1].pruned


def test_racing_seldom_drops_a_better_trial_and_soon_drops_a_worse_one():
    generator = np.random.default_rng(0)

    def finishes(level):
        for _ in range(300):
            ease = generator.normal(0, 3, 5)
            curves = sorted((ease + generator.normal(size=(5, 5))).tolist(), key=sum, reverse=True)
            scores = ease + level + generator.normal(size=5)
            finish = run_race(scores.item, Race(curves, 5))
            assert not finish.pruned or finish.value < np.mean(curves[0])
            yield finish

    assert np.mean([finish.pruned for finish in finishes(+2)]) < 0.05
    assert np.mean([finish.share for finish in finishes(-2)]) < 0.25


@pytest.mark.parametrize(
    ("score_at", "stops"),
    [
        (lambda step: -1 - step / 100, True),
        (lambda step: -2 + step / 1000, True),
        (lambda step: -5 / math.sqrt(step), False),
    ],
    ids=["overfitting", "too slow", "behind but gaining"],
)
def test_a_first_look_ends_only_a_fit_that_cannot_catch_up(score_at, stops):
    lookout = Lookout(Race([[-0.5, -0.51, -0.49]], 3), lambda: score_at(step))
    try:
        for step in range(1, 121):
            lookout(step, 120)
    except Hopeless as stop:
        assert stop.score < -0.5
    assert (step <= 40) == stops and step in (120, 30, 20, 10, 40)


def test_an_estimator_that_works_in_place_cannot_spoil_the_folds(study):
    run = study("builtin:diabetes", estimator="linear", preprocessing="trees", fixed={"copy_X": False})
    first, second = (run.objective.evaluate({"alpha": 0.01}, Context()).curve for _ in range(2))
    assert first == second


def test_folds_that_are_not_kept_give_the_same_scores(study, customers, monkeypatch):
    expected = study(customers, 1, estimator="linear").search().leaders[0].curve
    monkeypatch.setattr(folds, "_KEPT_BYTES", 1)
    run = study(customers, 2, estimator="linear").search()
    assert run.history[0][2].curve == expected and len(run.objective._folds._kept) == 1
