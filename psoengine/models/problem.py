"""A table, its target and its splits, as a study's recorded decisions give them."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from psoengine.errors import InputError
from psoengine.models import duplicates, splits
from psoengine.models.arrays import Array, Rows
from psoengine.models.columns import is_named_id
from psoengine.models.decisions import Decisions as Decisions
from psoengine.models.scoring import Scorer
from psoengine.spec.model import PredictionSpec
from psoengine.tables import Table, builtin_table, read_table
from psoengine.tables.names import fold


def load_table(spec: PredictionSpec, path: Path | None) -> Table:
    """The objective's table, with its `target` set."""
    if path is not None:
        # A dropped column is no feature, but may still say which rows belong together.
        grouping = {
            name: "category"
            for name, kind in spec.columns.items()
            if kind == "drop"
            and fold(name) != fold(spec.target or "")
            and (is_named_id(name) or fold(name) == fold(spec.group or ""))
        }
        options = spec.model_copy(update={"columns": spec.columns | grouping})
        return read_table(path, options, target=spec.target)
    table = builtin_table(spec.dataset)
    target = table.find(spec.target, "objective.target") if spec.target else table.target
    given = {table.find(name, "objective.columns"): kind for name, kind in spec.columns.items()}
    if given.get(str(target)) == "drop" or set(given.values()) - {"drop", "number"}:
        raise InputError("a built-in set's features can be dropped, but not retyped", "objective.columns")
    records = [record for record in table.reading["columns"] if given.get(record["name"]) != "drop"]
    frame = table.frame[[record["name"] for record in records]]
    return Table(frame, {**table.reading, "columns": records, "target": target})


def labelled_rows(table: Table) -> pd.DataFrame:
    known = table.frame[str(table.target)].notna()
    return table.frame if known.all() else table.frame[known].reset_index(drop=True)


def target_values(target: "pd.Series[Any]", classes: list[Any] | None) -> Array:
    if classes:
        return np.asarray(pd.Index(classes).get_indexer(pd.Index(np.asarray(target))))
    return target.to_numpy(dtype=float)


class Problem:
    """`y` holds class codes or numbers, for the rows of `frame`: those that have a target."""

    def __init__(self, table: Table, decisions: Decisions, row_keys: Array | None = None) -> None:
        self.reading, self.decisions, self._row_keys = table.reading, decisions, row_keys
        self.frame = labelled_rows(table)
        self.classes = len(decisions.classes or ())
        self.y = target_values(self.frame[decisions.target], decisions.classes)
        self.scorer = Scorer(decisions.scoring, self.classes, decisions.positive)

    @cached_property
    def times(self) -> Array | None:
        """Each row's rank in time, or -1 where it has none."""
        time = self.decisions.time
        return None if time is None else pd.factorize(self.frame[time], sort=True)[0]

    @cached_property
    def splits(self) -> splits.Splits:
        decided = self.decisions
        if self.times is not None:
            return splits.time_ordered(self.times, self._units(), decided.folds, decided.test_size)
        return splits.stratified(
            self.y, bool(self.classes), self._units(), decided.folds, decided.test_size, decided.seed
        )

    def _units(self) -> Array:
        units: Array = np.arange(len(self.frame))
        if self.decisions.duplicates_together:
            features, known = list(self.decisions.features), self._row_keys
            keys = duplicates.row_keys(self.frame, features) if known is None else known
            units = duplicates.copy_keys(self.frame, features, keys, self.y)
        if self.decisions.group is None:
            return units
        groups = pd.factorize(self.frame[self.decisions.group])[0]
        # A row with no group belongs to none.
        groups = np.where(groups < 0, groups.max() + 1 + np.arange(len(groups)), groups)
        return splits.join_units(units, groups)

    def constant_score(self, train: Rows, scored: Rows) -> float:
        """The score of the best guess that ignores the features."""
        known = self.y[train]
        guess: Any
        if not self.classes:
            guess = np.median(known) if "absolute" in self.scorer.name else known.mean()
        else:
            shares = np.bincount(known, minlength=self.classes) / len(known)
            guess = shares.argmax() if self.scorer.methods == ("predict",) else shares
        return self.scorer(self.y[scored], np.repeat([guess], len(scored), axis=0))
