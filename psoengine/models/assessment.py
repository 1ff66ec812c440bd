"""Scores a winner on the held-out rows, refits it on all rows and saves it."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from psoengine.models.arrays import Array, Rows
from psoengine.models.encoding import TableEncoder
from psoengine.models.families import Style
from psoengine.models.interval import LEVEL, interval
from psoengine.models.learner import Learner
from psoengine.models.problem import Problem
from psoengine.models.saved import TableModel, TableReader, save_model
from psoengine.tables import narrow

_TIME_BLOCKS = 20
_MOST_CONFUSED = 30
_MOST_POINTS = 500


def conclude(
    problem: Problem,
    learner: Learner,
    model_file: Path,
    style: Style = "scaled",
    features: Sequence[str] | None = None,
    defaults: Learner | None = None,
    refit: bool = True,
) -> dict[str, Any]:
    """Save `learner`, fitted to every row, and return how a fit to the search's rows did on the others.

    `defaults` is a second baseline. It sees every feature, as it would without a search. Without `refit`,
    the saved model too is fitted to the search's rows alone.
    """
    decided = problem.decisions
    chosen = {name: decided.features[name] for name in features or decided.features}
    encoder = TableEncoder(chosen, style, bool(problem.classes))
    assessment: dict[str, Any] = {
        "task": decided.task,
        "target": decided.target,
        "scoring": decided.scoring,
        "features": list(chosen),
        "decisions": decided.notes,
        "findings": [
            _leak(name, decided.leaks[name], decided.target) for name in chosen if name in decided.leaks
        ],
        **dict.fromkeys(("test", "baselines", "confusion", "predictions")),
    }
    if len(problem.splits.test):
        assessment |= _assess(problem, encoder, learner)
        everything = TableEncoder(decided.features, style, bool(problem.classes))
        assessment["baselines"] = {
            "constant": _finite(problem.constant_score(problem.splits.search, problem.splits.test)),
            "defaults": defaults and _baseline(problem, everything, defaults),
        }
        score, constant = assessment["test"]["score"], assessment["baselines"]["constant"]
        if None not in (score, constant) and score <= constant:
            message = "On the held-out rows, the model does no better than a constant guess."
            assessment["findings"].append({"kind": "no_gain", "message": message})

    fitted = _fit(problem, encoder, learner, slice(None) if refit else problem.splits.search)
    reader = TableReader(narrow(problem.reading, chosen))
    model = TableModel([("read", reader), ("encode", encoder), ("learn", fitted)])
    model.ids_ = list(dict.fromkeys([*decided.ids, *filter(None, [decided.group])]))
    save_model(model, model_file)
    return assessment


def _leak(column: str, strength: float, target: str) -> dict[str, Any]:
    message = (
        f"{column!r} alone nearly gives {target!r} (strength {strength:.2f} of 1). "
        "If it is not known when you predict, drop it and tune again."
    )
    return {"kind": "leak", "column": column, "strength": strength, "message": message}


def _fit(problem: Problem, encoder: TableEncoder, learner: Learner, rows: Rows | slice) -> Learner:
    fresh: Learner = clone(learner)
    return fresh.fit_codes(encoder.fit_transform(problem.frame, problem.y, rows), problem.y[rows])


def _fit_for_test(problem: Problem, encoder: TableEncoder, learner: Learner) -> tuple[Learner, Array]:
    fitted = _fit(problem, encoder, learner, problem.splits.search)
    return fitted, encoder.transform(problem.frame, problem.splits.test)


def _baseline(problem: Problem, encoder: TableEncoder, learner: Learner) -> float | None:
    try:
        fitted, inputs = _fit_for_test(problem, encoder, learner)
        response = fitted.respond(inputs, problem.scorer.methods)
    except Exception:  # defaults that do not suit the table must not cost the study its model
        return None
    return problem.scorer.if_defined(problem.y[problem.splits.test], response)


def _assess(problem: Problem, encoder: TableEncoder, learner: Learner) -> dict[str, Any]:
    fitted, inputs = _fit_for_test(problem, encoder, learner)
    rows = problem.splits.test
    y, predicted = problem.y[rows], fitted.respond(inputs)
    response = (
        predicted
        if problem.scorer.methods == ("predict",)
        else fitted.respond(inputs, problem.scorer.methods)
    )
    score = problem.scorer.if_defined(y, response)
    low, high = interval(problem.scorer, y, response, _blocks(problem, rows), problem.decisions.seed)
    test = {"score": score, "low": low, "high": high, "level": LEVEL, "rows": len(rows)}
    if problem.decisions.classes:
        test["accuracy"] = float(np.mean(y == predicted))
        return {"test": test, "confusion": _confusion(problem.decisions.classes, y, predicted)}
    test["r2"] = _finite(1 - np.mean((y - predicted) ** 2) / y.var()) if y.var() else None
    shown = np.flatnonzero(np.isfinite(predicted))[:: math.ceil(len(y) / _MOST_POINTS)]
    return {
        "test": test,
        "predictions": {"actual": y[shown].tolist(), "predicted": predicted[shown].tolist()},
    }


def _finite(number: float) -> float | None:
    return float(number) if math.isfinite(number) else None


def _blocks(problem: Problem, rows: Rows) -> Array:
    """Which rows depend on each other: duplicates, groups or stretches of time."""
    if problem.times is None:
        return problem.splits.units[rows]
    times = problem.times[rows] - problem.times[rows].min()
    return np.asarray(times * _TIME_BLOCKS // (times.max() + 1))


def _confusion(classes: list[Any], y: Array, predicted: Array) -> dict[str, Any]:
    """Rows are actual classes and columns predicted ones. Past the limit, only the commonest are shown."""
    size = len(classes)
    counts = np.bincount(y * size + predicted, minlength=size**2).reshape(size, size)
    shown = np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:_MOST_CONFUSED])
    return {"labels": [classes[code] for code in shown], "counts": counts[np.ix_(shown, shown)].tolist()}
