"""The workers' side of the API: all that a worker's token opens."""

from typing import Annotated

from fastapi import APIRouter, Path, UploadFile
from fastapi.responses import FileResponse

from psoengine.spec.work import CONCLUSION, Claim, Heartbeat, HeartbeatReply, Key, Offer, Report
from psoengine_api.routes.common import ServiceNeeded

router = APIRouter(prefix="/worker", tags=["worker protocol"])


@router.post("/claim")
def claim(claim: Claim, service: ServiceNeeded) -> Offer:
    return service.desk.claim(claim)


@router.post("/report")
def report(report: Report, service: ServiceNeeded) -> Offer:
    """The reply follows the commit, and answers the claim in `next`."""
    return service.desk.report(report)


@router.post("/heartbeat")
def worker_heartbeat(heartbeat: Heartbeat, service: ServiceNeeded) -> HeartbeatReply:
    return service.desk.heartbeat(heartbeat)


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
