import itertools

import pandas as pd
import pytest

from psoengine.spec.base import parse
from psoengine.spec.table import TableOptions
from psoengine.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes from a file whose name says nothing of its format, as an upload's does not."""
    numbers = itertools.count()

    def read(content, target=None, like=None, provisional=False, **options):
        path = tmp_path / f"stored{next(numbers)}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(
            path, parse(TableOptions, options), target=target, like=like, provisional=provisional
        )

    return read


@pytest.fixture
def read_column(read):
    """Reads the cells as a column `x` beside another, and returns its type and values."""

    def read_column(cells, separator=",", **options):
        rows = [f'"{cell}"{separator}r' for cell in cells]
        table = read("\n".join([f"x{separator}other", *rows]), **options)
        return table.columns[0].type, [None if pd.isna(value) else value for value in table.frame["x"]]

    return read_column
