"""Settles how a table is learnt from and judged, or refuses it with the cause."""

import math
from typing import Any

import numpy as np
import pandas as pd

from psoengine.errors import InputError
from psoengine.models import columns, duplicates, leaks
from psoengine.models.arrays import Array
from psoengine.models.decisions import Decisions, find_class
from psoengine.models.problem import Problem, labelled_rows, target_values
from psoengine.models.scoring import Scorer
from psoengine.spec.model import PredictionSpec
from psoengine.tables import Table
from psoengine.tables.names import fold, listed

MOST_CLASSES = 1_000
_MOST_WHOLE_CLASSES = 10
_MOST_LEAKS = 5
_FEWEST_DATES = 5
_TIME_STRETCHES = 20


def decide(table: Table, spec: PredictionSpec, folds: int, seed: int) -> tuple[Problem, dict[str, float]]:
    """The problem, whose `decisions` are to be recorded, and how well each feature alone predicts."""
    frame, target, notes = labelled_rows(table), str(table.target), list(table.notes)
    if unlabelled := len(table.frame) - len(frame):
        notes.append(f"Rows with no {target!r} were left out: {unlabelled:,}.")
        table = Table(frame, table.reading)
    types: dict[str, str] = {record["name"]: record["type"] for record in table.reading["columns"]}
    classes = _classes(frame[target], types.pop(target), spec, notes)
    group, time = (
        _other_column(table, name, field) for name, field in ((spec.group, "group"), (spec.time, "time"))
    )
    types.pop(group or "", None)
    y = target_values(frame[target], classes)
    typed_by_user = {table.find(name) for name, kind in spec.columns.items() if kind != "drop"}
    dropped = {fold(name) for name, kind in spec.columns.items() if kind == "drop"}
    unwanted = {
        name: types.pop(name) for name in list(types) if fold(name) in dropped - set(map(fold, typed_by_user))
    }
    features, ids = _features(frame, types, typed_by_user, y, bool(classes), notes)

    fewest_dates = max(folds + 2, _FEWEST_DATES)
    if time and (types.get(time) not in ("date", "number") or frame[time].nunique() < fewest_dates):
        raise InputError(f"{time!r} must hold at least {fewest_dates} dates or numbers", "objective.time")
    if spec.time is None:
        time = columns.find_sorting_date(
            frame, [name for name in types if types[name] == "date"], fewest_dates
        )
    if group is None:
        group = columns.find_group(frame, ids + columns.find_ids(frame, unwanted, y, bool(classes)), folds)
    keys = duplicates.row_keys(frame, list(features))
    copies = len(frame) - int(keys.max()) - 1
    decisions = Decisions(
        target=target,
        task="classification" if classes else "regression",
        classes=classes,
        positive=_positive(spec.positive, classes),
        scoring=spec.scoring or ("neg_log_loss" if classes else "neg_root_mean_squared_error"),
        features=features,
        ids=ids,
        time=time,
        group=group,
        duplicates_together=copies > 0 and not duplicates.repeat_by_chance(frame, list(features), keys, y),
        folds=folds,
        test_size=spec.test_size,
        seed=seed,
    )
    problem = Problem(table, decisions, keys)
    if time and group and not (spec.time and spec.group) and _groups_span_time(problem):
        given_up = _yielding_rule(problem, spec, notes)
        problem = Problem(table, decisions.model_copy(update={given_up: None}), keys)
    _check_splits(problem)
    _check_scorer(problem)
    problem.decisions.needs_probabilities = problem.scorer.needs_probabilities
    found = leaks.strengths(
        frame, features, problem.y, problem.classes, problem.splits.search, problem.splits.units
    )
    strongest = sorted(found, key=found.__getitem__, reverse=True)[:_MOST_LEAKS]
    problem.decisions.leaks = {
        name: round(found[name], 3) for name in strongest if found[name] >= leaks.NEARLY
    }
    problem.decisions.notes = notes + _describe_splits(problem, copies)
    return problem, found


