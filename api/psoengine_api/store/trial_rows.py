"""Writes many trials at once."""

from functools import cache
from typing import Any

from pydantic_core import to_json
from sqlalchemy import (
    Connection,
    Executable,
    Text,
    bindparam,
    cast,
    column,
    func,
    insert,
    literal,
    select,
    update,
)
from sqlalchemy.dialects import postgresql

from psoengine_api.store.schema import JsonText, trials

Values = dict[str, Any]
_ADD = insert(trials)
_CHANGE = update(trials).where(trials.c.study_id == bindparam("study"), trials.c.number == bindparam("trial"))
_KEYS = {"study": "study_id", "trial": "number"}
_JSON_COLUMNS = [each.name for each in trials.c if isinstance(each.type, JsonText)]


def add_trials(connection: Connection, rows: list[Values]) -> None:
    _write(connection, _ADD, rows)


def change_trials(connection: Connection, rows: list[Values]) -> None:
    """Each row has the same columns, and names its trial by `study` and `trial`."""
    _write(connection, _CHANGE, rows)


def _write(connection: Connection, statement: Executable, rows: list[Values]) -> None:
    if len(rows) > 1 and connection.dialect.name == "postgresql":
        # psycopg would send a statement a row, which costs more than all else in a cheap trial.
        nested = [name for name in _JSON_COLUMNS if name in rows[0]]
        flat = [row | {name: JsonText.encode(row[name]) for name in nested} for row in rows]
        connection.execute(_from_document(tuple(rows[0])), {"document": to_json(flat).decode()})
    elif rows:
        connection.execute(statement, rows)


@cache
def _from_document(fields: tuple[str, ...]) -> Executable:
    """An upsert even for changes, since that goes by the primary key whatever the planner believes."""
    targets = {field: trials.c[_KEYS.get(field, field)] for field in fields}
    source = (
        func.json_to_recordset(cast(bindparam("document", type_=Text), postgresql.JSON))
        .table_valued(*(column(field, target.type) for field, target in targets.items()))
        .render_derived(with_types=True)
    )
    given = {target.name: source.c[field] for field, target in targets.items()}
    # The proposed row must be whole, even though the stored one keeps these columns.
    whole: dict[str, Any] = {"state": literal(""), "attempts": literal(0), "params": literal("")} | given
    upsert = postgresql.insert(trials).from_select(list(whole), select(*whole.values()))
    changes = {name: upsert.excluded[name] for name in given if name not in _KEYS.values()}
    return upsert.on_conflict_do_update(index_elements=list(_KEYS.values()), set_=changes)
