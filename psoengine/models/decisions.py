"""The record of what was settled about a study's table."""

from typing import Any

from pydantic import BaseModel

from psoengine.errors import InputError
from psoengine.tables.names import listed


class Decisions(BaseModel):
    """What was settled about a table when its study was submitted. Every worker follows it."""

    version: int = 1
    target: str
    task: str
    classes: list[Any] | None
    positive: int = 1
    """A position in `classes`."""
    scoring: str
    needs_probabilities: bool = False
    features: dict[str, str]
    """How each is encoded, by name."""
    ids: list[str]
    time: str | None
    group: str | None
    duplicates_together: bool
    folds: int
    test_size: float
    seed: int
    leaks: dict[str, float] = {}
    """The columns that alone nearly give the target, with their strengths."""
    notes: list[str] = []


def find_class(label: object, classes: list[Any], field: str) -> int:
    """The position of the class that a user means by `label`."""
    for spell in (str, lambda each: str(each).casefold()):
        if spell(label) in (spelt := [spell(each) for each in classes]):
            return spelt.index(spell(label))
    raise InputError(f"{label!r} is none of the classes {listed([str(each) for each in classes])}", field)
