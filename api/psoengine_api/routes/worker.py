"""The workers' side of the API: all that a worker's token opens."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, UploadFile
from fastapi.responses import FileResponse

from psoengine.spec.work import CONCLUSION, Claim, Heartbeat, HeartbeatReply, Key, Offer, Report
from psoengine_api.admission import Admission
from psoengine_api.routes.common import ServiceNeeded

router = APIRouter(prefix="/worker", tags=["worker protocol"])


def _admission(request: Request) -> Admission:
    admission: Admission = request.app.state.admission
    return admission


@router.post("/claim")
async def claim(claim: Claim, request: Request) -> Offer:
    return await _admission(request).claim(claim)


@router.post("/report")
async def report(report: Report, request: Request) -> Offer:
    """The reply follows the commit, and answers the claim in `next`."""
    return await _admission(request).report(report)


@router.post("/heartbeat")
async def worker_heartbeat(heartbeat: Heartbeat, request: Request) -> HeartbeatReply:
    return await _admission(request).heartbeat(heartbeat)


@router.get("/leases/{lease_id}/files/{digest}", response_class=FileResponse)
def fetch_file(lease_id: Key, digest: Key, service: ServiceNeeded) -> FileResponse:
    return FileResponse(service.desk.fetch(lease_id, digest))


@router.post("/leases/{lease_id}/trials/{number}/file")
def upload_file(
    lease_id: Key,
    number: Annotated[int, Path(ge=CONCLUSION, lt=2**31)],
    file: UploadFile,
    service: ServiceNeeded,
) -> str:
    return service.desk.upload(lease_id, number, file.file)
