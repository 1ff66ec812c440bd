"""The errors whose messages are written for users."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    """One thing wrong with the input: where it is, the rule that it breaks, and what was given."""

    field: str
    rule: str
    value: str | None = None

    def __str__(self) -> str:
        place = f"{self.field}: " if self.field else ""
        return f"{place}{self.rule}" + ("" if self.value is None else f" (got {self.value})")


class InputError(ValueError):
    """Input that cannot work. Users read the message as it stands, with no traceback."""

    def __init__(self, rule: str = "", field: str = "", faults: tuple[Fault, ...] = ()) -> None:
        self.faults = faults or (Fault(field, rule),)
        super().__init__("; ".join(map(str, self.faults)))


class NotFoundError(LookupError):
    """No study, trial or file has that id."""


class ConflictError(RuntimeError):
    """The request does not suit the present state, such as a report from a superseded attempt."""


class AccessError(RuntimeError):
    """The token is missing or wrong, or its role does not allow the request."""


class UnavailableError(RuntimeError):
    """The server or its storage cannot answer now. The same request may be sent again."""


EXPLAINED_ERRORS = (InputError, NotFoundError, ConflictError, AccessError, UnavailableError)
