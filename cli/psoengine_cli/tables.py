"""The commands that read a table without running a study, and the flags that say how."""

import io
import json
import sys
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from psoengine.errors import InputError

if TYPE_CHECKING:
    from psoengine.spec.table import TableOptions
    from psoengine.tables import Table


def _flag(name: str, text: str, metavar: str) -> Any:
    return typer.Option(
        name, help=text, metavar=metavar, rich_help_panel="Reading the table", show_default=False
    )


Types = Annotated[
    list[str] | None,
    _flag("--type", "A column's type: number, category, date or text. Repeatable.", "COLUMN=TYPE"),
]
Drop = Annotated[list[str] | None, _flag("--drop", "Leave a column out. Repeatable.", "COLUMN")]
Encoding = Annotated[str | None, _flag("--encoding", "Such as utf-8 or cp1252.", "NAME")]
Separator = Annotated[str | None, _flag("--separator", "Such as ';' or tab.", "SIGN")]
Decimal = Annotated[str | None, _flag("--decimal", "The decimal mark: '.' or ','.", "SIGN")]
DateOrder = Annotated[str | None, _flag("--date-order", "How to read 01/02/03: dmy, mdy or ymd.", "ORDER")]
Sheet = Annotated[str | None, _flag("--sheet", "A workbook's sheet, by name or position.", "SHEET")]
HeaderRow = Annotated[int | None, _flag("--header-row", "The row of column names, from 1; 0 for none.", "N")]


def reading_options(
    types: list[str] | None = None,
    drop: list[str] | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> dict[str, Any]:
    """The flags that were given, as fields of an objective."""
    columns = {}
    for setting in types or ():
        name, equals, kind = setting.rpartition("=")
        if not equals:
            raise InputError(f"must be COLUMN=TYPE, such as zip=category (got {setting!r})", "--type")
        columns[name] = kind.strip().lower()
    fields = {
        "columns": columns | dict.fromkeys(drop or (), "drop") or None,
        "encoding": encoding,
        "separator": separator,
        "decimal": decimal,
        "date_order": date_order,
        "sheet": sheet,
        "header_row": header_row,
    }
    return {name: value for name, value in fields.items() if value is not None}


def inspect(
    table: Annotated[str, typer.Argument(help="A CSV, TSV, Excel or Parquet file, or builtin:iris.")],
    target: Annotated[str | None, typer.Option(help="The column to predict.", metavar="COLUMN")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
    types: Types = None,
    drop: Drop = None,
    encoding: Encoding = None,
    separator: Separator = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
) -> None:
    """Show how a table is understood: its rows, and each column's type and gaps."""
    options = _parse(
        reading_options(types, drop, encoding, separator, decimal, date_order, sheet, header_row)
    )
    from psoengine import tables

    if table.startswith("builtin:"):
        read = tables.builtin_table(table)
    else:
        read = tables.read_table(_existing(Path(table)), options, target=target)
    if as_json:
        print(json.dumps(read.summary(), indent=2))
    else:
        _show(read)


def predict(
    model: Annotated[Path, typer.Argument(help="A model that `tune` saved. Load only files that you trust.")],
    table: Annotated[Path, typer.Argument(help="New rows, with the columns that the model was trained on.")],
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add each class's probability.")
    ] = False,
    types: Types = None,
    encoding: Encoding = None,
    separator: Separator = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    sheet: Sheet = None,
    header_row: HeaderRow = None,
) -> None:
    """Predict the target for new rows, and print the result as CSV."""
    options = _parse(
        reading_options(types, None, encoding, separator, decimal, date_order, sheet, header_row)
    )
    model, table = _existing(model), _existing(table)
    from psoengine.models import predict_table
    from psoengine.tables.export import write_csv
    from psoengine_cli.terminal import printable

    frame = predict_table(model, table, options, probabilities)
    for note in frame.attrs["notes"]:
        typer.echo(printable(note), err=True)
    columns = [column.astype(object).where(column.notna(), None).tolist() for _, column in frame.items()]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    write_csv(sys.stdout, chain([frame.columns], zip(*columns, strict=True)))


def _parse(fields: dict[str, Any]) -> "TableOptions":
    from psoengine.spec.base import parse
    from psoengine.spec.table import TableOptions

    return parse(TableOptions, fields)


def _existing(path: Path) -> Path:
    if not path.exists():
        raise InputError(f"there is no file {str(path)!r}")
    return path


def _show(table: "Table") -> None:
    from rich.console import Console
    from rich.table import Table as Grid

    from psoengine_cli.terminal import printable

    grid = Grid(box=None, pad_edge=False)
    for heading in ("Column", "Type", "Missing", "Values"):
        grid.add_column(heading, justify="right" if heading == "Missing" else "left", overflow="fold")
    for column in table.columns:
        kind = column.type + (", target" if column.name == table.target else "")
        values = _describe(table.frame[column.name].dropna(), column.type)
        grid.add_row(printable(column.name), kind, f"{column.missing:,}", printable(values))
    facts = [f"{name.replace('_', ' ')} {value!r}" for name, value in table.reading["file"].items() if value]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    console = Console(markup=False, emoji=False, highlight=False)
    console.print(f"{len(table.frame):,} rows, {len(table.columns):,} columns; {', '.join(facts)}\n")
    console.print(grid)
    for note in table.notes:
        console.print(printable(note))


def _describe(values: Any, kind: str) -> str:
    if values.empty:
        return ""
    if kind == "number":
        return f"{values.min():.10g} to {values.max():.10g}"
    if kind == "date":
        return f"{values.min()} to {values.max()}".replace(" 00:00:00", "")
    counts = values.value_counts()
    commonest = ", ".join(str(value)[:24] for value in counts.index[:3])
    return f"{len(counts):,} distinct: {commonest}" + (", …" if len(counts) > 3 else "")
