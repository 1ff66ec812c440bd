import numpy as np
import pytest
from scipy.special import expit

from psoengine.errors import InputError
from psoengine.models.prediction import predict_table
from psoengine.network.perceptron import Layers
from psoengine.objectives.base import Context, Leader
from psoengine.swarm import Result, Swarm

IRIS = {"kind": "network", "dataset": "builtin:iris"}


def trained(objective, budget):
    swarm = Swarm(objective.study.space, budget)
    while trials := swarm.ask_many(50):
        outcomes = objective.evaluate_many([trial.params for trial in trials])
        swarm.tell_many(
            [Result(trial.number, each.value) for trial, each in zip(trials, outcomes, strict=True)]
        )
    return Leader(swarm.best.number, swarm.best.params, swarm.best.value, [])


@pytest.mark.parametrize("rows", [7, 40_000])
def test_a_swarms_errors_are_those_of_each_network_alone(rows):
    generator, layers = np.random.default_rng(0), Layers(inputs=2, hidden=4, classes=3)
    inputs, y = generator.normal(size=(rows, 2)), generator.integers(3, size=rows)
    swarm = generator.normal(size=(5, layers.size))
    expected = []
    for w in swarm:
        hidden = expit(inputs @ w[:8].reshape(4, 2).T + w[8:12])
        expected.append(np.mean((expit(hidden @ w[12:24].reshape(3, 4).T + w[24:]) - np.eye(3)[y]) ** 2))
    assert layers.squared_errors(swarm, inputs, layers.goals(y)) == pytest.approx(expected)


def test_xor_with_labels(prepare, tmp_path):
    table = tmp_path / "xor.csv"
    table.write_text("a,b,differ\n0,0,same\n0,1,other\n1,0,other\n1,1,same\n")
    objective = prepare(IRIS | {"dataset": "id", "target": "differ", "hidden": 4, "test_size": 0}, table)
    objective.conclude([trained(objective, 5000)], tmp_path / "model")
    predicted = predict_table(tmp_path / "model", table, probabilities=True)
    assert predicted["differ"].tolist() == ["same", "other", "other", "same"]
    assert predicted["probability_same"].round().tolist() == [1, 0, 0, 1]


def test_the_saved_model_is_the_one_that_was_trained_and_tested(prepare, tmp_path):
    x = np.random.default_rng(0).uniform(0, 3, 100).round(3)
    y = (500 + 40 * np.sin(x)).round(3)
    table = tmp_path / "wave.csv"
    table.write_text("x,y\n" + "".join(f"{a},{b}\n" for a, b in zip(x, y, strict=True)))
    objective = prepare(IRIS | {"dataset": "id", "target": "y", "hidden": 3}, table)
    best = trained(objective, 8000)
    test = objective.conclude([best], tmp_path / "model")["test"]
    squares = (predict_table(tmp_path / "model", table)["y"] - y) ** 2
    assert squares.sum() == pytest.approx(80 * best.value + 20 * test["score"] ** 2, rel=1e-4)
    assert test["r2"] > 0.8


def test_the_plan_fills_in_the_study(prepare):
    objective = prepare(IRIS, space={"weights": {"type": "float", "low": -2, "high": 2}})
    weights = objective.study.space["weights"]
    assert (weights.size, weights.high, objective.study.stop.trials) == (43, 2, 30_000)
    assert objective.evaluate({"weights": [0.0] * 43}, Context()).value == 0.25


@pytest.mark.parametrize(
    ("objective", "fields", "message"),
    [
        (IRIS, {"direction": "maximize"}, "always minimized"),
        (IRIS, {"space": {"w": {"type": "binary"}}}, "space: leave it out"),
        (IRIS | {"dataset": "builtin:breast_cancer", "hidden": 1000}, {}, "at most 10,000"),
    ],
)
def test_refusals(prepare, objective, fields, message):
    with pytest.raises(InputError, match=message):
        prepare(objective, **fields)
