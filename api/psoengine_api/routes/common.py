"""What routes share."""

import re
from typing import Annotated

from fastapi import Depends, Query, Request

from psoengine.errors import NotFoundError
from psoengine_api.service import Service
from psoengine_api.store.records import no_such_study


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _study_id(study_id: str) -> str:
    if not re.fullmatch("[0-9a-f]{12}", study_id):
        raise no_such_study(study_id)
    return study_id


async def _trial_id(trial_id: str) -> tuple[str, int]:
    parts = re.fullmatch("([0-9a-f]{12})-([0-9]{1,9})", trial_id)
    if parts is None:
        raise NotFoundError(f"there is no trial {trial_id!r}")
    return parts[1], int(parts[2])


ServiceNeeded = Annotated[Service, Depends(_service)]
StudyId = Annotated[str, Depends(_study_id)]
TrialId = Annotated[tuple[str, int], Depends(_trial_id)]
Limit = Annotated[int, Query(ge=1, le=1_000)]
