"""Teaches a new swarm the results of an earlier study, or of a table."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from psoengine.errors import InputError, NotFoundError
from psoengine.spec.plain import Params
from psoengine.spec.study import StudySpec, WarmStartSpec
from psoengine.swarm import Swarm
from psoengine.tables.export import safe_cell
from psoengine_api.store.datasets import Datasets
from psoengine_api.store.study_views import StudyViews
from psoengine_api.store.trial_views import TrialViews

MOST_RESULTS = 5_000
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class WarmStarts:
    trials: TrialViews
    studies: StudyViews
    datasets: Datasets

    def teach(self, swarm: Swarm, spec: StudySpec) -> tuple[list[Params], list[str]]:
        """Returns the params that were learnt, and a note on them."""
        source = spec.warm_start
        if source is None:
            return [], []
        past = list(self._of_study(source, spec) if source.study else self._of_table(source, spec))
        learnt, misfits = [], []
        # What the swarm has learnt it never proposes, and start points must run.
        starts = [swarm.space.validate(point) for point in spec.start]
        for params, value, metrics in past:
            try:
                point = swarm.space.validate(
                    {name: params[name] for name in spec.space or () if name in params}
                )
                if point in starts:
                    continue
                swarm.learn(
                    point, value, {name: each for name, each in (metrics or {}).items() if each is not None}
                )
            except InputError as error:
                misfits.append(error)
            else:
                learnt.append(point)
        if len(misfits) == len(past):
            cause = f"no past result lies in this space: {misfits[0]}" if misfits else "it holds no result"
            raise InputError(cause, "warm_start")
        left_out = f" Another {len(misfits):,} lie outside this space ({misfits[0]})." if misfits else ""
        return learnt, [f"The swarm starts from {len(learnt):,} past results.{left_out}"]

    def _of_study(self, source: WarmStartSpec, spec: StudySpec) -> Sequence[Sequence[Any]]:
        try:
            earlier = self.studies.get(source.study or "")
        except NotFoundError as error:
            raise InputError(str(error), "warm_start.study") from None
        direction = None if spec.directions else spec.direction or "minimize"
        if earlier.direction != direction or earlier.definition.get("directions") != spec.directions:
            raise InputError("that study ranks its results in another direction", "warm_start.study")
        return self.trials.best_completed(earlier.id, MOST_RESULTS, descending=direction == "maximize")

    def _of_table(self, source: WarmStartSpec, spec: StudySpec) -> Iterator[Sequence[Any]]:
        from psoengine.tables import read_table

        table = read_table(self.datasets.path(source.dataset or "", "warm_start.dataset"))
        if len(table.frame) > MOST_RESULTS:
            raise InputError(f"holds more than the limit of {MOST_RESULTS:,} results", "warm_start.dataset")

        def find(name: str, prefix: str, field: str) -> str:
            """Optuna writes `params_x`, and `trials.csv` may have `params.x`."""
            for spelling in (f"{prefix}.{name}", f"{prefix}_{name}"):
                if spelling in table.frame:
                    return spelling
            return table.find(name, field)

        space = spec.document()["space"]
        columns = {name: find(name, "params", "warm_start.dataset") for name in space}
        metrics = {
            name.removeprefix("metrics."): name for name in table.frame.columns if name.startswith("metrics.")
        }
        metrics |= {name: find(name, "metrics", "warm_start.dataset") for name in spec.directions or ()}
        value = None if spec.directions else table.find(source.value, "warm_start.value")
        results = [value] if value else [metrics[name] for name in spec.directions or ()]
        for name in results:
            if table.frame[name].dtype.kind not in "if":
                raise InputError(f"the column {name!r} must hold numbers", "warm_start.dataset")
        frame = table.frame.dropna(subset=results)
        if "state" in frame and "state" not in columns.values():
            # A pruned trial's value is only an estimate.
            frame = frame[frame["state"].astype(str).str.lower() != "pruned"]
        for row in frame.astype(object).where(frame.notna(), None).to_dict("records"):
            params = {name: _value(row[column], space[name]) for name, column in columns.items()}
            measured = {name: row[column] for name, column in metrics.items()}
            yield params, row[value] if value else None, measured


def _value(cell: Any, parameter: dict[str, Any]) -> Any:
    """What a cell stands for. The space refuses whatever still does not fit."""
    if parameter["type"] == "categorical" and "size" not in parameter:
        for choice in parameter["choices"]:
            if safe_cell(choice) == safe_cell(cell) or (cell is None and str(choice).lower() == "none"):
                return choice
        return next((choice for choice in parameter["choices"] if choice == cell), cell)
    if isinstance(cell, str) and cell.startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    if parameter["type"] == "binary":
        return _TRUTHS.get(str(cell).lower().removesuffix(".0"), cell)
    return cell
