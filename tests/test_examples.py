"""Runs every example with the command that its first lines give, on a small budget."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from examples.job_shop import JobShop
from examples.routing import Routing
from psoengine_cli.main import app

ROOT = Path(__file__).parents[1]

# The number of trials, and what the best must show. Above 1,000 the swarm is unguided, and so quicker.
EXPECTED = {
    "accuracy_and_size": (5, lambda best: len(best["front"]) >= 2),
    "curve_fit": (6000, lambda best: best["value"] < 0.05),
    "feature_selection": (6, lambda best: len(best["assessment"]["features"]) <= 5 and best["value"] > -0.3),
    "iris_mlp": (4, lambda best: best["value"] > 0.9),
    "job_shop": (1100, lambda best: best["value"] <= 70),
    "network_iris": (2000, lambda best: best["value"] < 0.2),
    "network_xor": (10_000, lambda best: best["value"] <= 0.001),
    "other_language": (30, lambda best: best["value"] < 2 and best["metrics"]["overshoot"] <= 0.02),
    "portfolio_return": (1100, lambda best: best["value"] > 0.07 and best["metrics"]["risk"] <= 0.15),
    "portfolio_risk": (
        1100,
        lambda best: best["value"] < 0.19 and best["metrics"]["expected_return"] >= 0.09,
    ),
    "routing": (1100, lambda best: best["value"] < 550),
    "salesman": (1100, lambda best: best["value"] < 1000),
    "training_loop": (3, lambda best: best["value"] < 0.3),
    "warehouses": (1100, lambda best: best["metrics"]["overload"] == 0),
}


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "examples").glob("*.yaml")))
def test_example(name, tmp_path):
    study, (trials, is_good) = f"examples/{name}.yaml", EXPECTED[name]
    assert f"# Run: psoengine tune {study}\n" in (ROOT / study).read_text()
    assert f"(../{study})" in (ROOT / "docs/examples.md").read_text()
    options = ["--trials", str(trials), "--workers", "1", "--json", "--out", str(tmp_path)]
    run = CliRunner().invoke(app, ["tune", str(ROOT / study), *options], catch_exceptions=False)
    assert run.exit_code == 0, run.stderr
    best = json.loads(run.stdout)
    assert best["state"] == "completed" and is_good(best), best


def test_an_order_is_cut_into_its_shortest_trips():
    town, places = Routing(seed=0, customers=3, capacity=2), [1, 10, 11, 0]
    town.distances = [[abs(one - other) for other in places] for one in places]
    town.demands = [1, 1, 1]
    # Filling the first van would drive 20 + 22.
    assert town.distance({"order": [0, 1, 2]}) == 2 + 22


def test_an_operation_takes_a_gap_only_if_it_fits():
    assert JobShop([[(0, 5), (1, 1)], [(1, 2), (0, 1)]]).makespan({"order": [0, 1, 2, 3]}) == 6
    assert JobShop([[(0, 5), (1, 1)], [(1, 6), (0, 1)]]).makespan({"order": [0, 1, 2, 3]}) == 13
