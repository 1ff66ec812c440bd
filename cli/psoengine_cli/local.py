"""Runs studies in this process: the server's lifecycle and a worker's crew, with nothing between them."""

import fcntl
import json
import logging
import re
import shlex
import signal
import socket
import statistics
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from psoengine.errors import ConflictError, InputError
from psoengine.objectives.base import Permissions
from psoengine.settings import load_settings
from psoengine.spec.base import parse
from psoengine.spec.files import with_uploads
from psoengine.spec.study import StudyChange, StudySpec
from psoengine.spec.table import TableOptions
from psoengine.spec.views import Study
from psoengine_api.lifecycle import control
from psoengine_api.service import Service
from psoengine_cli import outputs
from psoengine_cli.progress import follow
from psoengine_cli.terminal import print_best, print_error, print_grid, print_json, printable
from psoengine_worker.crew import Crew, Options
from psoengine_worker.process import Confinement

_INTERRUPTED = 130


@dataclass(frozen=True)
class Resources:
    slots: int
    threads: int
    devices: list[str]
    memory_mb: int | None
    folder: Path | None


class LocalRun(ExitStack):
    def __init__(self, resources: Resources, out: Path | None, as_json: bool) -> None:
        super().__init__()
        self._resources, self._out, self._as_json = resources, out, as_json
        outputs.check_folder(out)
        logging.basicConfig(level=logging.ERROR, format="%(message)s")
        logging.getLogger("psoengine_worker.link").setLevel(logging.WARNING)  # such as a full disk
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        self._service = self.enter_context(Service(load_settings()))
        self._service.desk.only = ""

    def start(self, document: dict[str, Any], base: Path) -> int:
        return self._report(self._start(document, base), self._out)

    def resume(self, study_id: str, stop: dict[str, Any]) -> int:
        service = self._service
        spec = parse(StudySpec, service.studies.get(study_id).submitted)
        if not self._origin_file(study_id).exists():
            raise InputError(f"a server runs this study; use `psoengine resume {study_id}`", "--resume")
        origin = outputs.Origin(**json.loads(self._origin_file(study_id).read_text()))
        with self._sole_runner(study_id), self._crew(spec, origin) as crew:
            if stop:
                service.control(study_id, partial(control.change, wanted=parse(StudyChange, {"stop": stop})))
            service.control(study_id, control.take_over)
            self._run(study_id, crew)
        return self._report(
            service.studies.get(study_id), self._out or (Path(origin.out) if origin.out else None)
        )

    def repeat(self, document: dict[str, Any], base: Path, count: int) -> int:
        first = parse(StudySpec, document)
        if first.directions:
            raise InputError("statistics need a single objective", "--repeats")
        runs = []
        for seed in range(first.seed, first.seed + count):
            out = self._out and self._out / f"seed-{seed}"
            name = f"{(first.name or '')[:60]} (seed {seed})"
            study = self._start(document | {"seed": seed, "name": name}, base, out)
            if study.state != "completed":
                return self._report(study, out)
            self._save(study, out)
            runs.append(self._service.studies.best(study.id).model_dump(mode="json") | {"seed": seed})
        values = [run["value"] for run in runs if run["value"] is not None]
        pick = max if study.direction == "maximize" else min
        figures = {
            "best": pick(values, default=None),
            "mean": statistics.fmean(values) if values else None,
            "median": statistics.median(values) if values else None,
            "std": statistics.stdev(values) if len(values) > 1 else None,
        }
        if self._as_json:
            print_json(figures | {"feasible": len(values), "runs": runs})
        else:
            print_best(next(run for run in runs if run["value"] == figures["best"]))
            print(f"\nOver {count} seeds, of which {len(values)} found a feasible point:")
            print_grid(
                ([name.replace("std", "standard deviation"), value] for name, value in figures.items()), "  "
            )
        return 0

    def _start(self, document: dict[str, Any], base: Path, out: Path | None = None) -> Study:
        service, spec = self._service, parse(StudySpec, document)
        if spec.objective.kind == "external":
            raise InputError(
                "an external study needs a server: `psoengine serve`, then `submit`", "objective.kind"
            )
        out = out or self._out
        origin = outputs.Origin(
            str((self._resources.folder or base).absolute()), str(out.absolute()) if out else None, {}
        )

        def upload(path: Path, target: str | None, reading: TableOptions) -> str:
            with path.open("rb") as file:
                dataset = service.datasets.add(file, path.name, reading, target)
            origin.tables[dataset.id] = str(path.absolute())
            return dataset.id

        with self._crew(spec, origin) as crew:
            uploaded = parse(StudySpec, with_uploads(document, base, upload))
            study_id = service.submissions.submit(uploaded, private=True)
            self._origin_file(study_id).parent.mkdir(parents=True, exist_ok=True)
            self._origin_file(study_id).write_text(json.dumps(vars(origin)))
            with self._sole_runner(study_id):
                self._run(study_id, crew)
        return service.studies.get(study_id)

    def _crew(self, spec: StudySpec, origin: outputs.Origin) -> Crew:
        """Whoever runs `tune` chose the study, so the code that it names is allowed."""
        resources, objective = self._resources, spec.objective
        commands = {}
        if objective.kind == "command":
            argv = [objective.command] if isinstance(objective.command, str) else objective.command
            commands[objective.command_name] = argv
        confinement = Confinement(
            folder=(resources.folder or Path(origin.folder)).absolute(),
            import_paths=(Path.cwd(),),
            threads=resources.threads,
            memory_bytes=(resources.memory_mb or 0) * 2**20,
        )
        permissions = Permissions(objective.imports, commands)
        options = Options(
            socket.gethostname(), resources.slots, [spec.queue], permissions, confinement, resources.devices
        )
        crew = Crew(self._service.desk, options)
        crew.prepare(objective.kind)
        return crew

    def _run(self, study_id: str, crew: Crew) -> None:
        service = self._service
        service.desk.only = study_id
        try:
            with service.sweeping(study_id):
                crew.work_locally(service.desk.wait_for_work)
                follow(service, study_id)
        except KeyboardInterrupt:
            crew.link.stop(0)
            with suppress(ConflictError):
                service.control(study_id, control.pause)
        finally:
            crew.link.stop(0)
            service.keeper.announce_work()

    @contextmanager
    def _sole_runner(self, study_id: str) -> Iterator[None]:
        with self._origin_file(study_id).open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ConflictError(f"another `tune` is running study {study_id}") from None
            yield

    def _origin_file(self, study_id: str) -> Path:
        return self._service.files.folder_of(study_id) / "origin.json"

    def _save(self, study: Study, out: Path | None) -> Path | None:
        if out is None and not study.has_model:
            return None
        label = re.sub(r"[^\w-]+", "-", study.name)[:40]
        out = out or Path("psoengine-results", f"{label}-{study.id}")
        origin = outputs.Origin(**json.loads(self._origin_file(study.id).read_text()))
        outputs.save(self._service, study, origin, out)
        return out

    def _report(self, study: Study, out: Path | None) -> int:
        best = self._service.studies.best(study.id).model_dump(mode="json")
        if self._as_json:
            print_json(best)
        elif study.best or not study.error:
            print_best(best)
        if study.state in ("running", "paused"):
            if study.error:
                print_error(study.error)
            print(
                f"\nThe study is kept. Continue it with: psoengine tune --resume {study.id}", file=sys.stderr
            )
            return 1 if study.error else _INTERRUPTED
        stream = sys.stderr if self._as_json else sys.stdout
        if out := self._save(study, out):
            print(f"\nResults: {out}", file=stream)
            if study.has_model:
                model = shlex.quote(str(out / outputs.MODEL))
                print(f"Model:   {model}\nUse it:  psoengine predict {model} NEW_ROWS.csv", file=stream)
        if failed := self._service.trials.page(study.id, 1, state="failed").items:
            first = self._service.trials.get(study.id, failed[0].number)
            if study.error:
                sys.stderr.writelines(f"{printable(line)}\n" for line in (first.log or "").splitlines()[-20:])
            else:
                cause = printable(first.error or "")
                print(f"{study.counts.failed:,} trials failed, the first with: {cause}", file=sys.stderr)
        if study.error:
            print_error(study.error)
        return 0 if study.state == "completed" else 1
