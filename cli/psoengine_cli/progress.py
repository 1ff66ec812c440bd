"""Follows a local study on the terminal."""

import sys
import time

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from psoengine.spec.views import ENDED, Study
from psoengine_api.service import Service
from psoengine_cli.terminal import printable, show

_POLL_SECONDS = 0.1
_PLAIN_LINE_SECONDS = 10


def follow(service: Service, study_id: str) -> None:
    """Return when the study has ended. Where there is no terminal, print a line now and then."""
    study = service.studies.get(study_id)
    for line in (f"Study {study.id}: {study.name}", *study.notes):
        print(printable(line), file=sys.stderr)
    console = Console(stderr=True)
    columns = (BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=console, auto_refresh=False, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1)
        next_line = 0.0
        while True:
            bar.update(task, completed=_share_done(study), description=_status(study), refresh=True)
            ended = study.state in ENDED or study.error is not None
            if not console.is_terminal and (ended or (study.counts.spent and time.monotonic() > next_line)):
                print(_status(study), file=sys.stderr)
                next_line = time.monotonic() + _PLAIN_LINE_SECONDS
            if ended:
                return
            time.sleep(_POLL_SECONDS)
            study = service.studies.get(study_id)


def _share_done(study: Study) -> float:
    seconds = study.definition.get("stop", {}).get("seconds")
    share = max(study.counts.spent / study.budget, study.elapsed / seconds if seconds else 0)
    return 1 if study.state in ENDED else min(share, 0.99)


def _status(study: Study) -> str:
    stop = study.definition.get("stop", {})
    budget = "" if stop.get("seconds") and not stop.get("trials") else f"/{study.budget:,}"
    parts = [f"{study.counts.spent:,}{budget} trials"]
    if study.counts.failed:
        parts.append(f"{study.counts.failed:,} failed")
    if study.best and study.best.value is not None:
        parts.append(f"best {show(study.best.value)}")
    if study.state == "paused":
        parts.append("paused")
    elif study.state == "running" and study.stop_reason:
        parts.append("fitting the final model")
    return ", ".join(parts)
