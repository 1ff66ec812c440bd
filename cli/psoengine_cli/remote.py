"""The commands that talk to a server, found by PSOENGINE_URL and PSOENGINE_TOKEN or else in the home."""

import json
import sys
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

import typer

from psoengine_cli import definition as flags
from psoengine_cli import tables
from psoengine_cli.terminal import pairs, print_best, print_error, print_grid, print_json, printable, show

if TYPE_CHECKING:
    from psoengine.client import Client
    from psoengine.connection import Connection

StudyId = Annotated[str, typer.Argument(metavar="ID", help="The study.")]
Wait = Annotated[bool, typer.Option("--wait", help="Wait for the study to end, and show its best.")]
State = Annotated[str | None, typer.Option(help="Only those in this state.")]
tokens = typer.Typer(help="Make, list and revoke named tokens.", no_args_is_help=True)


def _client() -> "Client":
    from psoengine.client import Client

    return Client()


def _connection() -> "Connection":
    from psoengine.connection import Connection

    return Connection()


def submit(
    source: Annotated[
        str, typer.Argument(help="A table, builtin:iris, or a study file.", metavar="TABLE|STUDY.yaml")
    ],
    target: flags.Target = None,
    estimator: flags.Estimator = None,
    task: flags.Task = None,
    scoring: flags.Scoring = None,
    group: flags.Group = None,
    trials: flags.Trials = None,
    seconds: flags.Seconds = None,
    seed: flags.Seed = None,
    queue: Annotated[str | None, typer.Option(metavar="NAME", help="Which workers may run it.")] = None,
    wait: Wait = False,
    as_json: flags.AsJson = False,
    types: tables.Types = None,
    drop: tables.Drop = None,
    encoding: tables.Encoding = None,
    separator: tables.Separator = None,
    decimal: tables.Decimal = None,
    date_order: tables.DateOrder = None,
    sheet: tables.Sheet = None,
    header_row: tables.HeaderRow = None,
) -> None:
    """Start a study on the server, and print its id."""
    objective = flags.given(target=target, estimator=estimator, task=task, scoring=scoring, group=group)
    objective |= tables.reading_options(
        types, drop, encoding, separator, decimal, date_order, sheet, header_row
    )
    document, folder = flags.define(source, objective, flags.given(trials=trials, seconds=seconds), seed)
    study = _client().submit(document | flags.given(queue=queue), folder)
    waiting = [f"It waits for {study['waiting']}."] if study["waiting"] not in (None, "a free worker") else []
    for note in study["notes"] + waiting:
        print(printable(note), file=sys.stderr)
    if wait:
        print(f"Waiting for study {study['id']}.", file=sys.stderr)
        best(study["id"], wait, as_json)
    elif as_json:
        print_json(study)
    else:
        print(study["id"])


def list_studies(state: State = None, as_json: flags.AsJson = False) -> None:
    """List the studies, newest first."""
    studies = _client().studies(state)
    if as_json:
        print_json(studies)
        return
    rows: list[list[Any]] = [["ID", "NAME", "STATE", "TRIALS", "BEST", ""]]
    for study in studies:
        spent = sum(study["counts"][each] for each in ("completed", "pruned", "failed"))
        remark = f"waits for {study['waiting']}" if study["waiting"] else study["error"]
        value = (study["best"] or {}).get("value")
        rows.append([study["id"], study["name"], study["state"], f"{spent}/{study['budget']}", value, remark])
    print_grid(rows)


def best(study_id: StudyId, wait: Wait = False, as_json: flags.AsJson = False) -> None:
    """Show a study's best trial so far."""
    found = _client().wait(study_id) if wait else _client().best(study_id)
    (print_json if as_json else print_best)(found)
    if found["error"]:
        print_error(found["error"])
    if wait and found["state"] != "completed":
        raise typer.Exit(1)


