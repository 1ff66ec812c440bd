"""What earlier code stored must open whole, and go on."""

import json
import shutil
import subprocess
import tarfile
from functools import partial
from pathlib import Path

import pytest

from psoengine.settings import Settings
from psoengine.spec.study import StudyChange
from psoengine_api.lifecycle import control
from psoengine_api.service import Service
from tests.stored.make import run_trial, shown


def holds(document, earlier):
    """Whether all that was shown then is shown now. Later releases may add fields."""
    if isinstance(earlier, dict):
        return all(name in document and holds(document[name], value) for name, value in earlier.items())
    if isinstance(earlier, list):
        return len(document) == len(earlier) and all(map(holds, document, earlier))
    return document == earlier and type(document) is type(earlier)


@pytest.mark.parametrize(
    "archive", sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name
)
def test_a_stored_home_opens_and_resumes(archive, tmp_path, request):
    unpack = {"filter": "data"} if hasattr(tarfile, "data_filter") else {}  # from Python 3.11.4
    shutil.unpack_archive(archive, tmp_path, **unpack)
    url = None
    if (tmp_path / "dump.sql").exists():
        postgres = request.getfixturevalue("postgres")
        url = postgres.new_database()
        load = [
            postgres.programs / "psql",
            "--quiet",
            "--set",
            "ON_ERROR_STOP=1",
            "--file",
            tmp_path / "dump.sql",
        ]
        subprocess.run([*load, url], check=True, capture_output=True)
    with Service(Settings(home=tmp_path / "home", database_url=url)) as service:
        for study_id, expected in json.loads((tmp_path / "expected.json").read_text()).items():
            assert holds(shown(service, study_id), expected)
            study = service.control(study_id, control.take_over)
            if study.has_model:
                assert service.model_file(study_id).stat().st_size
                assert service.datasets.path(study.definition["objective"]["dataset"], "").exists()
                continue
            service.control(study_id, partial(control.change, wanted=StudyChange(stop={"trials": 35})))
            while run_trial(service, study.queue):
                pass
            study = service.studies.get(study_id)
            assert (study.state, study.counts.completed) == ("completed", 35)
            points = {repr(trial.params) for trial in service.trials.page(study_id, 100).items}
            assert len(points) == 35 or study.strategy == "large"  # which may repeat a point
