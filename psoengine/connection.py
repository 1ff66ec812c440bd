"""HTTP to a server, with its problem documents turned back into errors."""

import ipaddress
import secrets
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
from pydantic_core import PydanticSerializationError, to_json

from psoengine.errors import AccessError, ConflictError, Fault, InputError, NotFoundError, UnavailableError
from psoengine.settings import load_settings

DEFAULT_URL = "http://127.0.0.1:8000"
_ERRORS = {401: AccessError, 403: AccessError, 404: NotFoundError, 409: ConflictError, 429: UnavailableError}


class Connection:
    def __init__(self, url: str | None = None, token: str | None = None, timeout: float = 600) -> None:
        settings = load_settings()
        served_here = settings.url_file.read_text().strip() if settings.url_file.exists() else None
        self.url = (url or settings.url or served_here or DEFAULT_URL).rstrip("/")
        is_local = _is_loopback(self.url)
        token = token or settings.token
        # This home's token is for this machine's server, and goes to no other.
        if not token and (is_local or self.url == served_here) and settings.token_file.exists():
            token = settings.token_file.read_text().strip()
        if not token:
            raise AccessError(f"no token for {self.url}: start `psoengine serve`, or set PSOENGINE_TOKEN")
        self.token = token
        self._http = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={b"Authorization": f"Bearer {token}".encode()},
            timeout=httpx.Timeout(timeout, connect=5),
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None, keepalive_expiry=30),
            trust_env=not is_local,  # a proxy cannot reach this machine's loopback, and would see the token
            verify=self.url.startswith("https") or _no_certificates(),
        )

    def call(self, method: str, path: str, body: object = None, **options: Any) -> bytes:
        if body is not None:
            options["content"] = _encode(body)
            options["headers"] = {"Content-Type": "application/json"} | options.get("headers", {})
        with self._stream(method, path, **options) as response:
            return response.read()

    def download(self, path: str, destination: Path) -> None:
        """Write the file whole or not at all."""
        partial = destination.with_name(f".{destination.name}.{secrets.token_hex(4)}")
        try:
            with self._stream("GET", path) as response, partial.open("wb") as file:
                file.writelines(response.iter_bytes())
            partial.replace(destination)
        finally:
            partial.unlink(missing_ok=True)

    def close(self) -> None:
        self._http.close()

    @contextmanager
    def _stream(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **options) as response:
                if not response.is_success:
                    response.read()
                    raise self._error(response)
                yield response
        except httpx.TransportError as error:
            raise UnavailableError(f"cannot reach the server at {self.url}: {error}") from error

    def _error(self, response: httpx.Response) -> Exception:
        status = response.status_code
        problem = {"detail": f"{self.url} answered {status} {response.reason_phrase}", "errors": []}
        if response.headers.get("content-type") == "application/problem+json":
            problem = response.json()
        if status in _ERRORS or status >= 500:
            return _ERRORS.get(status, UnavailableError)(problem["detail"])
        faults: Any = problem["errors"]
        return InputError(str(problem["detail"]), faults=tuple(Fault(**fault) for fault in faults))


def _encode(body: object) -> bytes:
    try:
        return to_json(body, fallback=lambda value: value.tolist())  # numpy's numbers and arrays
    except (PydanticSerializationError, AttributeError) as error:
        raise InputError(f"the request holds something that is not JSON: {error}") from None


def _no_certificates() -> ssl.SSLContext:
    """Plain HTTP needs none, and loading them would slow every short command."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _is_loopback(url: str) -> bool:
    try:
        parts = httpx.URL(url)
    except httpx.InvalidURL:
        parts = httpx.URL()
    if parts.scheme not in ("http", "https") or not parts.host:
        raise InputError(f"must look like {DEFAULT_URL} (got {url!r})", "PSOENGINE_URL")
    try:
        return ipaddress.ip_address(parts.host).is_loopback
    except ValueError:
        return parts.host == "localhost"
