"""However a table is saved and whatever surrounds it, it gives the clean file's frame."""

import gzip
import os
import threading

import pandas as pd
import pytest

from psoengine.errors import InputError
from psoengine.tables import limits, read_table

HEADER = "city,price,count,day,sold\n"
BODY = """\
Zürich,1234.5,3,2024-01-15,yes
Besançon,-20.75,12,2024-02-03,no
Málaga,,7,2024-03-28,yes
Zürich,3.125,40,2024-11-05,no
"""
CLEAN = HEADER + BODY
EXPECTED = pd.DataFrame(
    {
        "city": pd.Categorical(["Zürich", "Besançon", "Málaga", "Zürich"]),
        "price": [1234.5, -20.75, None, 3.125],
        "count": [3, 12, 7, 40],
        "day": pd.to_datetime(["2024-01-15", "2024-02-03", "2024-03-28", "2024-11-05"]).as_unit("us"),
        "sold": pd.Categorical(["yes", "no", "yes", "no"]),
    }
)


def quote_all(separator):
    return "".join(
        separator.join(f'"{cell}"' for cell in line.split(",")) + "\n" for line in CLEAN.splitlines()
    )


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(",,", ",NA,").replace(",", "   "),
    "markdown": "".join(
        f"| {line.replace(',', ' | ')} |\n" for line in (HEADER + "---,-,-,-,-\n" + BODY).split()
    ),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "dos end mark": CLEAN + "\x1a",
    "padded": CLEAN.replace(",", " , "),
    "quoted": quote_all(","),
    "quoted after spaces": quote_all(", "),
    "declared separator": "sep=;\r\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators under the header": HEADER + BODY.replace("\n", ",\n"),
    "trailing separator on one row": CLEAN.replace("no\n", "no,\n", 1),
    "trailing separator in the header": HEADER.replace("\n", ",\n") + BODY,
    "blank rows": "\n\n" + CLEAN.replace("no\n", "no\n\n   \n,,,,\n"),
    "title": "Sales, first half\n\n" + CLEAN,
    "title from a spreadsheet": "Sales,,,,\n,,,,\n" + CLEAN,
    "export details": "Exported,2024-12-01\nTarget,sold\nBy,the shop,till 2\n" + CLEAN,
    "comments": "# made on Monday, by hand, in a hurry, as ever, sorry\n"
    + CLEAN.replace("no\n", "no\n# checked\n"),
    "group names": "Place,Figures,,When,\n" + CLEAN,
    "units": HEADER + ",EUR,pieces,,\n" + BODY,
    "dashes for units": HEADER + "-,-,-,-,-\n" + BODY,
    "header repeated": CLEAN.replace("Málaga", HEADER + "Málaga"),
    "totals": CLEAN + "Total,1216.875,62,,\nAverage,405.625,15.5,,\n",
    "footnote": CLEAN + "\nSource: the shop's till\n",
    "footnote from a spreadsheet": CLEAN + ",,,,\nSource: the shop's till,,,,\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "accents apart": CLEAN.replace("ü", "u\u0308", 1),
    **{
        encoding: CLEAN.encode(encoding)
        for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")
    },
}


@pytest.mark.parametrize("target", [None, " SOLD"])
@pytest.mark.parametrize("way", SAVED)
def test_gives_the_clean_frame(read, way, target):
    pd.testing.assert_frame_equal(read(SAVED[way], target).frame, EXPECTED)


def test_summary_and_names(read):
    table = read("Sales\n" + CLEAN, "Sold ")
    summary = table.summary()
    assert (summary["rows"], summary["target"], summary["header_row"]) == (4, "sold", 2)
    assert summary["columns"][1] == {"name": "price", "type": "number", "missing": 1}
    assert summary["notes"] == ["The header is row 2; 'Sales' is left out."]
    assert table.find(" PRICE") == "price"
    with pytest.raises(InputError, match="group: there is no column 'prise'; did you mean 'price'"):
        table.find("prise", "group")


