"""An estimator together with what its target needs: class codes, scaling, calibration."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils import ClassifierTags, RegressorTags
from sklearn.utils.metaestimators import available_if

from psoengine.errors import InputError
from psoengine.models.arrays import Array
from psoengine.models.perceptron import is_perceptron, quick_adam
from psoengine.models.racing import Watch

_CALIBRATION_FOLDS = 3


class Learner(BaseEstimator):  # type: ignore[misc]
    """The last step of a saved model. It takes and gives the table's own labels and units.

    `estimator` sees classes as their positions in `classes`, which is None for regression. `scale_target`
    standardises a numeric target for it, and `calibrate` gives it probabilities if it has none.
    """

    def __init__(
        self,
        estimator: Any,
        classes: Sequence[Any] | None = None,
        scale_target: bool = False,
        calibrate: bool = False,
    ) -> None:
        self.estimator = estimator
        self.classes = classes
        self.scale_target = scale_target
        self.calibrate = calibrate

    def fit(self, inputs: Array, y: Any) -> Self:
        if self.classes is None:
            return self.fit_codes(inputs, np.asarray(y, dtype=float))
        codes = pd.Index(self.classes).get_indexer(pd.Index(np.asarray(y)))
        if codes.min() < 0:
            raise InputError(f"the target holds a label that is none of {list(self.classes)}")
        return self.fit_codes(inputs, codes)

    def fit_codes(self, inputs: Array, y: Array, watch: Watch | None = None) -> Self:
        """Fit to class codes or numbers. An estimator that learns in steps may report them to `watch`."""
        self.estimator_ = clone(self.estimator)
        self.centre_, self.spread_ = 0.0, 1.0
        if self.classes is not None:
            self.classes_ = np.asarray(self.classes)
            self.seen_ = np.flatnonzero(np.bincount(y))
            if self.calibrate and not hasattr(self.estimator_, "predict_proba"):
                self.estimator_ = calibrated(self.estimator_)
        elif self.scale_target:
            self.centre_, self.spread_ = float(y.mean()), float(y.std()) or 1.0
            y = ((y - self.centre_) / self.spread_).astype(inputs.dtype)
        with _quietly():
            if is_perceptron(self.estimator_):
                with quick_adam(self.estimator_, watch):
                    self.estimator_.fit(inputs, y)
            else:
                self.estimator_.fit(inputs, y)
        return self

    def respond(self, inputs: Array, methods: Sequence[str] = ("predict",)) -> Array:
        """The first of `methods` that the estimator has, in class codes, with a column for every class."""
        method = next((name for name in methods if hasattr(self.estimator_, name)), None)
        if method is None:
            raise ValueError(f"the scorer needs {' or '.join(methods)}, which {self.estimator_!r} lacks")
        with _quietly():
            response = np.asarray(getattr(self.estimator_, method)(inputs))
        if self.classes is None:
            return np.asarray(response.astype(float).ravel() * self.spread_ + self.centre_)
        if method == "predict":
            return response.ravel().astype(np.intp)
        if len(self.seen_) == len(self.classes):
            return response
        if response.ndim == 1:
            response = np.column_stack([-response, response])
        least = 0 if method == "predict_proba" else response.min() - 1
        padded = np.full((len(response), len(self.classes)), least, dtype=response.dtype)
        padded[:, self.seen_] = response[:, : len(self.seen_)]
        return padded

    def predict(self, inputs: Array) -> Array:
        response = self.respond(inputs)
        return response if self.classes is None else np.asarray(self.classes_[response])

    def _has_probabilities(self) -> bool:
        return self.classes is not None and (self.calibrate or hasattr(self.estimator, "predict_proba"))

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, inputs: Array) -> Array:
        return self.respond(inputs, ("predict_proba",))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        if self.classes is None:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        else:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags


def calibrated(classifier: Any) -> Any:
    from sklearn.calibration import CalibratedClassifierCV

    return CalibratedClassifierCV(classifier, cv=_CalibrationFolds(), ensemble=False)


class _CalibrationFolds:
    """A class too rare for inner folds leaves only the training rows themselves to calibrate on."""

    def split(self, inputs: Array, y: Array, groups: None = None) -> list[tuple[Array, Array]]:
        from sklearn.model_selection import StratifiedKFold

        if np.unique(y, return_counts=True)[1].min() < _CALIBRATION_FOLDS:
            return [(np.arange(len(y)), np.arange(len(y)))]
        return list(StratifiedKFold(_CALIBRATION_FOLDS).split(inputs, y))

    def get_n_splits(self, inputs: Array, y: Array, groups: None = None) -> int:
        return len(self.split(inputs, y))


@contextmanager
def _quietly() -> Iterator[None]:
    """A search tries settings that do not converge or that overflow. Their scores say so."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        yield
