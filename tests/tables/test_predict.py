"""From a training file, through a saved model, to the CSV that `predict` prints."""

import csv
import io
import random

import joblib
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from psoengine.errors import InputError
from psoengine.objectives import model
from psoengine.objectives.base import Context, Leader, Permissions, Setup
from psoengine.spec.base import parse
from psoengine.spec.study import StudySpec
from psoengine_cli.tables import predict


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    """Learns that the label is `=high` where the price is over 1000."""
    folder, draw = tmp_path_factory.mktemp("model"), random.Random(0)
    prices = [draw.choice([1, 1500]) + draw.uniform(0, 400) for _ in range(120)]
    rows = [
        f"{number};{draw.choice(['01234', '99501'])};{price:.2f};{'=high' if price > 1000 else 'TRUE'}\n"
        for number, price in enumerate(prices, 1)
    ]
    (table := folder / "table").write_text("id;zip;price;label\n" + "".join(rows).replace(".", ","))
    definition = {"kind": "model", "dataset": "table.csv", "target": "label", "estimator": "linear"}
    study = parse(StudySpec, {"objective": definition})
    plan = model.plan(study, table)
    objective = model.build(
        Setup(study.objective, plan.changes["space"], plan.details, "maximize", 0, table, Permissions())
    )
    params = plan.changes["start"][0]
    outcome = objective.evaluate(params, Context())
    objective.conclude([Leader(0, params, outcome.value, outcome.curve)], folder / "model")
    return folder / "model"


@pytest.fixture
def run(model_file, tmp_path):
    def run(content, *flags):
        (path := tmp_path / "new.csv").write_text(content)
        app = typer.Typer()
        app.command()(predict)
        result = CliRunner().invoke(app, [str(model_file), str(path), *flags], catch_exceptions=False)
        return list(csv.reader(io.StringIO(result.stdout)))

    return run


def test_prints_ids_as_typed_and_labels_as_text(run):
    rows = run("PRICE;zip;id\n1.600;1234;007\n12;;1234567890123456789\n20;555;@a\n")
    assert rows == [["id", "label"], ["007", "'=high"], ["1234567890123456789", "TRUE"], ["'@a", "TRUE"]]


def test_probabilities_and_reading_flags(run):
    header, row = run("zip;price\n01234;1.600\n", "--probabilities", "--decimal", ".")
    assert header == ["label", "probability_=high", "probability_TRUE"]
    assert row[0] == "TRUE" and float(row[1]) + float(row[2]) == pytest.approx(1)


def test_names_a_missing_column(run):
    with pytest.raises(InputError, match="needs the column 'price'"):
        run("id,zip\n1,01234\n")


def test_saved_pipeline_takes_a_frame_from_pandas(model_file):
    frame = pd.read_csv(io.StringIO("price,zip\n1600.5,01234\n3,99501\n"))
    assert joblib.load(model_file).predict(frame).tolist() == ["=high", "TRUE"]
