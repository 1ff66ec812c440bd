"""The model file: a joblib dump of a pipeline from raw rows to predictions."""

import sys
import warnings
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import joblib
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from psoengine.errors import InputError
from psoengine.tables import conform

FORMAT = 1


class VersionMismatch(UserWarning):
    """A model is being loaded under another release of a library than the one that fitted it."""


class TableReader(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Finds and types a frame's columns as the training table's `reading` did."""

    def __init__(self, reading: Mapping[str, Any]) -> None:
        self.reading = reading

    def fit(self, frame: Any, y: Any = None) -> Self:
        return self

    def transform(self, frame: Any) -> pd.DataFrame:
        return conform(frame, self.reading)

    def __sklearn_is_fitted__(self) -> bool:
        return True


class TableModel(Pipeline):  # type: ignore[misc]
    """The steps `read`, `encode` and `learn`. `ids_` names the training table's id columns."""

    ids_: list[str]

    def __reduce__(self) -> tuple[Any, ...]:
        # The versions are unpickled first, so they are named even when the steps would not load.
        library = type(self[-1].estimator).__module__.partition(".")[0]
        versions = {name: _version(name) for name in ("sklearn", "pandas", library) if name != "psoengine"}
        return _empty_model, (FORMAT, versions), self.__getstate__()


@cache
def _version(library: str) -> str | None:
    if version := getattr(sys.modules.get(library), "__version__", None):
        return str(version)
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None


def _empty_model(format_: int, versions: dict[str, str | None]) -> TableModel:
    if format_ != FORMAT:
        raise InputError(f"the model file has format {format_}, and this psoengine reads format {FORMAT}")
    for library, then in versions.items():
        now = _version(library)
        if then and (now or "").split(".")[:2] != then.split(".")[:2]:
            name = "scikit-learn" if library == "sklearn" else library
            here = f"{now} is installed" if now else "it is not installed"
            message = (
                f"the model was fitted with {name} {then}, but {here}; install {name}=={then} or tune again"
            )
            warnings.warn(message, VersionMismatch, stacklevel=2)
    return TableModel.__new__(TableModel)


def save_model(model: TableModel, path: Path) -> None:
    joblib.dump(model, path, compress=1)


def load_model(path: str | Path) -> TableModel:
    """Load a model that you trust: like any pickle, its file can run code."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", VersionMismatch)
        try:
            model = joblib.load(path)
        except (VersionMismatch, InputError) as error:
            raise InputError(str(error)) from None
        except ModuleNotFoundError as error:
            raise InputError(f"the model needs the module {error.name!r}, which is not installed") from None
        except Exception as error:  # unpickling other bytes can raise anything
            raise InputError(
                f"{Path(path).name} is no psoengine model, or is damaged ({error!r:.100})"
            ) from None
    if not isinstance(model, TableModel):
        raise InputError(f"{Path(path).name} holds a {type(model).__name__}, not a psoengine model")
    return model
