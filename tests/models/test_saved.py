"""The assessment, the model file and predictions from it."""

import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from psoengine.errors import InputError
from psoengine.models import predict_table, saved


@pytest.fixture
def predict(tmp_path, model_file):
    def run(frame, probabilities=False):
        frame.to_csv(tmp_path / "new.csv", index=False)
        return predict_table(model_file, tmp_path / "new.csv", None, probabilities)

    return run


@pytest.fixture
def assessment(study, customers, model_file):
    customers.insert(0, "id", [f"{number:05}" for number in customers.index])
    return study(customers, 1, estimator="linear").search().conclude(model_file)


def test_the_assessment_states_its_interval_and_baselines(assessment):
    test, baselines = assessment["test"], assessment["baselines"]
    assert baselines["constant"] < test["low"] < test["score"] < test["high"] < 0
    assert test["low"] < baselines["defaults"] < test["high"]
    assert assessment["confusion"]["labels"] == ["no", "yes"]
    assert np.sum(assessment["confusion"]["counts"]) == test["rows"] == 60


def test_a_faultless_test_still_has_an_interval(study, customers, model_file):
    customers["churn"] = customers["plan"]
    test = study(customers, 1, estimator="linear", scoring="accuracy").search().conclude(model_file)["test"]
    assert test["score"] == 1 and test["low"] == pytest.approx(0.94, abs=0.015)


def test_the_model_is_refitted_on_every_row(study, customers, model_file):
    assert study(customers, 1, estimator="knn").search().conclude(model_file)["test"]["rows"] == 60
    assert joblib.load(model_file)[-1].estimator_.n_samples_fit_ == 300
    assert study(customers, 1, estimator="knn", test_size=0).search().conclude(model_file)["test"] is None


def test_a_new_process_predicts_from_raw_rows(assessment, model_file):
    script = (
        "import sys, joblib, pandas; "
        "rows = pandas.DataFrame({'noise': 0, 'plan': ['basic', 'pro'], 'age': [70, 20]}); "
        "print(*joblib.load(sys.argv[1]).predict(rows))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, model_file], text=True) == "yes no\n"


def test_columns_may_come_in_any_order_with_gaps_and_new_categories(assessment, customers, predict):
    expected = predict(customers, probabilities=True)
    assert list(expected) == ["id", "churn", "probability_no", "probability_yes"]
    assert expected["id"].tolist() == customers["id"].tolist()
    assert (expected["churn"] == customers["churn"]).mean() > 0.75
    pd.testing.assert_frame_equal(predict(customers.iloc[:, -2::-1], probabilities=True), expected)
    odd = predict(
        pd.DataFrame({"age": [None, 70], "plan": ["gold", None], "noise": None}), probabilities=True
    )
    assert odd["probability_yes"].between(0, 1).all() and odd["churn"][1] == "yes"
    with pytest.raises(InputError, match="'plan'"):
        predict(customers.drop(columns="plan"))


@pytest.mark.parametrize("labels", [(3, 10), (False, True), ("007", "x")])
def test_labels_come_back_as_they_were(study, customers, model_file, predict, labels):
    customers["churn"] = np.array(labels)[(customers["churn"] == "yes").astype(int)]
    study(customers, 1, estimator="linear").search().conclude(model_file)
    assert repr(sorted(set(predict(customers)["churn"].tolist()))) == repr(list(labels))


def test_numbers_come_back_in_their_own_units(study, customers, model_file, predict):
    customers["churn"] = 1e6 + 1e4 * customers["noise"]
    assessment = study(customers, 1, estimator="mlp", cv=2).search().conclude(model_file)
    assert assessment["test"]["r2"] > 0.95 and len(assessment["predictions"]["actual"]) == 60
    assert predict(customers)["churn"].to_numpy() == pytest.approx(customers["churn"], abs=3e3)
    with pytest.raises(InputError, match="no probabilities"):
        predict(customers, probabilities=True)


def test_another_release_of_a_library_is_named(assessment, customers, model_file, predict, monkeypatch):
    installed = saved._version
    monkeypatch.setattr(saved, "_version", lambda name: "9.0.0" if name == "sklearn" else installed(name))
    with pytest.raises(InputError, match=r"fitted with scikit-learn 1\..*9\.0\.0 is installed"):
        predict(customers)
    with pytest.warns(saved.VersionMismatch):
        joblib.load(model_file)


def test_another_file_is_no_model(customers, model_file, predict):
    model_file.write_text("age,plan\n")
    with pytest.raises(InputError, match="is no psoengine model"):
        predict(customers)
    joblib.dump(Ridge(), model_file)
    with pytest.raises(InputError, match="holds a Ridge"):
        predict(customers)
