"""`psoengine tune`: a whole study on this machine."""

from pathlib import Path
from typing import Annotated

import typer

from psoengine.errors import InputError
from psoengine_cli import definition as flags
from psoengine_cli import tables
from psoengine_cli.serving import Devices, MemoryLimit, Threads, default_slots, device_list


def tune(
    source: Annotated[
        str | None, typer.Argument(help="A table, builtin:iris, or a study file.", metavar="TABLE|STUDY.yaml")
    ] = None,
    target: flags.Target = None,
    estimator: flags.Estimator = None,
    task: flags.Task = None,
    scoring: flags.Scoring = None,
    group: flags.Group = None,
    trials: flags.Trials = None,
    seconds: flags.Seconds = None,
    seed: flags.Seed = None,
    workers: Annotated[
        int | None,
        typer.Option(min=1, max=1_000, metavar="N", help="Trials at a time; by default one a core."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="For the results; by default under psoengine-results.")
    ] = None,
    resume: Annotated[
        str | None, typer.Option(metavar="ID", help="Continue a study; --trials and --seconds extend it.")
    ] = None,
    repeats: Annotated[
        int | None, typer.Option(min=1, max=1_000, metavar="N", help="Run N seeds and give their statistics.")
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option(
            exists=True, file_okay=False, help="Where your code runs; by default the study file's folder."
        ),
    ] = None,
    as_json: flags.AsJson = False,
    threads: Threads = 1,
    devices: Devices = None,
    memory_mb: MemoryLimit = None,
    types: tables.Types = None,
    drop: tables.Drop = None,
    encoding: tables.Encoding = None,
    separator: tables.Separator = None,
    decimal: tables.Decimal = None,
    date_order: tables.DateOrder = None,
    sheet: tables.Sheet = None,
    header_row: tables.HeaderRow = None,
) -> None:
    """Tune a model on a table, or run a study file. Nothing needs to be started first."""
    objective = flags.given(target=target, estimator=estimator, task=task, scoring=scoring, group=group)
    objective |= tables.reading_options(
        types, drop, encoding, separator, decimal, date_order, sheet, header_row
    )
    stop = flags.given(trials=trials, seconds=seconds)
    if resume and (source or objective or repeats or seed is not None):
        raise InputError(
            "a resumed study keeps its definition; only --trials and --seconds change it", "--resume"
        )
    if not (resume or source):
        raise InputError("give a table and --target, a study file, or --resume ID")
    defined = flags.define(source, objective, stop, seed) if source else None

    from psoengine_cli.local import LocalRun, Resources

    gpus = device_list(devices)
    resources = Resources(workers or default_slots(gpus, threads), threads, gpus, memory_mb, folder)
    with LocalRun(resources, out, as_json) as run:
        if defined is None:
            status = run.resume(resume or "", stop)
        else:
            status = run.repeat(*defined, repeats) if repeats else run.start(*defined)
    raise typer.Exit(status)
