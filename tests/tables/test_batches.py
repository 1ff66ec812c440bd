"""A file of many batches reads as one of a single batch does, whatever turns up late."""

import csv
import io
import random

import numpy as np
import pytest

from psoengine.errors import InputError
from psoengine.tables import limits, records

ROWS = 12_000


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", 2**15)
    monkeypatch.setattr(records, "BATCH_CELLS", 4_000)


@pytest.mark.parametrize(
    ("usual", "late", "first", "last"),
    [
        ("12", "2,5", 12, 2.5),
        ("12", "007", "12", "007"),
        ("12", "many", "12", "many"),
        ("", "3.5", -1, 3.5),
        ("", "red", -1, "red"),
        ("1.234", "0.5", 1.234, 0.5),
        ("1.234", "2,5", 1234, 2.5),
        ("1,234", "2.5", 1234, 2.5),
        ("1.5", "n/a", 1.5, -1),
        ("5%", "7%", 0.05, 0.07),
    ],
)
def test_a_late_cell_decides_for_the_whole_column(read, usual, late, first, last):
    column = read("x;y\n" + f"{usual};a\n" * ROWS + f"{late};a\n").frame["x"].astype(object).fillna(-1)
    assert column.tolist() == [first] * ROWS + [last]


def test_a_presumed_decimal_mark_is_checked(read):
    assert set(read("x;y\n" + "1.234;0,5\n" * ROWS).frame["x"]) == {1234}
    assert set(read("x,y\n" + "1.234,a\n" * ROWS).frame["x"]) == {1.234}
    with pytest.raises(InputError, match="--decimal"):
        read("x;y\n" + "1.234;a\n" * ROWS)


def test_irregular_rows_far_down_lose_nothing(read):
    lines = [f'{number},"two\nlines"\n' + "\n" * (number % 100 == 0) for number in range(ROWS)]
    lines.insert(9_000, "   \n")
    frame = read("n,note\n" + "".join(lines) + "Source: a test\n").frame
    assert frame["n"].tolist() == list(range(ROWS))


def test_a_broken_row_far_down_is_named(read):
    with pytest.raises(InputError, match="line 12,002 has 3 fields"):
        read("x,y\n" + "1,2.5\n" * ROWS + "1,2,5\n" + "1,2.5\n")


@pytest.mark.parametrize("seed", range(12))
def test_random_tables_keep_their_values(read, seed):
    draw = random.Random(seed)
    separator, mark = draw.choice([",.", ";,", "\t,", "|.", ",,", ";."])
    style = draw.choice(["{:.2f}", "{:,.2f}", " {:.2f} "])
    values = [
        round(draw.gauss(0, 3000), 2) if draw.random() < 0.9 else np.nan
        for _ in range(draw.choice([5, 4000]))
    ]
    words = [draw.choice(["a,b", 'say "hi"', "x;y", "é|ü", "two\nlines"]) for _ in values]
    signs = str.maketrans(".,", ",.") if mark == "," else {}
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=draw.choice(["\n", "\r\n"]))
    writer.writerow(["value", "word"])
    writer.writerows(zip((style.format(value).translate(signs) for value in values), words, strict=True))
    frame = read(text.getvalue().encode(draw.choice(["utf-8", "utf-8-sig", "utf-16"]))).frame
    np.testing.assert_array_equal(frame["value"], values)
    assert frame["word"].tolist() == words
