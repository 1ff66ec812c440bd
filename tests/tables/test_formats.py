import datetime
import decimal
import io
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from psoengine.errors import InputError
from psoengine.tables import builtin_table, limits

CSV = "id,price,count,day,sold\n007,1.234,3,2024-01-15,True\n012,,4,2024-02-03 10:30,False\n"
DAYS = [datetime.datetime(2024, 1, 15), datetime.datetime(2024, 2, 3, 10, 30)]
ROWS = [
    ["id", "price", "count", "day", "sold"],
    ["007", 1.234, 3, DAYS[0], True],
    ["012", "#N/A", 4, DAYS[1], False],
]


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(content := io.BytesIO())
    return content.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize(
    "sheets",
    [
        {"data": ROWS},
        {"data": [[], [None, "Sales"], [], *([None, *row] for row in ROWS), [None, "Total", 1.234, 7]]},
        {"empty": [], "about": [["Made in March"]], "data": ROWS},
        {"legend": [["column", "meaning"], ["id", "the key"], ["sold", "whether it sold"]], "data": ROWS},
    ],
)
def test_workbook_reads_as_csv_does(read, sheets):
    table = read(workbook(**sheets), "sold")
    pd.testing.assert_frame_equal(table.frame, read(CSV, "sold").frame)
    assert table.summary()["sheet"] == "data"


def test_two_likely_sheets_need_a_choice(read):
    content = workbook(train=ROWS, test=ROWS[:2])
    with pytest.raises(InputError, match=r"'train', 'test' could each.*--sheet"):
        read(content, "sold")
    assert [len(read(content, sheet=sheet).frame) for sheet in ("TRAIN", 2, "2")] == [2, 1, 1]
    with pytest.raises(InputError, match="no sheet 'x'; the sheets are 'train', 'test'"):
        read(content, sheet="x")


def test_merged_cells_hold_for_each_row(read):
    rows = [["region", "n"], ["north", 1], [None, 2], ["south", 3]]
    content = workbook(lambda book: book["data"].merge_cells("A2:A3"), data=rows)
    assert read(content).frame["region"].tolist() == ["north", "north", "south"]


def test_a_workbooks_own_numbers_ignore_the_decimal_mark_of_its_text(read):
    content = workbook(data=[["a", "b", "c"], [1.234, "0,5", 1.234], [2.345, "1.000,5", "2,5"]])
    assert read(content).frame.to_dict("list") == {"a": [1.234, 2.345], "b": [0.5, 1000.5], "c": [1.234, 2.5]}


def test_small_workbooks_that_would_fill_the_memory_are_refused(read, monkeypatch):
    with pytest.raises(InputError, match="1,000,000 rows by 702 columns"):
        read(workbook(lambda book: book["data"].cell(1_000_000, 702, "stray"), data=ROWS))
    monkeypatch.setattr(limits, "MAX_WORKBOOK_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to"):
        read(workbook(data=[["long" * 8000]] * 100))
    with zipfile.ZipFile(content := io.BytesIO(workbook(data=ROWS)), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2**21)
    with pytest.raises(InputError, match="unpacks to 2 MiB; the limit is 1 MiB"):
        read(content.getvalue())


def test_parquet_reads_as_csv_does(read):
    content = parquet(
        id=pa.array(["007", "012"], pa.large_string()),
        price=[decimal.Decimal("1.234"), None],
        count=pa.array([3, 4], pa.uint8()),
        day=pa.array(DAYS, pa.timestamp("ns", "UTC")),
        sold=[True, False],
        tags=[[1], [2]],
        __index_level_0__=[5, 9],
    )
    pd.testing.assert_frame_equal(read(content, "sold").frame, read(CSV, "sold").frame)


def test_parquet_keeps_long_ids_and_numbered_categories(read):
    frame = read(
        parquet(id=[2**62 + 1, None], kind=[1.0, 2.0], none=[None, None]), columns={"kind": "category"}
    ).frame
    assert (frame["id"][0], frame["kind"].tolist(), frame["none"].count()) == (str(2**62 + 1), ["1", "2"], 0)


def test_parquet_that_unpacks_too_far_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to"):
        read(parquet(text=["long" * 1000] * 1000))


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("iris", (150, 5)),
        ("wine", (178, 14)),
        ("breast_cancer", (569, 31)),
        ("digits", (1797, 65)),
        ("diabetes", (442, 11)),
    ],
)
def test_builtin_tables(name, shape):
    table = builtin_table(f"builtin:{name}")
    assert (table.frame.shape, len(table.columns), table.target) == (shape, shape[1], "target")


def test_unknown_builtin_lists_the_others():
    with pytest.raises(InputError, match="builtin:iris"):
        builtin_table("builtin:files")
