"""Who may call what. Checked before a request's body is read, so that no stranger can upload anything."""

import hmac
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from psoengine.errors import InputError, UnavailableError
from psoengine.settings import Settings
from psoengine.spec.views import Role, Token
from psoengine_api.body_limits import limit_bodies
from psoengine_api.problems import problem
from psoengine_api.store.tokens import Tokens, new_secret


def write_once(path: Path, content: str, mode: int = 0o600) -> str:
    """Create the file unless it exists, and return what it holds. Safe between racing processes."""
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(content)
            draft.flush()
            os.fchmod(draft.fileno(), mode)
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                path.hardlink_to(draft.name)
    return path.read_text().strip()


def admin_token(settings: Settings) -> str:
    token = settings.token or write_once(settings.token_file, new_secret())
    if not token:
        raise InputError(f"{settings.token_file} is empty; delete it to get a new token")
    return token


def roles_for(method: str, path: str) -> tuple[Role, ...] | None:
    """None for what needs no token: pages and checks that hold no data."""
    if path.startswith("/api/v1/worker/"):
        return ("admin", "worker")
    if not path.startswith(("/api/", "/metrics")):
        return None
    if method in ("GET", "HEAD") and not path.startswith("/api/v1/tokens"):
        return ("admin", "read")
    return ("admin",)


class AccessMiddleware:
    def __init__(self, app: ASGIApp, settings: Settings, tokens: Tokens) -> None:
        self._app = limit_bodies(app)
        self._tokens = tokens
        self._fixed = [(admin_token(settings), Token(name="admin", role="admin"))]
        if settings.worker_token:
            self._fixed.append((settings.worker_token, Token(name="worker", role="worker")))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http" and (roles := roles_for(scope["method"], scope["path"])):
            answer = await self._refusal(scope, roles) or self._app
        await answer(scope, receive, send)

    async def _refusal(self, scope: Scope, roles: tuple[Role, ...]) -> ASGIApp | None:
        scheme, _, secret = Headers(scope=scope).get("authorization", "").partition(" ")
        challenge = {"WWW-Authenticate": "Bearer"}
        if scheme.lower() != "bearer" or not secret.strip():
            return problem(401, "a token is needed: send `Authorization: Bearer TOKEN`", headers=challenge)
        try:
            token = await self._identify(secret.strip())
        except UnavailableError as error:
            return problem(503, str(error))
        if token is None:
            return problem(401, "the token is wrong or was revoked", headers=challenge)
        if token.role not in roles:
            return problem(403, f"this needs a token with the role {' or '.join(roles)}, not {token.role}")
        scope["state"]["token"] = token
        return None

    async def _identify(self, secret: str) -> Token | None:
        for known, token in self._fixed:
            if hmac.compare_digest(secret.encode(), known.encode()):
                return token
        return await run_in_threadpool(self._tokens.find, secret)
