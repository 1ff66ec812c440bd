"""Convergence curves, for notebooks and scripts."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from psoengine.errors import InputError
from psoengine.spec.plain import Direction

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

Run = Iterable[float | None] | Iterable[Mapping[str, Any]]
_LOG_SPAN = 1_000


def convergence(runs: Run | Mapping[str, Run], direction: Direction = "minimize") -> "Figure":
    """The best value so far against the number of trials, as a Plotly figure to `.show()` or save.

    A run is the objective's values in the order tried, or a study's trials from `Client.trials`. Give a dict
    of runs by name to compare them. Failed, pruned and infeasible trials count, and never lead.
    """
    from plotly.graph_objects import Figure, Scatter

    if direction not in ("minimize", "maximize"):
        raise InputError(f"must be minimize or maximize, not {direction!r}", "direction")
    named = runs if isinstance(runs, Mapping) else {"best so far": runs}
    curves = {name: _steps(run, -1 if direction == "maximize" else 1) for name, run in named.items()}
    values = [value for _, each in curves.values() for value in each]
    spans_decades = values and max(values) > _LOG_SPAN * min(values) > 0
    lines = [
        Scatter(name=escape(str(name), quote=False), x=counts, y=bests, mode="lines+markers", line_shape="hv")
        for name, (counts, bests) in curves.items()
    ]
    layout = {
        "template": "plotly_white",
        "xaxis_title": "Trials",
        "yaxis": {"title": "Best value", "type": "log" if spans_decades else "linear", "exponentformat": "e"},
    }
    return Figure(lines, layout)


def _steps(run: Run, sign: int) -> tuple[list[int], list[float]]:
    """Only where the best changes, and the end, so that a long run makes a small figure."""
    try:
        losses = sign * np.fromiter((_value(trial) for trial in run), float)
    except (TypeError, ValueError, KeyError):
        raise InputError("a run must be a list of values, or of a study's trials", "runs") from None
    best = np.minimum.accumulate(np.where(np.isfinite(losses), losses, np.inf))
    shown = best < np.r_[np.inf, best[:-1]]
    shown[-1:] = np.isfinite(best[-1:])
    return (np.flatnonzero(shown) + 1).tolist(), (sign * best[shown]).tolist()


def _value(trial: float | Mapping[str, Any] | None) -> float:
    if isinstance(trial, Mapping):
        trial = trial["value"] if trial["state"] == "completed" and trial["feasible"] else None
    return np.nan if trial is None else trial
