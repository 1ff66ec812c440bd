import pandas as pd
import pytest

from psoengine.errors import InputError


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "12", "-0,25"], [1234.5, 12, -0.25]),
        (["1\xa0234,567", "1 000"], [1234.567, 1000]),
        (["1'234.5", "1’000"], [1234.5, 1000]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["1,234", "950"], [1234, 950]),
        (["1.234", "9.500"], [1.234, 9.5]),
        (["1e3", "-2.5E-1", ".5", "+4"], [1000, -0.25, 0.5, 4]),
        (["−3.5", "(4.5)", "5.5-", "１２"], [-3.5, -4.5, -5.5, 12]),
        (["$1,200.50", "-$3.00", "($4.00)", "5"], [1200.5, -3, -4, 5]),
        (["12,5 €", "3 €"], [12.5, 3]),
        (["12.5%", "50 %"], [0.125, 0.5]),
        (["12 kg", "3.5kg"], [12, 3.5]),
        (["1", "n/a", "NULL", "?", "-", "#DIV/0!", " ", "NaN", "None", "-inf"], [1] + [None] * 9),
        (["", "NA"], [None, None]),
        (["9007199254740991", "0"], [2**53 - 1, 0]),
    ],
)
def test_numbers(read_column, cells, values):
    assert read_column(cells) == ("number", values)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "120", "033"],
        ["1234567890123456789", "1234567890123456788"],
        ["9007199254740993", "-"],
        ["1st", "2nd", "3A"],
        ["1.2.10", "1.3.11"],
        ["10.0.0.1", "192.168.100.200"],
        ["0x1F", "0x20"],
        ["2", "4", "5more"] * 3,
        ["None", "Gas", "unknown", "-"],
        ["NA", "EU", "AS"],
        ["a", "A", "b"],
        ["AaBb", "aabb", "AABB"],
        ["True", "False"],
        ["10-20", "20-30"],
    ],
)
def test_codes_and_categories_stay_as_typed(read_column, cells):
    assert read_column(cells) == ("category", cells)


def test_categories_lose_padding_gaps_and_slips_of_case(read_column):
    cells = ["Yes", "Yes ", "yes", "YES.", "NO", "No", "No", "NA", "?"]
    assert read_column(cells) == ("category", ["Yes"] * 4 + ["No"] * 3 + [None] * 2)
    assert read_column(["Yes", "yes"], columns={"x": "category"})[1] == ["Yes", "yes"]


def test_cells_that_seldom_repeat_are_text_unless_the_target(read_column):
    names = [f"name {number}x" for number in range(30)]
    assert read_column(names) == ("text", names)
    assert read_column(names, target="x") == ("category", names)


@pytest.mark.parametrize(
    ("cells", "written"),
    [
        (["True", "False"], [True, False]),
        (["TRUE", "FALSE"], ["TRUE", "FALSE"]),
        (["1", "2"], [1, 2]),
        (["1", "", "2"], [1, None, 2]),
        (["1.0", "2.0"], [1.0, 2.0]),
        (["01", "02"], ["01", "02"]),
        (["36 months", "60 months"] * 3, ["36 months", "60 months"] * 3),
        (["1", "2", "none"] * 3, ["1", "2", "none"] * 3),
    ],
)
def test_labels_come_back_as_written(read_column, cells, written):
    assert list(map(str, read_column(cells, target="x")[1])) == list(map(str, written))


@pytest.mark.parametrize(
    "cell",
    [
        *["2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.01.2024", "31-01-24", "31.01.24"],
        *["31 Jan 2024", "31-JAN-24", "January 31st, 2024", "Wed, 31 Jan 2024", "31. Januar 2024"],
        *["2024年1月31日", "1/31/2024 12:00 AM", "2024-01-31T01:30:00+01:30", "2024-01-30 23:00:00-0100"],
    ],
)
def test_date_spellings_alone_and_mixed(read_column, cell):
    day = pd.Timestamp("2024-01-31")
    assert read_column([cell]) == ("date", [day])
    assert read_column([cell, "n/a", "2023-05-06"]) == ("date", [day, None, pd.Timestamp("2023-05-06")])


def test_times_of_day(read_column):
    expected = [pd.Timestamp("2024-01-31 13:05:09.25"), pd.Timestamp("2024-02-01 12:30")]
    assert read_column(["1/31/2024 1:05:09.25 PM", "2/1/2024 12:30 pm"])[1] == expected


def test_dates_written_as_numbers(read):
    frame = read("OrderDate,due_date,salary,x\n45322,20240131,45322,45322.5\n", columns={"x": "date"}).frame
    day = pd.Timestamp("2024-01-31")
    assert frame.iloc[0].tolist() == [day, day, 45322, day + pd.Timedelta(hours=12)]


@pytest.mark.parametrize(
    ("cells", "message", "options", "first"),
    [
        (["1.234", "12"], "'1.234' .data row 1. is ambiguous.*--decimal", {"decimal": ","}, 1234),
        (["1,234", "12"], "--decimal", {"decimal": ","}, 1.234),
        (["01/02/2024", "3/4/2024"], "dmy or mdy", {"date_order": "mdy"}, pd.Timestamp("2024-01-02")),
        (["24/01/31", "24/02/01"], "dmy or ymd", {"date_order": "ymd"}, pd.Timestamp("2024-01-31")),
        (["1.5", "about 2", "3.5"], "'about 2' in data row 2", {"columns": {"x": "number"}}, 1.5),
        (["12", "15", "l8", "21"], "'l8' in data row 3", {"columns": {"x": "category"}}, "12"),
        (["1.5", "2,5", "3.5", "4,5"], "holds numbers, but also", {"columns": {"x": "text"}}, "1.5"),
        (
            ["2024-01-31", "2024-02-30"],
            "'2024-02-30'",
            {"columns": {"x": "date"}},
            pd.Timestamp("2024-01-31"),
        ),
        (["13/01/2024", "01/13/2024"] * 2, "holds dates, but also", {"columns": {"x": "text"}}, "13/01/2024"),
    ],
)
def test_doubt_names_the_cell_and_an_option_settles_it(read_column, cells, message, options, first):
    with pytest.raises(InputError, match=message):
        read_column(cells, ";")
    assert read_column(cells, ";", **options)[1][0] == first
    assert len(read_column(cells, ";", provisional=True)[1]) == len(cells)


def test_other_columns_settle_a_doubt(read):
    table = read("a;b;c;d\n1.234;01/02/2024;0,5;01/13/2024\n")
    assert table.frame.iloc[0, :2].tolist() == [1234, pd.Timestamp("2024-01-02")]
    assert (table.summary()["decimal"], table.summary()["date_order"]) == (",", "mdy")


def test_types_can_be_given(read):
    table = read("a,b,c\n007,1.50,x\n?,2,y\n", columns={"A": "number", "b": "category", "c": "drop"})
    assert table.frame.fillna({"a": -1}).to_dict("list") == {"a": [7, -1], "b": ["1.50", "2"]}
    with pytest.raises(InputError, match="cannot be read as numbers"):
        read("a\nx\ny\n", columns={"a": "number"})
    with pytest.raises(InputError, match="columns: there is no column 'z'"):
        read("a\nx\n", columns={"z": "drop"})
