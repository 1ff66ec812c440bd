"""A single number, as the user's code may give it."""

import reprlib
from typing import Any

from psoengine.errors import InputError


def as_number(given: Any, role: str, wanted: str = "a number") -> float:
    """Takes numpy's and torch's single numbers too, but not text that spells one."""
    if not isinstance(given, str | bytes):
        try:
            return float(given.item() if hasattr(given, "item") else given)
        except (TypeError, ValueError, OverflowError, RuntimeError):
            pass
    raise InputError(f"{role} must be {wanted}, not {reprlib.repr(given)}")
