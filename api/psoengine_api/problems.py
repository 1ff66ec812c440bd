"""Every error leaves as an RFC 9457 problem document."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from psoengine.errors import ConflictError, Fault, InputError, NotFoundError, UnavailableError
from psoengine.spec.base import describe_errors
from psoengine.spec.views import Problem

MEDIA_TYPE = "application/problem+json"
_STATUS = {NotFoundError: 404, ConflictError: 409, UnavailableError: 503}


def problem(
    status: int, detail: str, faults: Sequence[Fault] = (), headers: Mapping[str, str] | None = None
) -> Response:
    errors = [asdict(fault) for fault in faults]
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=errors)
    retry = {"Retry-After": "1"} if status in (429, 503) else {}
    # The standard library escapes half of a surrogate pair, which an error may have to quote.
    return Response(json.dumps(dict(document)), status, {**retry, **(headers or {})}, MEDIA_TYPE)


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = _input_error(error)
    if isinstance(error, InputError):
        return problem(422, str(error), error.faults)
    if isinstance(error, HTTPException) and isinstance(error.__cause__, OSError):
        return problem(503, f"the server cannot store the upload: {error.__cause__.strerror}")
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, headers=error.headers)
    if isinstance(error, ClientDisconnect):
        return problem(400, "the request was cut short")
    return problem(_STATUS[type(error)], str(error))


def _input_error(error: RequestValidationError) -> InputError:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return InputError(f"the body is not valid JSON: {first['ctx']['error']}")
    if isinstance(error.body, bytes):
        return InputError("send the body as JSON, with `Content-Type: application/json`")
    if error.body is None and first["loc"] == ("body",):
        return InputError("the request needs a body")
    return describe_errors(detail | {"loc": detail["loc"][1:]} for detail in error.errors())


def explain_errors(app: FastAPI) -> None:
    for kind in (RequestValidationError, InputError, HTTPException, ClientDisconnect, *_STATUS):
        app.add_exception_handler(kind, _explain)
