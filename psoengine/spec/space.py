"""Definitions of the parameters that a study searches over."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, field_validator, model_validator

from psoengine.errors import InputError
from psoengine.spec.base import Spec, parse

MOST_PARAMETERS = 1_000
MOST_DIMENSIONS = 10_000
MOST_CHOICES = 10_000
MOST_CHOICE_CHARACTERS = 1_000_000
LARGEST_FLOAT = 1e150  # so that a range, and its square, stay finite
LARGEST_INT = 10**15  # so that every whole number in range is exact as a float, and in JSON readers

_Size = Annotated[int, Field(ge=1, le=MOST_DIMENSIONS)]
_Real = Annotated[float, Field(ge=-LARGEST_FLOAT, le=LARGEST_FLOAT)]
_Whole = Annotated[int, Field(ge=-LARGEST_INT, le=LARGEST_INT)]


class _Parameter(Spec):
    size: _Size | None = Field(None, description="Makes the parameter a list of this many values.")
    when: str | None = Field(None, description="The parameter exists only where this expression is true.")


class _Range(_Parameter):
    low: float
    high: float
    step: float | None = None
    log: bool = Field(False, description="Search on a logarithmic scale.")

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.low > self.high:
            raise InputError(f"must not be above high, but {self.low} > {self.high}", "low")
        if self.log and self.low <= 0:
            raise InputError(f"must be above 0 when log is true, not {self.low}", "low")
        if self.step and max(abs(self.low), abs(self.high)) / self.step > LARGEST_INT:
            raise InputError(f"{self.step} is too fine for these bounds; leave it out", "step")
        return self


class FloatSpec(_Range):
    """A real number from `low` to `high`, both included."""

    type: Literal["float"]
    low: _Real
    high: _Real
    step: Annotated[_Real, Field(gt=0)] | None = None


class IntSpec(_Range):
    """A whole number from `low` to `high`, both included."""

    type: Literal["int"]
    low: _Whole
    high: _Whole
    step: Annotated[int, Field(ge=1, le=LARGEST_INT)] = 1


class BinarySpec(_Parameter):
    """True or false."""

    type: Literal["binary"]


def plain(value: Any) -> Any:
    """Tuples, ranges and numpy values as the JSON values that they stand for."""
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def choice_key(choice: Any) -> str:
    """Text that tells choices apart by type too: Python holds 1, 1.0 and True equal."""
    return json.dumps(choice, sort_keys=True, allow_nan=False)


class CategoricalSpec(_Parameter):
    """One of `choices`, which have no order."""

    type: Literal["categorical"]
    choices: Annotated[list[JsonValue], Field(min_length=1, max_length=MOST_CHOICES), BeforeValidator(plain)]

    @field_validator("choices")
    @classmethod
    def _check_choices(cls, choices: list[JsonValue]) -> list[JsonValue]:
        keys: set[str] = set()
        for key in map(choice_key, choices):
            if key in keys:
                raise InputError(f"{key[:80]} is listed twice")
            keys.add(key)
        if sum(map(len, keys)) > MOST_CHOICE_CHARACTERS:
            raise InputError(f"may take at most {MOST_CHOICE_CHARACTERS:,} characters as JSON")
        return choices


class PermutationSpec(_Parameter):
    """An ordering of 0 to `size` - 1."""

    type: Literal["permutation"]
    size: _Size


class SimplexSpec(_Parameter):
    """`size` weights, none negative, that sum to 1."""

    type: Literal["simplex"]
    size: _Size


_TYPES: dict[str, type[_Parameter]] = {
    "float": FloatSpec,
    "int": IntSpec,
    "binary": BinarySpec,
    "categorical": CategoricalSpec,
    "permutation": PermutationSpec,
    "simplex": SimplexSpec,
}


def _parse_by_type(definition: Any) -> Any:
    """Pydantic's own dispatch would report `x.float.low` where the user wrote `x.low`."""
    if isinstance(definition, _Parameter):
        return definition
    if not isinstance(definition, dict):
        raise ValueError("must be a definition such as {type: float, low: 0, high: 1}")
    kind = definition.get("type")
    if not isinstance(kind, str) or kind not in _TYPES:
        raise InputError(f"must be one of {', '.join(_TYPES)}, not {kind!r:.80}", "type")
    return parse(_TYPES[kind], definition)


ParameterSpec = Annotated[
    FloatSpec | IntSpec | BinarySpec | CategoricalSpec | PermutationSpec | SimplexSpec,
    Field(discriminator="type"),
    BeforeValidator(_parse_by_type),
]


def _check_dimensions(space: dict[str, ParameterSpec]) -> dict[str, ParameterSpec]:
    dimensions = sum(parameter.size or 1 for parameter in space.values())
    if dimensions > MOST_DIMENSIONS:
        raise InputError(f"may hold at most {MOST_DIMENSIONS:,} values in all, not {dimensions:,}")
    return space


SpaceSpec = Annotated[
    dict[Annotated[str, Field(min_length=1, max_length=200)], ParameterSpec],
    Field(min_length=1, max_length=MOST_PARAMETERS),
    AfterValidator(_check_dimensions),
]


class _Holder(Spec):
    space: SpaceSpec


def parse_space(space: object) -> dict[str, ParameterSpec]:
    """Validate a space that stands alone, outside a study definition."""
    return parse(_Holder, {"space": space}).space
