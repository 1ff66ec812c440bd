"""What all definitions share: strictness, and errors that name the field, the rule and the value."""

import reprlib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from psoengine.errors import Fault, InputError

_MOST_FAULTS = 20


class Spec(BaseModel):
    """A definition written by a user. A misspelt field is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True, defer_build=True)


ModelT = TypeVar("ModelT", bound=BaseModel)


def parse(model: type[ModelT], document: object, within: str = "") -> ModelT:
    """Validate `document`, raising `InputError`. `within` is the field that holds it, if any."""
    try:
        return model.model_validate(document)
    except ValidationError as error:
        raise describe_errors(error.errors(), within) from None


def describe_errors(errors: Iterable[Mapping[str, Any]], within: str = "") -> InputError:
    """Turn pydantic's error list into one `InputError`."""
    faults = [fault for error in errors for fault in _faults(error, within)]
    return InputError(faults=tuple(faults[:_MOST_FAULTS]))


def _faults(error: Mapping[str, Any], within: str) -> list[Fault]:
    def place(*inner: str) -> str:
        return ".".join(str(part) for part in (within, *error["loc"], *inner) if part != "")

    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return [Fault(place(fault.field), fault.rule, fault.value) for fault in cause.faults]
    if error["type"] == "extra_forbidden":
        return [Fault(place(), "unknown field")]
    given = error.get("input")
    shown = None if error["type"] == "missing" or isinstance(given, dict) else reprlib.repr(given)
    return [Fault(place(), str(cause or error["msg"]), shown)]