@pytest.mark.parametrize(
    ("content", "columns", "rows"),
    [
        (",a,b\n0,1.5,x\n1,2.5,y\n", ["Unnamed: 0", "a", "b"], 2),
        ("a,,b\nu,v,w\nx,y,z\n", ["a", "Unnamed: 1", "b"], 2),
        ("a,a,a.1\n1,2,3\n", ["a", "a.2", "a.1"], 1),
        ("land,2019,2020\nPeru,5,3\nChad,7,1\n", ["land", "2019", "2020"], 2),
        ("0,1,2\n5,3,9\n7,1,8\n", ["0", "1", "2"], 2),
        ("Weight, kg;Height, m\n70,5;1,8\n61,5;1,6\n", ["Weight, kg", "Height, m"], 2),
        ("x\n1,5\n2,25\n", ["x"], 2),
        ("home town\nNew York\nLima\nOslo\n", ["home town"], 3),
        ("tags,n\na;b;c,1\nd;e;f,2\n", ["tags", "n"], 2),
        ('note,n\n"one,\ntwo",1\n"three\nfour",2\n', ["note", "n"], 2),
        ("Exported,today\n\nx,y\n1,2\n3,4\n", ["x", "y"], 2),
        ("grade,n\ngood,1\nbad,2\ngood,9\naverage,3\n", ["grade", "n"], 4),
        ("review,stars\nwould buy it again,5\nnot at all good,\n", ["review", "stars"], 2),
        ("doors,seats\n5more,more\n2,4\n5more,2\n2,more\n", ["doors", "seats"], 4),
        ("# of rooms,kind\nfew,flat\nmany,house\n", ["# of rooms", "kind"], 2),
        ("a,b\nn/a,n/a\n\nn/a,n/a\n1,2\n3,4\n", ["a", "b"], 4),
        ("g,n\na,1\na,2\nSubtotal,3\nb,4\nSubtotal,4\nTotal,7\n", ["g", "n"], 3),
        ("k,n\n" + "a,2\n" * 10 + "Summa,20\n", ["k", "n"], 10),
    ],
)
def test_keeps_every_row_and_column(read, content, columns, rows):
    frame = read(content).frame
    assert (list(frame.columns), len(frame)) == (columns, rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (" \n,,\n", "is empty"),
        (HEADER, "no rows"),
        (BODY, "seems to have no header"),
        (CLEAN + "Oslo,1,234.5,3,2024-01-01,no\n", "line 6 has 6 fields where the header has 5"),
        (CLEAN + "Oslo,12", "line 6 has 2 fields.*cut short"),
        (CLEAN.replace("Besançon", '"Besançon'), "line 3 .*quote"),
        (CLEAN.replace("15,yes", '15,"yes'), "'sold' has a quote that is not closed"),
        (CLEAN.replace("Zürich", '"Zürich'), "'city' has a quote that is not closed"),
        ('[{"a": 1, "b": 2}]', "JSON"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "not a table"),
        (gzip.compress(CLEAN.encode(), mtime=0), "compressed"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1\x15 cut short", "damaged"),
        ("x," * limits.MAX_COLUMNS + "x\n1", "5,001 columns; the limit is 5,000"),
        ("x" * 2**21, "line 1 is too long"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_refuses_with_the_cause_and_without_the_path(read, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(content)
    assert "stored" not in str(refusal.value)


def test_target_tells_the_header_from_a_title_as_wide(read):
    for title in ("Customers, first half", "Target,churn"):
        assert read(f"{title}\nx,churn\n1,a\n2,b\n", "churn").frame["x"].tolist() == [1, 2]
    with pytest.raises(InputError, match="--header-row"):
        read("Customers, first half\nx,churn\n1,a\n2,b\n")


def test_target_must_be_one_column(read):
    with pytest.raises(InputError, match="no column 'sould'; did you mean 'sold'"):
        read(CLEAN, "sould")
    with pytest.raises(InputError, match="more than one column is named 'y'"):
        read("x,y,y\n1,2,3\n", "y")
    with pytest.raises(InputError, match="could be any of"):
        read("Ab,aB\n1,2\n", "ab")
    with pytest.raises(InputError, match="cannot be dropped"):
        read(CLEAN, "sold", columns={"SOLD": "drop"})


def test_options_settle_the_layout(read):
    assert read(BODY, "column_5", header_row=0).frame.shape == (4, 5)
    assert list(read("a,b\nc,d\n1,2\n", header_row=2).frame) == ["c", "d"]
    assert list(read("a:b\n1:2\n", separator=":").frame) == ["a", "b"]
    assert read("a\nœuf\n".encode("mac_roman"), encoding="mac_roman").frame["a"][0] == "œuf"
    with pytest.raises(InputError, match="not all utf-8 text"):
        read(CLEAN.encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize(
    "options", [{"encoding": "zip"}, {"encoding": "nope"}, {"separator": ";;"}, {"columns": {"x": "float"}}]
)
def test_bad_options_are_named(read, options):
    with pytest.raises(InputError, match=f"^{next(iter(options))}: "):
        read(CLEAN, **options)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_first_accent_far_down(read, encoding):
    content = "city,n\n" + "Oslo,1\n" * 50_000 + "Besançon et Orléans,2\n"
    assert read(content.encode(encoding)).frame["city"].iloc[-1] == "Besançon et Orléans"


def test_limits_on_size(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 19)
    with pytest.raises(InputError, match="the limit is 19 cells"):
        read(CLEAN)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(InputError, match="the file is 2 MiB; the limit is 1 MiB"):
        read("x\n" * 2**20)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_reads_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[CLEAN.encode()]).start()
    pd.testing.assert_frame_equal(read_table(pipe).frame, EXPECTED)
