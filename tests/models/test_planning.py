"""What is refused when a study is submitted, and what is filled in."""

import json
import subprocess
import sys

import pytest

from psoengine.errors import InputError
from psoengine.models.families import FAMILIES, UNSEEDED
from psoengine.models.planning import plan_study
from psoengine.models.recipes import builtin_class
from psoengine.objectives import model

RANGE = {"type": "float", "low": 0.1, "high": 1}
LIGHTGBM = {"estimator": "lightgbm.LGBMClassifier", "space": {"learning_rate": RANGE}}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"target": "churm"}, "churm"),
        ({"estimator": "xgb"}, "objective.estimator: must be auto, linear"),
        ({"estimator": "mlp", "space": {"alpa": RANGE}}, "space.alpa: .*did you mean alpha"),
        ({"estimator": "mlp", "fixed": {"depth": 3}}, "objective.fixed.depth: .*no setting"),
        ({"estimator": "mlp", "fixed": {"activation": "swish"}}, "objective.fixed.activation: .*swish"),
        ({"estimator": "mlp", "fixed": {"alpha": 1}, "space": {"alpha": RANGE}}, "cannot be fixed too"),
        ({"estimator": "mlp", "fixed": {"width": 9, "hidden_layer_sizes": 9}}, "or `hidden_layer_sizes`"),
        ({"estimator": "linear", "fixed": {"C": 1}}, "every setting of the default space is fixed"),
        ({"estimator": "linear", "fixed": {"class_weight": {"maybe": 2}}}, "'maybe' is none of the classes"),
        ({"space": {"max_features": RANGE}}, "objective.estimator: .*extra_trees or random_forest"),
        ({"space": {"mlp__alpha": RANGE}}, "space.estimator"),
        ({"fixed": {"xgb__depth": 1}}, "starts with one of"),
        ({"estimator": "lightgbm.LGBMClassifier"}, "no default space"),
        ({**LIGHTGBM, "fixed": {"forcedsplits_filename": "splits"}}, "names a path"),
        ({**LIGHTGBM, "fixed": {"objective": "models/mine"}}, "could be a path"),
        (
            {**LIGHTGBM, "space": {"init": {"type": "categorical", "choices": [["old.txt"]]}}},
            "could be a path",
        ),
        ({"scoring": "log_loss"}, "objective.scoring: .*did you mean neg_log_loss"),
        ({"scoring": "r2"}, "r2 does not score classification"),
        ({"scoring": "accuracy", "target": "age"}, "accuracy scores classes"),
        ({"task": "regression"}, "holds labels"),
        ({"direction": "minimize"}, "direction: a higher score"),
        ({"directions": {"score": "minimize", "model_bytes": "minimize"}}, "directions.score"),
        ({"constraints": ["fit_seconds <= 1"], "reproducible": True}, "measured time"),
        ({"constraints": ["speed <= 1"]}, "speed"),
        ({"estimator": "linear", "start": [{"C": -1}]}, "start.0.C"),
        ({"group": "plan"}, "3 groups of 'plan' are too few for 5 folds"),
        ({"group": "churn"}, "is the target"),
        ({"time": "plan"}, "dates or numbers"),
        ({"positive": "maybe"}, "none of the classes"),
        ({"cv": 1}, "objective.cv"),
        ({"columns": dict.fromkeys(["age", "plan", "noise"], "drop")}, "No column is left"),
    ],
)
def test_bad_input_is_refused_with_its_cause(study, customers, fields, message):
    with pytest.raises(InputError, match=message):
        study(customers, **fields)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.assign(churn="no"), "one value in every row"),
        (lambda frame: frame.assign(churn=["yes"] + ["no"] * 299), "'yes', has 1 row"),
        (lambda frame: frame.assign(churn=[f"c{row}" for row in frame.index]), "300 values in 300 rows"),
        (lambda frame: frame.assign(churn="2020-01-" + (frame.index % 18 + 10).astype(str)), "holds dates"),
        (lambda frame: frame[:5], "too few"),
    ],
)
def test_a_table_that_cannot_be_learnt_is_refused(study, customers, change, message):
    with pytest.raises(InputError, match=message):
        study(change(customers))


def test_few_whole_numbers_are_classes_unless_the_study_says_otherwise(study, customers):
    customers["churn"] = customers.index % 4
    run = study(customers)
    assert run.plan.details["classes"] == [0, 1, 2, 3] and "taken as classes" in run.plan.notes[0]
    assert study(customers, task="regression").plan.details["scoring"] == "neg_root_mean_squared_error"
    assert study(customers, scoring="r2").plan.details["task"] == "regression"


def test_rows_with_no_target_are_left_out(study, customers):
    customers.loc[:9, "churn"] = None
    plan = study(customers).plan
    assert sum(plan.details["rows"].values()) == 290 and "left out: 10" in plan.notes[0]


def test_settings_of_one_family_name_it(study, customers):
    run = study(customers, space={"learning_rate_init": RANGE})
    assert run.describe(run.study.start[0])["estimator"] == "sklearn.neural_network.MLPClassifier"


def test_the_users_start_comes_first(study, customers):
    assert study(customers, estimator="linear", start=[{"C": 7.0}]).study.start[0] == {"C": 7.0}


@pytest.mark.parametrize("fields", [{}, {"estimator": "mlp", "most_features": 2}])
def test_a_planned_study_plans_to_itself(study, customers, tmp_path, fields):
    run = study(customers, **fields)
    again = plan_study(run.study, tmp_path / "table.csv", model.METRICS)
    assert again == run.plan
    assert json.loads(json.dumps(again.details, allow_nan=False)) == again.details


def test_a_server_plans_and_describes_without_loading_scikit_learn():
    script = """
import sys
from psoengine.errors import InputError
from psoengine.objectives import model
from psoengine.spec.study import StudySpec

study = StudySpec(objective={"kind": "model", "dataset": "builtin:iris"})
plan = model.plan(study, None)
print(model.describe(study.objective, plan.details, plan.changes["start"][0])["estimator"])
try:
    model.plan(study.model_copy(update={"direction": "minimize"}), None)
except InputError as error:
    print(error.faults[0].field, "sklearn" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert printed == ["sklearn.linear_model.LogisticRegression", "direction", "False"]


def test_exactly_the_unseeded_classes_take_no_random_state():
    paths = {family.path(classes) for family in FAMILIES.values() for classes in (0, 2)}
    assert {path for path in paths if "random_state" not in builtin_class(path)().get_params()} == set(
        UNSEEDED
    )
