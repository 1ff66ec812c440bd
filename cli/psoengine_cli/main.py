"""The entry point. Commands import what they need when they run, so that `--help` is quick."""

import os
import sys
from collections.abc import Callable

import typer

from psoengine.errors import EXPLAINED_ERRORS, InputError
from psoengine_cli import remote, serving, tables, tune
from psoengine_cli.terminal import print_error

app = typer.Typer(
    help="Tune hyperparameters with a guided particle swarm.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("psoengine"))
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", help="Show the version.", callback=_show_version, is_eager=True
    ),
) -> None:
    pass


command: Callable[..., None]
for command in (tune.tune, tables.inspect, tables.predict):
    app.command(rich_help_panel="On this machine")(command)
for command in (serving.serve, serving.worker):
    app.command(rich_help_panel="Running a service")(command)
app.command("secrets", rich_help_panel="Running a service")(serving.make_secrets)
app.add_typer(remote.tokens, name="token", rich_help_panel="Running a service")
for name, command in remote.COMMANDS.items():
    app.command(name, rich_help_panel="Against a server")(command)


def main() -> None:
    # The guide's matrices are too small to gain from threads, which would only fight the trials for cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app()
    except (*EXPLAINED_ERRORS, OSError) as error:
        lines = error.faults if isinstance(error, InputError) else [error]
        for line in lines:
            print_error(str(line))
        sys.exit(2 if isinstance(error, InputError) else 1)
