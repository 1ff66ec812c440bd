"""How a worker reaches its server."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Protocol

from psoengine.connection import Connection
from psoengine.spec.work import Claim, Heartbeat, HeartbeatReply, Offer, Report

_CACHE_SECONDS = 86_400
_REPLY_SECONDS = 60
_HEARTBEAT_SECONDS = 5


class Gateway(Protocol):
    """Local runners get the server's own desk as theirs. Every call is safe to repeat."""

    def claim(self, claim: Claim) -> Offer: ...
    def report(self, report: Report) -> Offer: ...
    def heartbeat(self, heartbeat: Heartbeat) -> HeartbeatReply: ...
    def fetch(self, lease_id: str, digest: str) -> Path: ...
    def upload(self, lease_id: str, number: int, source: IO[bytes]) -> str: ...


class HttpGateway:
    def __init__(self, connection: Connection, home: Path) -> None:
        self._connection = connection
        self._cache = home / "cache"
        self._sign_of_life = home / "heartbeat"
        home.mkdir(mode=0o700, parents=True, exist_ok=True)

    def claim(self, claim: Claim) -> Offer:
        return Offer.model_validate_json(self._post("claim", claim, _REPLY_SECONDS))

    def report(self, report: Report) -> Offer:
        return Offer.model_validate_json(self._post("report", report, _REPLY_SECONDS))

    def heartbeat(self, heartbeat: Heartbeat) -> HeartbeatReply:
        reply = self._post("heartbeat", heartbeat, _HEARTBEAT_SECONDS)
        with suppress(OSError):  # only health checks read it
            self._sign_of_life.touch()
        return HeartbeatReply.model_validate_json(reply)

    def _post(self, name: str, message: Claim | Report | Heartbeat, timeout: float) -> bytes:
        content = message.model_dump_json(exclude_defaults=True)
        headers = {"Content-Type": "application/json"}
        return self._connection.call(
            "POST", f"/worker/{name}", content=content, headers=headers, timeout=timeout
        )

    def fetch(self, lease_id: str, digest: str) -> Path:
        path = self._cache / digest
        if not _holds(path, digest):
            self._cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._drop_unused()
            self._connection.download(f"/worker/leases/{lease_id}/files/{digest}", path)
            if not _holds(path, digest):
                raise OSError(f"the server's file {digest} is damaged")
        path.touch()
        return path

    def upload(self, lease_id: str, number: int, source: IO[bytes]) -> str:
        path = f"/worker/leases/{lease_id}/trials/{number}/file"
        return str(json.loads(self._connection.call("POST", path, files={"file": ("file", source)})))

    def _drop_unused(self) -> None:
        for path in self._cache.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _CACHE_SECONDS:
                    path.unlink()


def _holds(path: Path, digest: str) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == digest
