"""Submitting, listing and steering studies."""

from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, Query
from fastapi.responses import FileResponse

from psoengine.spec.base import parse
from psoengine.spec.files import parse_study
from psoengine.spec.study import StudyChange, StudySpec
from psoengine.spec.views import Page, Preview, Study, StudyState, StudySummary
from psoengine.spec.work import Name
from psoengine_api.lifecycle import control
from psoengine_api.routes.common import Limit, ServiceNeeded, StudyId

router = APIRouter(prefix="/studies", tags=["studies"])


@router.post("", status_code=201)
def submit(
    definition: StudySpec, service: ServiceNeeded, idempotency_key: Annotated[Name | None, Header()] = None
) -> Study:
    """Start a study. With an `Idempotency-Key`, sending it again returns the same study."""
    return service.studies.get(service.submissions.submit(definition, idempotency_key))


@router.post("/preview")
def preview(text: Annotated[str, Body(embed=True)], service: ServiceNeeded) -> Preview:
    """Vet a study file, in YAML or JSON, and show its defaults. Nothing is stored."""
    submitted = parse(StudySpec, parse_study(text.encode(errors="replace")))
    study, columns = service.submissions.prepare(submitted)
    return Preview(**columns | {"definition": study.spec.document()})


@router.get("")
def list_studies(
    service: ServiceNeeded,
    limit: Limit = 100,
    after: Annotated[str | None, Query(pattern=r"^[0-9]{1,12}\.[0-9]{1,20}_[0-9a-f]{12}$")] = None,
    state: StudyState | None = None,
    search: Name | None = None,
) -> Page[StudySummary, str]:
    """Newest first. `search` is a part of a name, or an id."""
    return service.studies.page(limit, after, state, search)


@router.get("/{study_id}")
def get_study(study_id: StudyId, service: ServiceNeeded) -> Study:
    return service.studies.get(study_id)


@router.patch("/{study_id}")
def change(study_id: StudyId, wanted: StudyChange, service: ServiceNeeded) -> Study:
    """Change the name, queue, parallelism or stopping rules. New rules reopen a study that has ended."""
    return service.control(study_id, partial(control.change, wanted=wanted))


@router.delete("/{study_id}", status_code=204)
def delete(study_id: StudyId, service: ServiceNeeded) -> None:
    """Remove the study with its trials, checkpoints and model."""
    service.delete(study_id)


@router.post("/{study_id}/pause")
def pause(study_id: StudyId, service: ServiceNeeded) -> Study:
    """Start no more trials. Those in flight finish and count."""
    return service.control(study_id, control.pause)


@router.post("/{study_id}/resume")
def resume(study_id: StudyId, service: ServiceNeeded) -> Study:
    return service.control(study_id, control.resume)


@router.post("/{study_id}/cancel")
def cancel(study_id: StudyId, service: ServiceNeeded) -> Study:
    """End the study, and stop its trials within a heartbeat."""
    return service.control(study_id, control.cancel)


@router.get("/{study_id}/swarm")
def swarm(study_id: StudyId, service: ServiceNeeded) -> dict[str, Any]:
    """Each particle's position, velocity and pbest, with gbest and the diversity."""
    return service.keeper.apply(study_id, lambda study: study.swarm.snapshot())


@router.get("/{study_id}/model", response_class=FileResponse)
def model(study_id: StudyId, service: ServiceNeeded) -> FileResponse:
    """The fitted pipeline, as a joblib file."""
    return FileResponse(service.model_file(study_id), filename=f"{study_id}.joblib")
