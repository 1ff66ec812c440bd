"""The commands that run a server or a worker."""

import os
import shlex
import socket
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from psoengine.errors import InputError

if TYPE_CHECKING:
    from psoengine_worker.crew import Options

Threads = Annotated[
    int, typer.Option(min=1, metavar="N", help="Threads that each trial's libraries may use.")
]
Devices = Annotated[str | None, typer.Option(metavar="0,1", help="GPUs to share out, one to each slot.")]
MemoryLimit = Annotated[
    int | None, typer.Option(min=1, metavar="MB", help="Fail a trial that needs more memory.")
]
Allow = Annotated[
    list[str] | None, typer.Option(metavar="MODULE", help="Let studies call code defined there. Repeatable.")
]
AllowCommand = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=ARGV", help="Let studies run a program by that name. Repeatable."),
]
Queues = Annotated[
    list[str] | None, typer.Option("--queue", metavar="NAME", help="Instead of `default`. Repeatable.")
]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_slots(gpus: list[str], threads: int) -> int:
    return len(gpus) or max(_cores() // threads, 1)


def device_list(devices: str | None) -> list[str]:
    return (devices or "").replace(",", " ").split()


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="0 takes any free port.")] = 8000,
    workers: Annotated[
        int | None,
        typer.Option(
            min=0, max=1_000, metavar="N", help="Local slots: one a core, or none if a broker is set."
        ),
    ] = None,
    allow: Allow = None,
    allow_command: AllowCommand = None,
    queue: Queues = None,
    threads: Threads = 1,
    devices: Devices = None,
    memory_mb: MemoryLimit = None,
) -> None:
    """Serve the API and the dashboard."""
    from psoengine.logs import configure_logs
    from psoengine.settings import load_settings
    from psoengine_cli.server import run_server

    settings = load_settings()
    configure_logs(settings.log_level)
    options = _options(None, workers, allow, allow_command, queue, threads, devices, memory_mb)
    has_slots = not settings.broker_url if workers is None else workers > 0
    run_server(settings, host, port, options if has_slots else None)


def worker(
    concurrency: Annotated[
        int | None,
        typer.Option(min=1, max=1_000, metavar="N", help="Slots; by default one a core or device."),
    ] = None,
    threads: Threads = 1,
    queue: Queues = None,
    allow: Allow = None,
    allow_command: AllowCommand = None,
    devices: Devices = None,
    memory_mb: MemoryLimit = None,
    name: Annotated[str | None, typer.Option(help="Shown with its trials; by default host:pid.")] = None,
) -> None:
    """Run trials as a Celery worker. Needs PSOENGINE_BROKER_URL, PSOENGINE_URL and PSOENGINE_TOKEN."""
    from contextlib import suppress

    from psoengine.connection import Connection
    from psoengine.errors import UnavailableError
    from psoengine.logs import configure_logs
    from psoengine.settings import load_settings
    from psoengine_worker import celery_app
    from psoengine_worker.crew import Crew
    from psoengine_worker.gateway import HttpGateway

    settings = load_settings()
    if not settings.broker_url:
        raise InputError(
            "must be set, as for the server; without Redis, use `serve --workers N`", "PSOENGINE_BROKER_URL"
        )
    configure_logs(settings.log_level)
    options = _options(name, concurrency, allow, allow_command, queue, threads, devices, memory_mb)
    crew = Crew(HttpGateway(Connection(), settings.home), options)
    with suppress(UnavailableError):  # a server may start later, but a wrong token will not mend itself
        crew.link.beat()
    raise typer.Exit(celery_app.run(settings.broker_url, crew))


def make_secrets(
    folder: Annotated[Path, typer.Argument(help="Gets the subfolders server, worker, postgres and redis.")],
    postgres: Annotated[str, typer.Option(metavar="HOST:PORT")] = "postgres:5432",
    redis: Annotated[str, typer.Option(metavar="HOST:PORT")] = "redis:6379",
) -> None:
    """Generate a cluster's passwords and tokens, once. Each part's subfolder holds only what it needs."""
    from psoengine_api.access import write_once
    from psoengine_api.store.tokens import new_secret

    def keep(part: str, name: str, content: str) -> str:
        (folder / part).mkdir(parents=True, exist_ok=True)
        # Each part runs as its own user, so it is the folder above that keeps others out.
        return write_once(folder / part / name, content, mode=0o644)

    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    database_password = keep("postgres", "password", new_secret())
    broker_password = keep("redis", "password", new_secret())
    keep("redis", "redis.conf", f'requirepass {broker_password}\nsave ""\n')
    keep(
        "server", "psoengine_database_url", f"postgresql://psoengine:{database_password}@{postgres}/postgres"
    )
    keep("server", "psoengine_token", new_secret())
    keep("worker", "psoengine_token", keep("server", "psoengine_worker_token", new_secret()))
    for part in ("server", "worker"):
        keep(part, "psoengine_broker_url", f"redis://:{broker_password}@{redis}/0")


def _options(
    name: str | None,
    slots: int | None,
    allow: list[str] | None,
    allow_command: list[str] | None,
    queues: list[str] | None,
    threads: int,
    devices: str | None,
    memory_mb: int | None,
) -> "Options":
    from psoengine.objectives.base import Permissions
    from psoengine_worker.crew import Options
    from psoengine_worker.process import Confinement

    for module in allow or ():
        if module.endswith(".py") or "/" in module or ":" in module:
            raise InputError(f"give a module's name, such as train for train.py (got {module!r})", "--allow")
    gpus = device_list(devices)
    return Options(
        name=name or f"{socket.gethostname()}:{os.getpid()}",
        slots=slots or default_slots(gpus, threads),
        queues=[queue for names in queues or ["default"] for queue in names.split(",")],
        permissions=Permissions(allow or (), dict(map(_named_command, allow_command or ()))),
        confinement=Confinement(Path.cwd(), threads=threads, memory_bytes=(memory_mb or 0) * 2**20),
        devices=gpus,
    )


def _named_command(setting: str) -> tuple[str, list[str]]:
    name, _, line = setting.partition("=")
    try:
        argv = shlex.split(line)
    except ValueError as error:
        raise InputError(f"{error} in {setting!r}", "--allow-command") from None
    if name.split() != [name] or not argv:
        raise InputError(
            f"must be NAME=ARGV, such as 'train=node train.js' (got {setting!r})", "--allow-command"
        )
    return name, argv
