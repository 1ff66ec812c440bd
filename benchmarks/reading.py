"""Time and memory of reading a table, beside pyarrow and pandas.

    python benchmarks/reading.py [--rows 100000 1000000] [--shapes clean mixed]

Each reading runs in a fresh process. Time is CPU time, all threads together, after the imports. Memory is the
peak resident size above the size after the imports, as a multiple of the table as float64. Linux only.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from psoengine.tables import read_table

COLUMNS = 50
SHAPES = {
    "clean": "50 columns of decimals",
    "mixed": "25 of decimals with gaps, 14 of whole numbers, 10 of categories, 1 of dates",
    "european": "mixed, with semicolons, decimal commas and day-first dates",
    "parquet": "mixed, as Parquet",
}
READERS = ("psoengine", "pyarrow", "pandas")


def make_table(shape, rows):
    random = np.random.default_rng(0)
    if shape == "clean":
        return pa.table({f"x{n}": random.normal(0, 100, rows).round(4) for n in range(COLUMNS)})
    cities = pa.array([f"Saint-Étienne {n}" for n in range(40)])
    columns = [
        pa.array(random.normal(0, 100, rows).round(4), mask=random.random(rows) < 0.05) for _ in range(25)
    ]
    columns += [random.integers(0, 10_000, rows) for _ in range(14)]
    columns += [cities.take(random.integers(0, len(cities), rows)) for _ in range(10)]
    days = pa.array(np.datetime64("2020-01-01") + random.integers(0, 1500, rows))
    if shape == "european":
        columns[:25] = [pc.replace_substring(column.cast(pa.string()), ".", ",") for column in columns[:25]]
        days = pc.strftime(days, "%d.%m.%Y")
    return pa.table([*columns, days], names=[f"x{n}" for n in range(COLUMNS)])


def write(shape, rows, path):
    table = make_table(shape, rows)
    if shape == "parquet":
        pyarrow.parquet.write_table(table, path)
    else:
        separator = ";" if shape == "european" else ","
        pyarrow.csv.write_csv(
            table, path, pyarrow.csv.WriteOptions(delimiter=separator, quoting_style="none")
        )


def read(reader, shape, path):
    """The peers are told the separator and the decimal mark; psoengine works them out."""
    separator, decimal = ";," if shape == "european" else ",."
    if reader == "psoengine":
        return read_table(path).frame
    if shape == "parquet":
        return pd.read_parquet(path) if reader == "pandas" else pyarrow.parquet.read_table(path).to_pandas()
    if reader == "pandas":
        return pd.read_csv(path, sep=separator, decimal=decimal)
    return pyarrow.csv.read_csv(
        path,
        parse_options=pyarrow.csv.ParseOptions(delimiter=separator),
        convert_options=pyarrow.csv.ConvertOptions(decimal_point=decimal),
    ).to_pandas()


def resident_bytes(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def measure(reader, shape, path):
    before, start = resident_bytes("VmRSS"), time.process_time()
    frame = read(reader, shape, path)
    seconds = time.process_time() - start
    print(json.dumps([seconds, (resident_bytes("VmHWM") - before) / (8 * frame.size)]))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--readers", nargs="+", choices=READERS, default=READERS)
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        measure(*arguments.measure)
        return
    print(f"| File | Rows | {' | '.join(arguments.readers)} |\n|---|---|{'---|' * len(arguments.readers)}")
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "table"))
        for shape in arguments.shapes:
            for rows in arguments.rows:
                write(shape, rows, path)
                cells = []
                for reader in arguments.readers:
                    output = subprocess.check_output(
                        [sys.executable, __file__, "--measure", reader, shape, path]
                    )
                    cells.append("{:.2f} s, {:.1f}×".format(*json.loads(output)))
                print(f"| {shape} | {rows:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
