"""Ids, duplicates, groups, time and rare classes inflate no score."""

import json

import numpy as np
import pandas as pd
import pytest

from psoengine.errors import InputError
from psoengine.models import splits
from psoengine.models.encoding import TableEncoder

NEAREST = {
    "estimator": "knn",
    "scoring": "accuracy",
    "space": {"n_neighbors": {"type": "int", "low": 1, "high": 1}},
}


def noise(rows, seed=0):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(size=(rows, 3)).round(4), columns=["a", "b", "c"])
    return frame.assign(label=generator.choice(["x", "y"], rows))


def sides(run):
    parts = run.objective.problem.splits
    return [*parts.folds, (parts.search, parts.test)]


def assert_chance(run, model_file):
    test = run.search().conclude(model_file)["test"]
    assert run.leaders[0].value < 0.65 and test["low"] < 0.5 < test["high"]


@pytest.mark.parametrize("seed", range(20))
def test_splits_part_the_rows_and_keep_units_whole(seed):
    generator = np.random.default_rng(seed)
    rows, folds = generator.integers(80, 400), generator.integers(2, 6)
    units = pd.factorize(generator.integers(rows // (1 + seed % 3), size=rows))[0]
    y, times = generator.integers(3, size=rows), np.sort(generator.integers(30, size=rows))
    times = pd.factorize(times)[0]
    dealt, ordered = (
        splits.stratified(y, True, units, folds, 0.2, seed),
        splits.time_ordered(times, units, folds, 0.2),
    )
    assert sorted([*dealt.search, *dealt.test]) == list(range(rows))
    for parts in (dealt, ordered):
        assert len(parts.folds) == folds and 0.1 < len(parts.test) / rows < 0.3
        for train, scored in [*parts.folds, (parts.search, parts.test)]:
            assert not set(units[train]) & set(units[scored])
            assert parts is dealt or not len(scored) or times[train].max() < times[scored].min()
        assert {row for fold in parts.folds for side in fold for row in side} <= set(parts.search)


def test_folds_are_stratified(study):
    run = study(noise(300).assign(label=["rare"] * 25 + ["common"] * 275))
    assert [int(run.objective.problem.y[scored].sum()) for _, scored in sides(run)] == [4, 4, 4, 4, 4, 5]


@pytest.mark.parametrize("numbered", [False, True])
def test_duplicates_stay_on_one_side(study, model_file, numbered):
    frame = pd.concat([noise(150)] * 4, ignore_index=True)
    if numbered:
        frame.insert(0, "n", frame.index)
    assert_chance(study(frame, **NEAREST), model_file)


def test_rows_equal_by_chance_are_not_duplicates(study):
    frame = noise(400).assign(a=lambda rows: rows["a"] > 0, b=lambda rows: rows["b"] > 0).drop(columns="c")
    run = study(frame.assign(label=frame["a"] ^ frame["b"]), **NEAREST).search()
    assert run.leaders[0].value == 1


@pytest.mark.parametrize("one_hot", [False, True])
def test_a_small_table_of_few_values_has_no_duplicates(study, one_hot):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.choice(list("pqrs"), (120, 3)), columns=["a", "b", "c"])
    frame = (pd.get_dummies(frame) if one_hot else frame).assign(y=generator.normal(size=120))
    assert not study(frame).plan.details["duplicates_together"]
    assert study(pd.concat([frame[:30]] * 4)).plan.details["duplicates_together"]


@pytest.mark.parametrize(
    ("value", "labels", "spread"), [(0.123, "xy", True), (0, "xx", True), (0.123, "xx", False)]
)
def test_a_common_case_is_in_every_part_but_copies_are_not(study, value, labels, spread):
    frame = noise(500)
    frame.loc[:199, ["a", "b", "c"]] = value
    frame.loc[:199, "label"] = list(labels) * 100
    shares = [np.mean(scored < 200) for _, scored in sides(study(frame))]
    assert all(0.25 < share < 0.55 for share in shares) if spread else np.count_nonzero(shares) == 1


def test_uneven_groups_are_dealt_by_their_rows():
    units = np.repeat(np.arange(103), [120, 80, 50] + [12] * 30 + [5] * 60 + [9] * 10)
    y, held = np.arange(1000) % 2, 0
    for seed in range(50):
        parts = splits.stratified(y, True, units, 5, 0.2, seed)
        assert 170 < len(parts.test) < 230 and all(135 < len(rows) < 185 for _, rows in parts.folds)
        held += 0 in parts.test
    assert 4 <= held <= 16


def test_a_group_too_large_to_hold_out_is_reported(study):
    run = study(noise(300).assign(who=np.maximum(np.arange(300) // 3, 40)), target="label", group="who")
    assert any("123 rows belong together" in note for note in run.plan.notes)
    assert 50 <= len(run.objective.problem.splits.test) <= 70


@pytest.mark.parametrize(
    ("column", "visits", "fields"),
    [
        ("who", 4, {"group": "WHO", "columns": {"who": "drop"}}),
        ("patient_id", 4, {}),
        ("patient_id", 12, {}),
        ("patient_id", 12, {"columns": {"Patient_ID": "drop"}}),
    ],
)
def test_a_group_stays_on_one_side(study, model_file, column, visits, fields):
    frame = pd.concat([noise(150)] * visits)
    frame.insert(0, column, frame.index * 7)
    frame.insert(0, "visit_id", np.arange(len(frame)) // 150 // 2 * 150 + frame.index)
    frame["a"] += np.random.default_rng(1).normal(0, 0.001, len(frame))
    run = study(frame, **NEAREST, **fields)
    assert run.plan.details["group"] == column and column not in run.plan.details["features"]
    assert_chance(run, model_file)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(200)),
        ("n", np.arange(200)[::-1] * 37),
        ("n", np.cumsum(np.random.default_rng(0).integers(1, 900, 200))[::-1]),
        ("n", np.arange(200) * 9 // 10),
        ("code", [f"A-{number * 9 // 10}" for number in range(200)]),
        ("n", np.cumsum(np.random.default_rng(0).integers(1, 900, 200))),
        ("n", np.random.default_rng(0).permutation(400)[:200]),
        ("CustomerID", np.random.default_rng(0).integers(10**8, size=200)),
        ("code", [f"A-{number:04}" for number in range(200)]),
        ("who", [f"Patient {number}" for number in range(200)]),
    ],
)
def test_ids_are_no_features_unless_typed(study, name, values):
    frame = noise(200).sort_values("label")
    frame.insert(0, name, values)
    assert study(frame).plan.details["ids"] == [name]
    assert name in study(frame, columns={name: "category"}).plan.details["features"]


def test_measurements_are_not_taken_for_ids(study):
    generator = np.random.default_rng(0)
    columns = {
        "price": generator.permutation(10**6)[:200],
        "store_id": generator.integers(8, size=200),
        "price index": generator.integers(60, 140, size=200),
        "paid": generator.integers(1000, size=200),
        "sorted": np.sort(generator.normal(size=200)),
    }
    assert study(pd.DataFrame(columns).join(noise(200))).plan.details["ids"] == []
    assert study(pd.DataFrame({"x": range(100), "y": np.arange(100) ** 0.5})).plan.details["ids"] == []


@pytest.mark.parametrize("classes", [False, True])
def test_a_measurement_that_the_rows_are_sorted_by_is_kept(study, classes):
    generator = np.random.default_rng(0)
    sqft = np.sort(generator.choice(np.arange(500, 4000), 300, replace=False))
    price = sqft + generator.normal(0, 300, 300)
    frame = noise(300).assign(sqft=sqft, price=price > 2000 if classes else price)
    assert study(frame).plan.details["ids"] == []
    assert study(frame.assign(price=np.sort(frame["price"]))).plan.details["ids"] == ["sqft"]


@pytest.mark.parametrize(
    ("patients", "sways", "group", "time"),
    [
        (np.arange(300) // 7, True, "patient_id", "day"),
        (np.arange(300) % 40, True, "patient_id", None),
        (np.arange(300) % 40, False, None, "day"),
    ],
)
def test_an_id_that_recurs_in_rows_sorted_by_date(study, patients, sways, group, time):
    frame = noise(300).assign(patient_id=patients, day=pd.date_range("2020-01-01", periods=300))
    run = study(frame.assign(y=noise(300, 1)["a"] + 3 * sways * (patients % 2)))
    assert (run.plan.details["group"], run.plan.details["time"]) == (group, time)
    assert not group or all(not set(patients[train]) & set(patients[scored]) for train, scored in sides(run))


@pytest.mark.parametrize("order", [1, -1])
def test_rows_sorted_by_date_train_on_the_past(study, order):
    frame = noise(300)
    frame.insert(0, "day", pd.date_range("2020-01-01", periods=100).repeat(3)[::order])
    run = study(frame)
    days = run.objective.problem.frame["day"]
    assert all(days[train].max() < days[scored].min() for train, scored in sides(run))
    assert study(frame, time=False).plan.details["time"] is None
    assert study(frame.sample(frac=1, random_state=0)).plan.details["time"] is None
    assert study(frame.sample(frac=1, random_state=0), time="day").plan.details["time"] == "day"


def test_groups_that_span_the_dates_decide_the_folds(study):
    frame = noise(300)
    frame.insert(0, "day", pd.date_range("2020-01-01", periods=20).repeat(15))
    frame.insert(0, "team", np.arange(300) % 15)
    run = study(frame, group="team")
    assert run.plan.details["time"] is None and any("groups span" in note for note in run.plan.notes)
    assert all(not set(train % 15) & set(scored % 15) for train, scored in sides(run))


@pytest.mark.parametrize("estimator", ["linear", "gradient_boosting", "mlp", "svm"])
def test_rare_classes_give_finite_scores(study, customers, model_file, estimator):
    customers.loc[:5, "churn"] = ["one", "two", "two", "three", "three", "three"]
    run = study(customers, 1, estimator=estimator).search()
    assessment = json.loads(json.dumps(run.conclude(model_file), allow_nan=False))
    assert -1 < run.leaders[0].value < 0 and assessment["test"]["score"] > assessment["baselines"]["constant"]
    assert any("'one', 'three', 'two'" in note for note in assessment["decisions"])
    with pytest.raises(InputError, match="rarest class, 'one', has 1 row"):
        study(customers, scoring="roc_auc_ovr")


def test_a_class_that_training_has_not_met_is_scored_as_missed(study, customers):
    customers.insert(0, "day", pd.date_range("2020-01-01", periods=300))
    customers.loc[230, "churn"] = "late"
    curve = study(customers, 1, estimator="gradient_boosting").search().leaders[0].curve
    assert np.isfinite(curve).all() and curve[-1] < min(curve[:-1]) - 0.3


@pytest.mark.parametrize("numeric", [False, True])
def test_a_leaking_column_is_named(study, customers, model_file, numeric):
    if numeric:
        customers["churn"] = np.exp(np.random.default_rng(1).normal(size=300))
    customers.insert(0, "later", np.log(customers["churn"]) if numeric else customers["churn"].str.upper())
    findings = study(customers, 1, estimator="linear").search().conclude(model_file)["findings"]
    assert [(each["kind"], each["column"]) for each in findings] == [("leak", "later")]


def test_a_target_of_noise_scores_at_chance(study, model_file):
    frame = noise(500)
    frame.insert(0, "town", np.random.default_rng(2).integers(150, size=500).astype(str).astype(object) + "x")
    assert_chance(study(frame, 6, estimator="gradient_boosting", scoring="accuracy", cv=3), model_file)


def test_the_search_never_sees_the_held_out_rows(study, customers):
    run = study(customers, 1, estimator="linear")
    frame, test = run.objective.problem.frame, run.objective.problem.splits.test
    frame.loc[test, "age"] = 1e9
    assert run.search().leaders[0].curve == study(customers, 1, estimator="linear").search().leaders[0].curve


@pytest.mark.parametrize("style", ["scaled", "trees"])
def test_encoding_learns_from_its_rows_alone(style):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "number": np.where(generator.random(400) < 0.1, np.nan, 1e12 + generator.integers(9, size=400)),
            "few": pd.Categorical(generator.choice(["a", "b", "c", None], 400)),
            "many": pd.Categorical(generator.integers(150, size=400).astype(str)),
            "date": pd.date_range("2020-01-01", periods=400, freq="7h").where(np.arange(400) % 9 > 0),
            "text": generator.choice(["good stuff", "bad stuff", None], 400),
        }
    )
    columns = dict(zip(frame, ["number", "category", "category", "date", "text"], strict=True))
    y, rows = generator.normal(size=400), np.arange(200)
    alone = frame[:200].assign(many=lambda part: part["many"].cat.remove_unused_categories())
    whole, part = TableEncoder(columns, style), TableEncoder(columns, style)
    matrix = whole.fit_transform(frame, y, rows)
    np.testing.assert_array_equal(matrix, part.fit_transform(alone, y[:200]))
    np.testing.assert_array_equal(whole.transform(frame), part.transform(frame))
    assert len(np.unique(matrix[:, 0])) >= 9
    assert style == "trees" or np.isfinite(whole.transform(frame)).all()
    assert abs(np.corrcoef(matrix[:, whole.sources() == 2].ravel(), y[:200])[0, 1]) < 0.2


@pytest.mark.parametrize("name", ["key", "RatecodeID", "education_id", "customer_type_id"])
def test_a_category_that_is_named_like_an_id_stays_a_feature(study, name):
    frame = noise(400)
    frame.insert(0, name, frame.index * 7 % 12)
    decided = study(frame).objective.problem.decisions
    assert (name in decided.features, decided.group) == (True, None)


def test_a_stray_repeat_of_a_row_id_does_not_replace_the_group(study):
    frame = noise(400)
    frame.insert(0, "patient_id", frame.index // 10)
    frame.insert(0, "visit_id", frame.index % 399)
    assert study(frame).objective.problem.decisions.group == "patient_id"


def test_a_panel_that_drifts_keeps_its_order_in_time(study):
    generator, (day, customer) = np.random.default_rng(0), np.divmod(np.arange(1000), 10)
    frame = noise(1000).drop(columns="label")
    frame = frame.assign(day=pd.date_range("2020-01-01", periods=100)[day], customer_id=customer)
    frame["spend"] = generator.normal(size=100).cumsum()[day] + 2 * generator.normal(size=10)[customer]
    assert study(frame).objective.problem.decisions.time == "day"