def _classes(target: "pd.Series[Any]", kind: str, spec: PredictionSpec, notes: list[str]) -> list[Any] | None:
    name, distinct = target.name, target.nunique()
    if kind == "date" or distinct < 2:
        cause = "holds dates" if kind == "date" else "has one value in every row" if distinct else "is empty"
        raise InputError(f"{name!r} {cause}, so there is no class or number to predict", "objective.target")
    task = spec.task
    if task is None and spec.scoring:
        task = (
            "regression" if Scorer(spec.scoring, 0).is_for_numbers and kind == "number" else "classification"
        )
    if task == "regression" and kind != "number":
        raise InputError(f"regression needs numbers, but {name!r} holds labels", "objective.task")
    whole = kind == "number" and not (target % 1).any()
    if task is None and whole and distinct <= _MOST_WHOLE_CLASSES:
        notes.append(
            f"{name!r} holds {distinct} whole numbers, which are taken as classes; "
            "set `task: regression` to predict it as a number."
        )
    elif kind == "number" and task != "classification":
        return None
    if distinct > min(MOST_CLASSES, max(len(target) / 2, 2)):
        field, hint = "target", f"at most {MOST_CLASSES:,} classes, with several rows each, can be learnt"
        if kind == "number" and spec.task is None:
            field, hint = "scoring", f"{spec.scoring} scores classes"
        raise InputError(
            f"{name!r} has {distinct:,} values in {len(target):,} rows; {hint}", f"objective.{field}"
        )
    return sorted(np.asarray(target.unique(), dtype=np.int64 if whole else None).tolist())


def _positive(label: object, classes: list[Any] | None) -> int:
    if label is not None and len(classes or ()) != 2:
        raise InputError("needs a target with two classes", "objective.positive")
    return 1 if label is None else find_class(label, classes or [], "objective.positive")


def _other_column(table: Table, name: str | bool | None, field: str) -> str | None:
    found = table.find(name, f"objective.{field}") if isinstance(name, str) else None
    if found == table.target:
        raise InputError(f"{found!r} is the target", f"objective.{field}")
    return found


def _features(
    frame: pd.DataFrame,
    types: dict[str, str],
    typed_by_user: set[str],
    y: Array,
    classes: bool,
    notes: list[str],
) -> tuple[dict[str, str], list[str]]:
    useful = {name: kind for name, kind in types.items() if _varies(frame[name])}
    untyped = {name: kind for name, kind in useful.items() if name not in typed_by_user}
    ids = columns.find_ids(frame, untyped, y, classes)
    if len(ids) == len(useful) == 1 and useful[ids[0]] == "number" and not columns.is_named_id(ids[0]):
        ids = []  # a table of x and y
    features = {
        name: "category"
        if kind == "text" and name not in typed_by_user and not columns.is_prose(frame[name])
        else kind
        for name, kind in useful.items()
        if name not in ids
    }
    if ids:
        notes.append(
            f"Left out as row numbers or ids: {listed(ids)}. Give one a type under `columns` to keep it."
        )
    if constant := [name for name in types if name not in useful]:
        notes.append(f"Left out as the same in every row: {listed(constant)}.")
    if not features:
        raise InputError(" ".join(["No column is left to predict from.", *notes]), "objective.dataset")
    return features, ids


def _varies(column: "pd.Series[Any]") -> bool:
    return column.iloc[:100].nunique(dropna=False) > 1 or column.nunique(dropna=False) > 1


def _yielding_rule(problem: Problem, spec: PredictionSpec, notes: list[str]) -> str:
    """Which of `time` and `group` the splits give up when they cannot follow both."""
    time, group = problem.decisions.time, str(problem.decisions.group)
    groups = pd.factorize(problem.frame[group])[0]
    assert problem.times is not None
    stretches = problem.times * _TIME_STRETCHES // (problem.times.max() + 1)
    within_groups = problem.y - pd.Series(problem.y).groupby(groups).transform("mean").to_numpy()
    follows_time = spec.time or columns.differs_between(stretches, within_groups)
    if spec.group or (not follows_time and columns.differs_between(groups, problem.y)):
        notes.append(
            f"The rows are sorted by {time!r}, but groups span its dates, so the folds follow groups."
        )
        return "time"
    notes.append(
        f"The same {group!r} recurs throughout {time!r}, so the score is for later rows of known ones. "
        f"For new ones, set `group: {group}` and `time: false`."
    )
    return "group"


