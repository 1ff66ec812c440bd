import json

import pytest
import typer
from typer.testing import CliRunner

from psoengine.errors import InputError
from psoengine_cli.tables import inspect


@pytest.fixture
def run(tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("zip;day;[red]note;Sold\n1000;01/02/2024;\x1b[2J;yes\n2000;;b;no\n")
    app = typer.Typer()
    app.command()(inspect)
    return lambda *flags: CliRunner().invoke(app, [str(path), *flags], catch_exceptions=False).stdout


def test_json_follows_the_flags(run):
    flags = ["--target", "sold", "--date-order", "dmy", "--type", "zip=category", "--drop", "[red]note"]
    document = json.loads(run("--json", *flags))
    assert (document["rows"], document["target"], document["separator"]) == (2, "Sold", ";")
    assert document["columns"] == [
        {"name": "zip", "type": "category", "missing": 0},
        {"name": "day", "type": "date", "missing": 1},
        {"name": "Sold", "type": "category", "missing": 0},
    ]


def test_cells_are_shown_as_text(run):
    output = run("--date-order", "dmy")
    assert (
        "2024-02-01" in output and "[red]note" in output and "\\x1b[2J" in output and "\x1b[2J" not in output
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [([], "--date-order"), (["--type", "zip"], "COLUMN=TYPE"), (["--decimal", "x"], "decimal")],
)
def test_bad_input_is_named(run, flags, message):
    with pytest.raises(InputError, match=message):
        run(*flags)
