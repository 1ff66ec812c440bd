"""The wheel holds all that the product needs, under no generic name."""

import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

from tests.support.cluster import environment

ROOT = Path(__file__).parents[1]


def test_the_wheel_runs_a_study_away_from_the_checkout(tmp_path):
    [wheel] = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        assert all(name.startswith("psoengine") for name in archive.namelist())
    (tmp_path / "study.yaml").write_text(
        "objective: {kind: formula, expression: x}\nspace: {x: {type: int, low: 1, high: 3}}"
    )
    env = environment(home=tmp_path / "home") | {"PYTHONPATH": str(tmp_path / "site")}
    tune = [sys.executable, "-m", "psoengine_cli", "tune", "study.yaml", "--workers", "1", "--out", "out"]
    subprocess.run(tune, cwd=tmp_path, env=env, check=True)
    assert (tmp_path / "out/report.html").stat().st_size > 100_000
