"""Definitions of what a study evaluates."""

import shlex
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictInt, field_validator

from psoengine.errors import InputError
from psoengine.spec.base import Spec, parse
from psoengine.spec.model import ModelSpec, PredictionSpec
from psoengine.spec.plain import MOST_METRICS
from psoengine.spec.table import TableOptions
from psoengine.spec.work import Name


class FormulaSpec(TableOptions):
    """An expression over the parameters, and over a table's columns if there is a `dataset`."""

    kind: Literal["formula"]
    expression: str | None = Field(None, description="The objective. Leave it out with `directions`.")
    metrics: dict[Name, str] = Field(
        {}, max_length=MOST_METRICS, description="Named expressions, for constraints and several objectives."
    )
    constants: dict[Name, float | list[float] | list[list[float]]] = Field(
        {}, description="Named numbers, vectors and matrices."
    )
    dataset: Name | None = None

    @field_validator("constants", mode="wrap")
    @classmethod
    def _rectangular(cls, given: Any, validate: Any) -> Any:
        if not isinstance(given, dict):
            return validate(given)
        constants = {}
        for name, value in given.items():
            try:
                constants.update(validate({name: value}))
            except ValueError:
                raise InputError("must be a number, a list of numbers or a list of rows", str(name)) from None
            rows = constants[name] if isinstance(constants[name], list) else []
            if len({len(row) for row in rows if isinstance(row, list)}) > 1:
                raise InputError("its rows must have the same length", name)
        return constants

    @property
    def imports(self) -> tuple[str, ...]:
        return ()


class PythonSpec(Spec):
    """A function of the params, from a module that the worker allows."""

    kind: Literal["python"]
    function: Name = Field(description="As `module:name`.")
    early_stopping: bool = Field(True, description="Stop a trial whose reported progress trails the leaders.")

    @field_validator("function")
    @classmethod
    def _names_a_function(cls, function: str) -> str:
        module, _, name = function.partition(":")
        # A file such as train-v2.py can be imported, though its name is no identifier.
        parts = [*module.replace("-", "_").split("."), *name.split(".")]
        if module.endswith(".py") or not all(part and f"_{part}".isidentifier() for part in parts):
            raise ValueError("must be `module:name`, such as train:objective for objective() in train.py")
        return function

    @property
    def imports(self) -> tuple[str, ...]:
        return (self.function.partition(":")[0],)


class CommandSpec(Spec):
    """A program that reads the params and prints its result."""

    kind: Literal["command"]
    command: str | list[str] = Field(description="The name that the worker's operator gave the program.")

    @field_validator("command", mode="plain", json_schema_input_type=str | list[str])
    @classmethod
    def _name_or_arguments(cls, command: object) -> str | list[str]:
        if isinstance(command, str) and command.isprintable() and command.split() == [command]:
            return command
        if not isinstance(command, list) or not command:
            raise ValueError("must be a command's name, or a list of arguments such as [python, train.py]")
        for index, argument in enumerate(command):
            # YAML would have respelt a bare 1.10 or 007.
            if not isinstance(argument, str) or "\0" in argument:
                raise InputError(f"must be text in quotes, not {argument!r:.80}", str(index))
        return command

    @property
    def command_name(self) -> str:
        """Its key in a worker's permissions."""
        return self.command if isinstance(self.command, str) else shlex.join(self.command)

    @property
    def imports(self) -> tuple[str, ...]:
        return ()


class NetworkSpec(PredictionSpec):
    """A three-layer sigmoid perceptron, whose weights and biases are the parameters."""

    kind: Literal["network"]
    hidden: StrictInt = Field(5, ge=1, le=1_000, description="Units in the hidden layer.")

    @property
    def imports(self) -> tuple[str, ...]:
        return ()


class ExternalSpec(Spec):
    """No worker evaluates it: the caller asks for trials and tells their results."""

    kind: Literal["external"]

    @property
    def imports(self) -> tuple[str, ...]:
        return ()


_KINDS: dict[str, type[Spec]] = {
    "model": ModelSpec,
    "formula": FormulaSpec,
    "python": PythonSpec,
    "command": CommandSpec,
    "network": NetworkSpec,
    "external": ExternalSpec,
}

AnyObjective = ModelSpec | FormulaSpec | PythonSpec | CommandSpec | NetworkSpec | ExternalSpec


def _parse_by_kind(definition: Any) -> Any:
    """Pydantic's own dispatch would report `objective.formula.expression` for `objective.expression`."""
    if isinstance(definition, AnyObjective):
        return definition
    if not isinstance(definition, dict):
        raise ValueError("must be a definition such as {kind: formula, expression: 'x**2'}")
    kind = definition.get("kind")
    if not isinstance(kind, str) or kind not in _KINDS:
        raise InputError(f"must be one of {', '.join(_KINDS)}, not {kind!r:.80}", "kind")
    return parse(_KINDS[kind], definition)


ObjectiveSpec = Annotated[AnyObjective, Field(discriminator="kind"), BeforeValidator(_parse_by_kind)]


class _Holder(Spec):
    objective: ObjectiveSpec


def parse_objective(definition: object) -> AnyObjective:
    """Validate an objective that stands alone, outside a study definition."""
    return parse(_Holder, {"objective": definition}).objective
