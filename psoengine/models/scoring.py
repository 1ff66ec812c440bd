"""scikit-learn's scorers, applied to recorded responses, and right when some class is absent."""

import difflib
import math
import warnings
from inspect import signature
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names

from psoengine.errors import InputError
from psoengine.models.arrays import Array

_ONE_SIDED = (
    *("f1", "precision", "recall", "jaccard", "average_precision"),
    *("positive_likelihood_ratio", "neg_negative_likelihood_ratio"),
)


class Scorer:
    """A scorer by name, for class codes below `classes`, or for numbers when that is 0. Higher is better.

    `positive` is the code of the class that a two-class scorer such as `f1` is about.
    """

    def __init__(self, name: str, classes: int, positive: int = 1) -> None:
        if name not in get_scorer_names():
            near = difflib.get_close_matches(f"neg_{name}", get_scorer_names(), n=2, cutoff=0.8)
            near = near or difflib.get_close_matches(name, get_scorer_names(), n=3)
            hint = f"did you mean {' or '.join(near)}?" if near else "see sklearn.metrics.get_scorer_names()"
            raise InputError(f"{name!r} is no scikit-learn scorer; {hint}", "objective.scoring")
        # A scorer's parts are private, but calling it would predict again for every resample.
        scorer = get_scorer(name)
        methods = scorer._response_method
        self.name, self.classes, self._flip = name, classes, classes == 2 and positive == 0
        self.methods: tuple[str, ...] = (methods,) if isinstance(methods, str) else tuple(methods)
        self._metric, self._sign, self._options = scorer._score_func, scorer._sign, dict(scorer._kwargs)
        accepted = signature(self._metric).parameters
        self.has_positive = classes == 2 and name in _ONE_SIDED
        self.is_for_numbers: bool = self._metric.__module__.endswith("regression")
        self.is_smooth = self.is_for_numbers or self.methods != ("predict",)
        """Whether the score moves with every step of a fit. Accuracy can stand still, then leap."""
        if "labels" in accepted and self.methods != ("predict",):
            self._options["labels"] = np.arange(classes)

    @property
    def needs_probabilities(self) -> bool:
        return self.methods == ("predict_proba",)

    @property
    def limits(self) -> tuple[float, float]:
        """The lowest and highest score that there can be."""
        if self.name.startswith("neg_"):
            return -math.inf, 0
        if self.name in ("positive_likelihood_ratio", "mutual_info_score"):
            return 0, math.inf
        if self.is_for_numbers or self.name.startswith("d2_"):
            return -math.inf, 1
        return -1 if self.name.startswith(("adjusted_", "matthews_")) else 0, 1

    def if_defined(self, y: Array, response: Array) -> float | None:
        try:
            score = self(y, response)
        except ValueError:  # such as a logarithmic error of a negative prediction
            return None
        return score if math.isfinite(score) else None

    def __call__(self, y: Array, response: Array) -> float:
        """Score what `Learner.respond` gave. Not finite when the score is undefined on these rows."""
        if not np.isfinite(response).all():
            return float("nan")
        # The usual scorers are one line each, and scikit-learn's checks would cost more than a small fit.
        if self.name == "neg_log_loss":
            least = np.finfo(response.dtype).eps
            given = response[np.arange(len(y)), y].clip(least, 1 - least)
            return float(np.log(given, dtype=float).mean())
        if self.name == "neg_root_mean_squared_error":
            return -float(np.sqrt(np.mean((y - response) ** 2)))
        if self.name == "neg_mean_squared_error":
            return -float(np.mean((y - response) ** 2))
        if self.name == "accuracy":
            return float(np.mean(y == response))
        return self._by_metric(y, response)

    def _by_metric(self, y: Array, response: Any) -> float:
        if self.classes == 2 and response.ndim == 2:
            response = response[:, 1]
        if self._flip:
            y, response = 1 - y, 1 - response
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return float(self._sign * self._metric(y, response, **self._options))
