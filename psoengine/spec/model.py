"""Definitions of objectives that predict a table's column."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, StrictInt, field_validator, model_validator

from psoengine.errors import InputError
from psoengine.spec.table import TableOptions

ESTIMATORS = ("linear", "gradient_boosting", "mlp", "extra_trees", "random_forest", "svm", "knn")

_IMPORT_PATH = re.compile(r"(?P<module>[A-Za-z_]\w*(\.[A-Za-z_]\w*)*)[.:][A-Za-z_]\w*", re.ASCII)
_PATH_NAME = re.compile(r"(file|filename|path|dir|directory|folder|memory)s?$|^(file|path|dir)_", re.I)
# Words, numbers and lists of them. No slash or suffix makes a path of one, and no space a second setting.
_PLAIN_TEXT = re.compile(r"([\w:@,+-]|\.(?=\d))*", re.ASCII)


class PredictionSpec(TableOptions):
    """What to predict from which table, and how to judge it."""

    dataset: Annotated[str, Field(min_length=1, max_length=1_000)]
    target: str | None = Field(None, description="The column to predict. A built-in set knows its own.")
    task: Literal["classification", "regression"] | None = None
    scoring: str | None = Field(None, description="A scikit-learn scorer; by default log loss or RMSE.")
    positive: str | bool | int | None = Field(None, description="The class that `f1` and the like are about.")
    test_size: Annotated[float, Field(ge=0, le=0.9)] = 0.2
    group: str | None = Field(None, description="Rows that share this column's value stay on one side.")
    time: str | Literal[False] | None = Field(
        None, description="The column that orders the folds; by default a date that the rows are sorted by."
    )

    @field_validator("target", "group", mode="before")
    @classmethod
    def _name_as_text(cls, name: object) -> object:
        # YAML makes a number of a column named 2024.
        return str(name) if type(name) is int else name

    @model_validator(mode="after")
    def _has_target(self) -> Self:
        if self.target is None and not self.dataset.startswith("builtin:"):
            raise InputError("name the column to predict", "target")
        return self


class ModelSpec(PredictionSpec):
    """Cross-validation of a scikit-learn-style estimator."""

    kind: Literal["model"]
    estimator: Annotated[str, Field(max_length=300)] = "auto"
    cv: Annotated[StrictInt, Field(ge=2, le=100)] = 5
    fixed: dict[str, JsonValue] = Field({}, description="Estimator settings that are not searched.")
    preprocessing: Literal["scaled", "trees"] | None = None
    select_features: bool = False
    most_features: Annotated[StrictInt, Field(ge=1)] | None = None
    racing: bool = True

    @field_validator("estimator")
    @classmethod
    def _known_estimator(cls, name: str) -> str:
        if name not in ("auto", *ESTIMATORS) and not _IMPORT_PATH.fullmatch(name):
            known = ", ".join(ESTIMATORS)
            raise ValueError(f"must be auto, {known}, or an import path such as lightgbm.LGBMClassifier")
        return name

    @field_validator("fixed")
    @classmethod
    def _no_paths(cls, fixed: dict[str, Any]) -> dict[str, Any]:
        for name, value in fixed.items():
            refuse_path(name, value, name)
        return fixed

    @property
    def imports(self) -> tuple[str, ...]:
        """The modules that a worker must allow."""
        path = _IMPORT_PATH.fullmatch(self.estimator)
        return (path["module"],) if path else ()

    @property
    def selects_features(self) -> bool:
        return self.select_features or self.most_features is not None


def refuse_path(name: str, value: Any, field: str) -> None:
    """A study comes from the network, so it may not make an estimator read or write a worker's files."""
    if name.endswith("class_weight") and isinstance(value, dict):
        value = list(value.values())  # its keys are the table's labels
    for key, item in _settings(name, value):
        if not key.isidentifier() or _PATH_NAME.search(key):
            raise InputError(f"{key!r} names a path or is no setting's name; a study may not set it", field)
        if isinstance(item, str) and not _PLAIN_TEXT.fullmatch(item):
            raise InputError(f"{item!r:.80} could be a path, which a study may not give an estimator", field)


def _settings(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    yield name, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _settings(name if key.isdigit() else key, item)
    elif isinstance(value, list):
        for item in value:
            yield from _settings(name, item)
