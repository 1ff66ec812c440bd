"""CSV whose text stays text when a spreadsheet opens it."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from typing import TextIO

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|[+-]")


def safe_cell(value: object) -> str:
    """The cell's text, with an apostrophe before any that a spreadsheet would run as a formula."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False)
    return "" if value is None or value != value else str(value)


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """One line of CSV for each row, with its line end."""
    line = io.StringIO()
    # With this line end, the writer quotes a cell that holds either of its characters.
    writer = csv.writer(line, lineterminator="\r\n")
    for row in rows:
        line.seek(0)
        line.truncate()
        writer.writerow(map(safe_cell, row))
        yield line.getvalue()[:-2] + "\n"


def write_csv(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    file.writelines(csv_lines(rows))
