import csv
import io
import subprocess
import sys

import pytest

from psoengine.tables.export import safe_cell, write_csv


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])
def test_text_that_would_run_stays_text(text):
    assert safe_cell(text) == "'" + text


def test_everything_else_is_left_alone():
    file = io.StringIO(newline="")
    write_csv(file, [[-1.5, -3, "-1e-5", "-", True, None, float("nan"), [1, "é"], 'a,"b"\r=c']])
    file.seek(0)
    assert list(csv.reader(file)) == [["-1.5", "-3", "-1e-5", "-", "True", "", "", '[1, "é"]', 'a,"b"\r=c']]


def test_export_and_options_load_no_heavy_library():
    code = "import sys, psoengine.tables.export, psoengine.spec.table; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
