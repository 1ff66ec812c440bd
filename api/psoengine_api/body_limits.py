"""How large a request may be. FastAPI's own limit would answer in plain text, even in place of a 401."""

from starlette.datastructures import Headers
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from psoengine.spec.files import MOST_DEFINITION_BYTES
from psoengine.tables.limits import MAX_FILE_BYTES
from psoengine_api.problems import problem

_MOST_REPORT_BYTES = 32 * 2**20


def _limit_for(path: str) -> int:
    if path == "/api/v1/datasets" or path.startswith("/api/v1/worker/leases/"):
        return MAX_FILE_BYTES
    return _MOST_REPORT_BYTES if path == "/api/v1/worker/report" else MOST_DEFINITION_BYTES


def limit_bodies(app: ASGIApp) -> ASGIApp:
    async def limited(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        if scope["type"] == "http":
            limit = _limit_for(scope["path"])
            if int(Headers(scope=scope).get("content-length", 0)) > limit:
                answer = problem(413, f"the body is larger than this route's limit of {limit // 2**20:,} MiB")
            else:
                answer = RequestBodyLimitMiddleware(app, limit)  # a body sent in chunks declares no length
        await answer(scope, receive, send)

    return limited
