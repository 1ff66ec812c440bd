import numpy as np
import pytest
from joblib import parallel_config
from scipy import stats
from sklearn.datasets import load_diabetes, load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, KFold, RandomizedSearchCV, cross_val_score
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from psoengine import SwarmSearchCV

IRIS, DIABETES = load_iris(return_X_y=True), load_diabetes(return_X_y=True)
ALPHAS = {"alpha": stats.loguniform(1e-4, 1e3)}


@pytest.mark.parametrize(
    ("estimator", "values"), [(Ridge(), {"alpha": [0.1, 1.0]}), (LogisticRegression(), {"C": [0.1, 1.0]})]
)
@pytest.mark.filterwarnings(
    "ignore:One or more of the test scores", "ignore::sklearn.exceptions.ConvergenceWarning"
)
def test_passes_scikit_learns_estimator_checks(estimator, values):
    search = SwarmSearchCV(estimator, values, n_iter=2, cv=2, error_score="raise", random_state=0)
    checks = check_estimator(search, on_fail=None, on_skip=None)
    assert len(checks) > 40
    assert [check["check_name"] for check in checks if check["status"] == "failed"] == []


def test_results_have_the_originals_keys_and_the_winners_true_score():
    arguments = {"n_iter": 15, "random_state": 0, "return_train_score": True}
    search = SwarmSearchCV(Ridge(), ALPHAS, **arguments).fit(*DIABETES)
    results = search.cv_results_
    assert (
        results.keys() - {"pruned"}
        == RandomizedSearchCV(Ridge(), ALPHAS, **arguments).fit(*DIABETES).cv_results_.keys()
    )
    assert len(results["params"]) == 15
    assert search.best_score_ == pytest.approx(
        cross_val_score(Ridge(**search.best_params_), *DIABETES).mean()
    )
    assert search.best_index_ == results["mean_test_score"].argmax()
    assert results["pruned"].any() and not results["pruned"][search.best_index_]
    assert (np.isnan(results["split4_test_score"]) == results["pruned"]).all()
    assert search.predict(DIABETES[0]) == pytest.approx(search.best_estimator_.predict(DIABETES[0]))


def test_without_racing_every_fold_is_scored():
    results = SwarmSearchCV(Ridge(), ALPHAS, racing=False, random_state=0).fit(*DIABETES).cv_results_
    assert np.isfinite(results["split4_test_score"]).all()


def test_one_seed_gives_one_result_with_any_few_jobs():
    def results(n_jobs):
        return (
            SwarmSearchCV(Ridge(), ALPHAS, n_iter=12, random_state=1, n_jobs=n_jobs)
            .fit(*DIABETES)
            .cv_results_
        )

    with parallel_config("threading"):
        one, three, many = results(1), results(3), results(10)
    assert one["params"] == three["params"]
    assert one["mean_test_score"] == pytest.approx(three["mean_test_score"])
    assert len(many["params"]) == 12


def test_searches_a_list_of_grids_over_pipeline_steps_once_each():
    pipeline = Pipeline([("scale", "passthrough"), ("model", LogisticRegression())])
    grids = [
        {"scale": [StandardScaler(), MinMaxScaler()], "model__C": [10, 0.1, 1]},
        {"model": [DecisionTreeClassifier()], "model__max_depth": stats.randint(1, 3)},
    ]
    tried = SwarmSearchCV(pipeline, grids, n_iter=50, cv=3, random_state=0).fit(*IRIS).cv_results_["params"]
    assert len(tried) == len({repr(params) for params in tried}) == 8
    assert {params["model__max_depth"] for params in tried if "model" in params} == {1, 2}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_perceptron_scores_as_it_does_in_scikit_learn():
    pipeline = make_pipeline(StandardScaler(), MLPClassifier(max_iter=20, random_state=0))
    values = {"mlpclassifier__hidden_layer_sizes": [(5,), (5, 5)]}
    search = SwarmSearchCV(pipeline, values, cv=3, scoring="neg_log_loss").fit(*IRIS)
    expected = cross_val_score(search.best_estimator_, *IRIS, cv=3, scoring="neg_log_loss").mean()
    assert search.best_score_ == pytest.approx(expected)


def test_groups_reach_the_splitter_and_shuffled_folds_are_drawn_once():
    inputs, y = DIABETES
    groups = np.arange(len(y)) % 7
    search = SwarmSearchCV(Ridge(), {"alpha": [1]}, cv=GroupKFold(3)).fit(inputs, y, groups=groups)
    assert search.best_score_ == pytest.approx(
        cross_val_score(Ridge(), inputs, y, groups=groups, cv=GroupKFold(3)).mean()
    )
    same = SwarmSearchCV(Ridge(), {"copy_X": [True, False]}, cv=KFold(3, shuffle=True), racing=False).fit(
        inputs, y
    )
    assert np.ptp(same.cv_results_["split0_test_score"]) < 1e-12


def test_several_metrics_follow_the_one_to_refit():
    scoring = {"r2": "r2", "mae": "neg_mean_absolute_error"}
    search = SwarmSearchCV(Ridge(), ALPHAS, scoring=scoring, refit="mae", random_state=0).fit(*DIABETES)
    assert search.best_score_ == search.cv_results_["mean_test_mae"].max()
    assert not search.cv_results_["pruned"].any()


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
def test_error_score():
    def search(depths, **options):
        return SwarmSearchCV(DecisionTreeClassifier(), {"max_depth": depths}, **options).fit(*IRIS)

    with pytest.warns(FitFailedWarning):
        lenient = search([-10, 3])
    assert lenient.best_params_ == {"max_depth": 3}
    assert np.isnan(lenient.cv_results_["mean_test_score"]).sum() == 1
    with pytest.raises(ValueError, match="max_depth"):
        search([-10, 3], error_score="raise")
    with pytest.raises(ValueError, match="fits failed"):
        search([-10, -3])


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (stats.binom(3, 0.5, loc=1), [1, 2, 3, 4]),
        (stats.rv_discrete(values=([2, 50], [0.9, 0.1])), [2, 50]),
        ([None, 2, None, 2], [2, None]),
    ],
)
def test_no_discrete_value_is_tried_twice(values, expected):
    search = SwarmSearchCV(DecisionTreeClassifier(), {"max_depth": values}, cv=2, random_state=0).fit(*IRIS)
    assert sorted(search.cv_results_["param_max_depth"].tolist(), key=str) == expected


def test_distributions_give_values_of_their_own_type_and_support():
    class Sampler:
        def rvs(self, random_state):
            return random_state.choice(["gini", "entropy"])

    values = {
        "max_depth": stats.poisson(4, loc=1),
        "ccp_alpha": stats.expon(scale=0.01),
        "criterion": Sampler(),
    }
    for params in (
        SwarmSearchCV(DecisionTreeClassifier(), values, cv=2, random_state=0).fit(*IRIS).cv_results_["params"]
    ):
        assert type(params["max_depth"]) is int and params["max_depth"] >= 1
        assert 0 < params["ccp_alpha"] < 1 and params["criterion"] in ("gini", "entropy")
