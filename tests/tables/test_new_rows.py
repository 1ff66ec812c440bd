"""New rows are read as training's were, from a file or from a data frame."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from psoengine.errors import InputError
from psoengine.tables import conform, narrow

TRAINING = """\
id;zip;size;flag;price;day;pool;y
1;01234;1;TRUE;1.234,5;31/01/2024;None;a
2;99501;2;FALSE;2,5;01/02/2024;Heated;b
3;01234;XL;TRUE;3;02/02/2024;None;a
4;01234;XL;TRUE;4;03/02/2024;Heated;a
"""
ROW = {
    "id": 7,
    "zip": "01234",
    "size": "2",
    "flag": "TRUE",
    "price": 1234,
    "day": pd.Timestamp("2024-04-03"),
    "pool": "None",
}


@pytest.fixture
def reading(read):
    return json.loads(json.dumps(read(TRAINING, "y").reading))


@pytest.mark.parametrize(
    "content",
    [
        "id;zip;size;flag;price;day;pool\n7;01234;2;TRUE;1.234;03/04/2024;None\n",
        "POOL,Day,price ,flag,size,zip,id\nNone,2024-04-03,1234.0,True,2.0,1234,7\n",
        "New rows\n\nid\tzip\tsize\tflag\tprice\tday\tpool\n7\t1234\t2\ttrue\t1 234\t3 Apr 2024\tNone\n",
    ],
)
def test_one_row_saved_any_way(read, reading, content):
    frame = read(content, like=reading).frame
    assert frame.iloc[0].to_dict() == ROW
    assert conform(frame, reading).iloc[0].to_dict() == ROW


def test_the_new_files_own_spelling_wins(read, reading):
    frame = read("price,day\n1.234,04/03/2024\n2.345,04/13/2024\n", like=reading).frame
    assert frame.iloc[0].tolist() == [1.234, pd.Timestamp("2024-04-03")]


def test_year_first_carries_over(read):
    reading = read("day,n\n24/01/31,1\n", date_order="ymd").reading
    assert read("day,n\n24/02/13,1\n", like=reading).frame["day"][0] == pd.Timestamp("2024-02-13")


def test_empty_columns_keep_their_types(read, reading):
    table = read("id,zip,price,day,y\n7,,,,\n", like=reading)
    assert [column.type for column in table.columns] == ["number", "category", "number", "date", "category"]
    assert [column.missing for column in table.columns] == [0, 1, 1, 1, 1]


@pytest.mark.parametrize("ids", [["007", "12"], ["1234567890123456789", "1"], ["A-1", "5"]])
def test_ids_come_back_as_typed(read, reading, ids):
    content = "id,price\n" + "".join(f"{each},1\n" for each in ids)
    for like in (reading, narrow(reading, ["price"])):
        assert read(content, like=like).frame["id"].tolist() == ids


def test_a_cell_that_does_not_fit_is_named(read, reading):
    with pytest.raises(InputError, match="'price' held numbers in training, but has 'lots' in data row 2"):
        read("id,price\n1,2\n2,lots\n", like=reading)
    assert read("id,price\n2,lots\n", like=reading, columns={"price": "number"}).columns[1].missing == 1
    with pytest.raises(InputError, match="is in lb, but was in kg"):
        read("w,n\n3 lb,1\n", like=read("w,n\n3 kg,1\n").reading)


@pytest.mark.parametrize(
    ("city", "encoding"), [("São Tomé", "cp1252"), ("Łódź", "cp1250"), ("Омск", "cp1251")]
)
def test_a_tiny_file_in_a_legacy_encoding_finds_its_category(read, city, encoding):
    reading = read(f"city,n\n{city},1\n").reading
    assert read(f"city,n\n{city},2\n".encode(encoding), like=reading).frame["city"][0] == city


def test_conform_undoes_what_pandas_does(read, reading):
    raw = pd.read_csv(io.StringIO(TRAINING), sep=";").iloc[:, ::-1].rename(columns=str.upper)
    expected = read(TRAINING, "y").frame.drop(columns="y")
    pd.testing.assert_frame_equal(conform(raw, reading), expected)
    pd.testing.assert_frame_equal(conform(expected, reading), expected)
    assert conform(raw.iloc[[2]], reading).index.tolist() == [2]
    assert conform(raw.iloc[:0], reading).shape == (0, 7)


def test_conform_takes_any_dtype(reading):
    frame = pd.DataFrame(
        {
            "size": [2.0, "XL", None],
            "price": pd.array([1, None, 3], dtype="Int32"),
            "id": [1.0, np.inf, 2.0],
            "day": pd.to_datetime(["2024-01-01 01:00", None, None]).tz_localize("Etc/GMT-1"),
            "zip": pd.Categorical([1234, 5, 1234]),
        }
    )
    result = conform(frame, narrow(reading, frame.columns))
    assert result.iloc[0].tolist() == ["2", 1, 1, pd.Timestamp("2024-01-01"), "01234"]
    assert result.isna().sum().tolist() == [1, 1, 1, 2, 0]


def test_conform_takes_an_array_by_position(reading):
    assert conform(np.array([[1.5, 2]]), narrow(reading, ["price", "id"])).to_dict("list") == {
        "price": [1.5],
        "id": [2],
    }


def test_conform_names_missing_columns_and_other_versions(reading):
    with pytest.raises(InputError, match="needs the columns 'zip', 'day'"):
        conform(pd.DataFrame({"id": [1]}), narrow(reading, ["id", "zip", "day"]))
    with pytest.raises(InputError, match="version 99"):
        conform(pd.DataFrame(), reading | {"version": 99})
