"""The folder of results that `tune` leaves."""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from psoengine.errors import InputError
from psoengine.spec.files import dump_study
from psoengine.spec.views import Study
from psoengine_api.dashboard.report import report_html
from psoengine_api.export import trials_csv
from psoengine_api.service import Service
from psoengine_cli.terminal import printable

MODEL = "model.joblib"
_BEST = "best.json"
_TRIALS = "trials.csv"
_STUDY = "study.yaml"
_REPORT = "report.html"
_HEADING = "# Repeat this study with: psoengine tune"


@dataclass
class Origin:
    """What `tune` knows of a study beyond its definition, kept for `--resume`."""

    folder: str
    out: str | None
    tables: dict[str, str]
    """The path of each dataset, by its id."""


def check_folder(out: Path | None) -> None:
    """Refuse now what would fail, or overwrite someone's own files, after the search."""
    if out is None:
        return
    nearest = next(folder for folder in (out.absolute(), *out.absolute().parents) if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that can be written to", "--out")
    repeats_a_run = (out / _STUDY).is_file() and (out / _STUDY).read_bytes().startswith(_HEADING.encode())
    for name in () if repeats_a_run else (MODEL, _BEST, _TRIALS, _STUDY, _REPORT):
        if (out / name).exists():
            raise InputError(f"{out / name} would be overwritten, and `tune` did not write it", "--out")


def save(service: Service, study: Study, origin: Origin, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    (out / _STUDY).write_text(_repeat_file(study, origin), encoding="utf-8")
    best = service.studies.best(study.id)
    (out / _BEST).write_text(best.model_dump_json(indent=2), encoding="utf-8")
    with (out / _TRIALS).open("w", encoding="utf-8", newline="") as file:
        file.writelines(trials_csv(study, service.trials))
    if study.has_model:
        shutil.copyfile(service.model_file(study.id), out / MODEL)
    else:
        (out / MODEL).unlink(missing_ok=True)  # an earlier run's would pass for this one's
    (out / _REPORT).write_text(report_html(service, study), encoding="utf-8")


def _repeat_file(study: Study, origin: Origin) -> str:
    document = dict(study.submitted)
    for field in ("objective", "warm_start"):
        if path := origin.tables.get((document.get(field) or {}).get("dataset", "")):
            document[field] = document[field] | {"dataset": path}
    folder = f" --folder {shlex.quote(origin.folder)}" if study.kind in ("python", "command") else ""
    return f"{_HEADING} {_STUDY}{printable(folder)}\n{dump_study(document)}"
