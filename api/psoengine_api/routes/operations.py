"""Workers, tokens, health and metrics."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from psoengine.errors import UnavailableError
from psoengine.spec.base import Spec
from psoengine.spec.views import NewToken, Page, Role, Token, Worker
from psoengine.spec.work import Queue
from psoengine_api.routes.common import ServiceNeeded

router = APIRouter(tags=["operations"])
root = APIRouter(tags=["operations"])


class TokenRequest(Spec):
    name: Queue
    role: Role


@router.get("/workers")
def list_workers(service: ServiceNeeded) -> Page[Worker, str]:
    """Workers seen in the last ten minutes."""
    return Page[Worker, str](items=service.roster.listing())


@router.get("/whoami")
async def whoami(request: Request) -> Token:
    token: Token = request.state.token
    return token


@router.post("/tokens", status_code=201)
def create_token(wanted: TokenRequest, service: ServiceNeeded) -> NewToken:
    return service.tokens.create(wanted.name, wanted.role)


@router.get("/tokens")
def list_tokens(service: ServiceNeeded) -> Page[Token, str]:
    return Page[Token, str](items=service.tokens.listing())


@router.delete("/tokens/{name}", status_code=204)
def revoke_token(name: Queue, service: ServiceNeeded) -> None:
    service.tokens.revoke(name)


@root.get("/healthz")
async def health() -> dict[str, str]:
    """The process answers."""
    return {"status": "ok"}


@root.get("/readyz")
def readiness(service: ServiceNeeded) -> dict[str, str]:
    """The database answers too. The broker is left out: results must come in while it is down."""
    try:
        service.database.ping()
    except UnavailableError:
        raise UnavailableError("the database is unavailable") from None  # no token, so no details
    return {"status": "ok"}


@root.get("/metrics", response_class=Response)
def metrics(request: Request) -> Response:
    return Response(request.app.state.metrics.exposition(), media_type=CONTENT_TYPE_LATEST)
