"""Reading trials, and asking for and telling them from outside."""

from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from psoengine.errors import ConflictError
from psoengine.spec.views import Asked, LoggedTrial, Page, Trial, TrialState
from psoengine.spec.work import Ask, Renewal, Tell
from psoengine_api.export import trials_csv
from psoengine_api.lifecycle import external
from psoengine_api.routes.common import Limit, ServiceNeeded, StudyId, TrialId
from psoengine_api.store.trial_views import SortKey

router = APIRouter(tags=["trials"])


@router.get("/studies/{study_id}/trials")
def list_trials(
    study_id: StudyId,
    service: ServiceNeeded,
    limit: Limit = 100,
    after: Annotated[int | None, Query(ge=-1, lt=2**31)] = None,
    state: TrialState | None = None,
    sort: SortKey = "number",
    order: Literal["asc", "desc"] = "asc",
) -> Page[Trial, int]:
    """Sorting by `value` or `seconds` leaves out the trials that have none."""
    return service.trials.page(study_id, limit, after, state, sort, descending=order == "desc")


@router.get("/studies/{study_id}/trials.csv", response_class=StreamingResponse)
def export_trials(study_id: StudyId, service: ServiceNeeded) -> StreamingResponse:
    lines = trials_csv(service.studies.get(study_id), service.trials)
    disposition = {"Content-Disposition": f'attachment; filename="{study_id}-trials.csv"'}
    return StreamingResponse(lines, media_type="text/csv", headers=disposition)


@router.get("/trials/{trial_id}")
def get_trial(trial: TrialId, service: ServiceNeeded) -> LoggedTrial:
    """One trial, with the end of its output."""
    return service.trials.get(*trial)


@router.post("/studies/{study_id}/ask")
def ask(study_id: StudyId, service: ServiceNeeded, request: Ask | None = None) -> Asked:
    """Lease trials of an `external` study. None may be free for now, though `done` is still false."""
    return service.keeper.apply(study_id, partial(external.ask, request=request or Ask()))


@router.post("/trials/{trial_id}/tell")
def tell(trial: TrialId, told: Tell, service: ServiceNeeded) -> LoggedTrial:
    """Report a result. Telling it again is harmless; a superseded attempt gets 409."""
    study_id, number = trial
    service.keeper.apply(study_id, partial(external.tell, number=number, told=told, records=service.records))
    return service.trials.get(study_id, number)


@router.post("/trials/{trial_id}/heartbeat")
def heartbeat(trial: TrialId, renewal: Renewal, service: ServiceNeeded) -> LoggedTrial:
    """Start the trial's lease afresh. 409 means that the trial is no longer wanted."""
    study_id, number = trial
    shown = service.trials.get(study_id, number)
    lease = service.keeper.apply(
        study_id, lambda study: external.lease_to_renew(study, number, renewal.attempt)
    )
    if not service.roster.renew([lease]):
        raise ConflictError(f"the lease of trial {number} has run out")
    return shown