def _groups_span_time(problem: Problem) -> bool:
    """Whether keeping groups apart would cost a time-ordered split most of its training rows."""
    times = problem.times
    assert times is not None
    parts = [*problem.splits.folds, (problem.splits.search, problem.splits.test)]
    return any(
        len(scored) and len(train) < (times < times[scored].min()).sum() / 2 for train, scored in parts
    ) or any(not len(scored) for _, scored in problem.splits.folds)


def _rarest(problem: Problem) -> str:
    counts = np.bincount(problem.y)
    label = (problem.decisions.classes or [])[int(counts.argmin())]
    return f"the rarest class, {label!r}, has {counts.min():,} row{'s' * int(counts.min() > 1)}"


def _check_splits(problem: Problem) -> None:
    decided, parts = problem.decisions, problem.splits
    if (decided.test_size and not len(parts.test)) or any(len(a) < 2 or not len(b) for a, b in parts.folds):
        count = int(parts.units.max()) + 1
        what = f"groups of {decided.group!r}" if decided.group else "distinct rows"
        ordered = f" in the order of {decided.time!r}" if decided.time else ""
        wanted = [f"{decided.folds} folds"] * bool(decided.folds) + ["a held-out share"] * bool(
            decided.test_size
        )
        rule = f"{count:,} {what} are too few for {' and '.join(wanted)}{ordered}"
        field = "objective.cv" if decided.folds else "objective.test_size"
        raise InputError(rule + (f"; {_rarest(problem)}" if problem.classes else ""), field)
    if not problem.classes:
        return
    checked = np.concatenate([scored for _, scored in parts.folds] or [parts.search])
    for rows in [*(train for train, _ in parts.folds), checked]:
        if problem.y[rows].min() == problem.y[rows].max():
            hint = (
                f"set `time: false` to ignore the order of {decided.time!r}"
                if decided.time
                else _rarest(problem)
            )
            raise InputError(f"the folds would learn or check only one class; {hint}", "objective.target")


def _check_scorer(problem: Problem) -> None:
    scorer, parts = problem.scorer, problem.splits
    if scorer.is_for_numbers == bool(problem.classes):
        rule = f"{scorer.name} does not score {problem.decisions.task}"
        raise InputError(rule, "objective.scoring")
    for train, scored in [*parts.folds, (parts.search, parts.test)]:
        try:
            cause = (
                None
                if not len(scored) or math.isfinite(problem.constant_score(train, scored))
                else "undefined"
            )
        except ValueError as error:
            cause = str(error)
        if cause and problem.classes and len(np.unique(problem.y[scored])) < problem.classes:
            cause = f"it needs every class in every fold, and {_rarest(problem)}"
        if cause:
            raise InputError(
                f"{scorer.name} cannot score {problem.decisions.target!r}: {cause}", "objective.scoring"
            )


def _describe_splits(problem: Problem, copies: int) -> list[str]:
    decided, parts = problem.decisions, problem.splits
    held = f"{len(parts.test):,} of {len(problem.y):,} rows are held out for the test score"
    notes = []
    if decided.folds:
        kind = (
            f"folds in the order of {decided.time!r}, each trained on earlier rows"
            if decided.time
            else "stratified folds"
        )
        notes.append(f"The search uses {decided.folds} {kind}.")
    if len(parts.test):
        notes.append(f"The latest {held}." if decided.time else f"{held}.")
    if decided.group:
        notes.append(f"Rows with the same {decided.group!r} stay on one side of every split.")
    if decided.duplicates_together:
        notes.append(
            f"Rows that repeat another's features stay on its side of every split, "
            f"unless they are a common case: {copies:,}."
        )
    elif copies:
        notes.append("The features allow so few combinations that equal rows are not taken as duplicates.")
    largest = int(np.bincount(parts.units[parts.search]).max())
    if not decided.time and 0 < decided.test_size * len(problem.y) < largest:
        notes.append(
            f"{largest:,} rows belong together and are not held out; the test score is for the rest."
        )
    if decided.classes:
        counts = np.bincount(problem.y)
        if rare := [str(decided.classes[code]) for code in np.flatnonzero(counts <= decided.folds)]:
            notes.append(
                f"Classes too rare to be in every fold: {listed(rare)}. Scores say little about them."
            )
        if problem.scorer.has_positive:
            notes.append(
                f"{decided.scoring} is about class {decided.classes[decided.positive]!r}; see `positive`."
            )
    return notes
