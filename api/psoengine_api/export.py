"""A study's trials as CSV."""

from collections.abc import Iterator

from psoengine.spec.views import Study
from psoengine.tables.export import csv_lines
from psoengine_api.store.trial_views import TrialViews

_FIRST = ("state", "value")
_LAST = ("feasible", "seconds", "attempts", "worker", "error")


def trials_csv(study: Study, trials: TrialViews) -> Iterator[str]:
    """A parameter's column has its name, behind `params.` if that name is taken."""
    names = list(study.definition["space"])
    metrics = {
        name: None
        for rows in trials.chunks(study.id, "metrics")
        for row in rows
        for name in row.metrics or ()
    }
    own = ("number", *_FIRST, *_LAST)
    headings = [f"params.{name}" if name in own else name for name in names]
    yield from csv_lines([["number", *_FIRST, *headings, *(f"metrics.{name}" for name in metrics), *_LAST]])
    for rows in trials.chunks(study.id, *_FIRST, "params", "metrics", *_LAST):
        yield "".join(
            csv_lines(
                [number, state, value, *map(params.get, names), *map((measured or {}).get, metrics), *rest]
                for number, state, value, params, measured, *rest in rows
            )
        )
