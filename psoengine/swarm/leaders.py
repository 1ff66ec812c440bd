"""The best trial, or with several objectives the Pareto front."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from psoengine.space.arrays import Floats, Mask
from psoengine.swarm.flight import Batch
from psoengine.swarm.pareto import nondominated, thin

FRONT_SIZE = 200


class Leaders:
    """Completed, feasible trials that no other beats. A tie goes to the result that came first."""

    def __init__(self, dimensions: int, objective_count: int) -> None:
        self.numbers = np.empty(0, dtype=np.intp)
        self.codes = np.empty((0, dimensions))
        self.objectives = np.empty((0, objective_count))
        self.metrics: list[str] = []  # as JSON, which a caller cannot change and a save need not redo

    def offer(
        self, batch: Batch, objectives: Floats, eligible: Mask, metrics_of: Callable[[int], Mapping[str, Any]]
    ) -> Mask:
        """Take in a batch's results, and say which of them improved on the leaders."""
        held = len(self.numbers)
        if objectives.shape[1] == 1:
            values = np.where(eligible, objectives[:, 0], np.inf)
            record = self.objectives[0] if held else [np.inf]
            improved: Mask = values < np.minimum.accumulate(np.concatenate([record, values[:-1]]))
            staying, entering = np.arange(0), improved.nonzero()[0][-1:]
        else:
            rows = np.flatnonzero(eligible)
            pool = np.vstack([self.objectives, objectives[rows]])
            kept = np.flatnonzero(nondominated(pool)) if len(rows) else np.arange(held)
            kept = kept[thin(pool[kept], FRONT_SIZE)]
            staying, entering = kept[kept < held], rows[kept[kept >= held] - held]
            improved = np.zeros(len(objectives), dtype=bool)
            improved[entering] = True
        if len(entering):
            entered = [json.dumps(dict(metrics_of(row)), default=_plain) for row in entering.tolist()]
            self.metrics = [self.metrics[row] for row in staying.tolist()] + entered
            self.numbers = np.concatenate([self.numbers[staying], batch.numbers[entering]])
            self.codes = np.concatenate([self.codes[staying], batch.codes[entering]])
            self.objectives = np.concatenate([self.objectives[staying], objectives[entering]])
        return improved

    def state(self) -> dict[str, Any]:
        return dict(vars(self))

    def load(self, state: dict[str, Any]) -> None:
        self.numbers, self.codes = state["numbers"], state["codes"]
        self.objectives, self.metrics = state["objectives"], state["metrics"]


def _plain(metric: Any) -> Any:
    return metric.tolist() if hasattr(metric, "tolist") else repr(metric)