def trials(
    study_id: StudyId,
    state: State = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first N.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Save them all as CSV instead.")] = None,
    as_json: flags.AsJson = False,
) -> None:
    """List a study's trials."""
    if csv:
        _client().download_trials(study_id, csv)
        return
    found = islice(_client().trials(study_id, state), limit)
    if as_json:
        print_json(list(found))
        return
    print(f"{'NUMBER':<8}{'STATE':<11}{'VALUE':<14}PARAMS")
    for trial in found:
        value = "" if trial["value"] is None else show(trial["value"])
        error = f"  ({printable(trial['error'])})" if trial["error"] else ""
        print(f"{trial['number']:<8}{trial['state']:<11}{value:<14}{pairs(trial['params'])}{error}")


def model(study_id: StudyId, file: Annotated[Path, typer.Argument(help="Where to save it.")]) -> None:
    """Download a completed study's model."""
    _client().download_model(study_id, file)


def pause(study_id: StudyId) -> None:
    """Start no more trials; those in flight finish."""
    _print_state(_client().pause(study_id))


def resume(study_id: StudyId, trials: flags.Trials = None, seconds: flags.Seconds = None) -> None:
    """Continue a paused study or, with a larger budget, one that has ended."""
    client, stop = _client(), flags.given(trials=trials, seconds=seconds)
    study = client.update(study_id, stop=stop) if stop else None
    _print_state(study if study and study["state"] != "paused" else client.resume(study_id))


def cancel(study_id: StudyId) -> None:
    """End a study and stop its trials."""
    _print_state(_client().cancel(study_id))


def delete(
    study_id: StudyId, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False
) -> None:
    """Remove a study with its trials and model."""
    client = _client()
    if not yes:
        typer.confirm(
            f"Delete {printable(client.study(study_id)['name'])} with its trials and model?", abort=True
        )
    client.delete(study_id)


def workers(as_json: flags.AsJson = False) -> None:
    """List the workers seen lately."""
    found = _client().workers()
    if as_json:
        print_json(found)
        return
    rows = [
        [each["name"], f"{len(each['running'])}/{each['slots']}", ",".join(each["queues"]), each["last_seen"]]
        for each in found
    ]
    print_grid([["NAME", "BUSY", "QUEUES", "LAST SEEN"], *rows])


def datasets(
    delete: Annotated[
        str | None, typer.Option(metavar="ID", help="Remove this one, if no study uses it.")
    ] = None,
) -> None:
    """List the stored tables."""
    if delete:
        _client().delete_dataset(delete)
    else:
        print_grid(
            [
                ["ID", "NAME", "ROWS"],
                *([each["id"], each["name"], each["rows"]] for each in _client().datasets()),
            ]
        )


def dashboard() -> None:
    """Print a link that opens the dashboard, signed in."""
    connection = _connection()
    print(f"{connection.url}/#token={quote(connection.token)}")


def _print_state(study: dict[str, Any]) -> None:
    print(f"Study {study['id']} is {study['state']}.")


@tokens.command("create")
def create_token(name: str, role: Annotated[str, typer.Option(help="admin, read or worker.")]) -> None:
    """Make a token and print it. It cannot be shown again."""
    print(json.loads(_connection().call("POST", "/tokens", {"name": name, "role": role}))["token"])


@tokens.command("list")
def list_tokens() -> None:
    """List the named tokens."""
    found = json.loads(_connection().call("GET", "/tokens"))["items"]
    print_grid(
        [["NAME", "ROLE", "CREATED"], *([each["name"], each["role"], each["created_at"]] for each in found)]
    )


@tokens.command("revoke")
def revoke_token(name: str) -> None:
    """Revoke a token, with effect from the next request."""
    _connection().call("DELETE", f"/tokens/{quote(name, safe='')}")


COMMANDS: dict[str, Callable[..., None]] = {"list": list_studies} | {
    command.__name__: command
    for command in (submit, best, trials, model, pause, resume, cancel, delete, workers, datasets, dashboard)
}
