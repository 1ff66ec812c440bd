"""One study's trials, thinned for charts."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from psoengine.errors import InputError
from psoengine.spec.plain import Direction
from psoengine.spec.views import Study
from psoengine_api.insights import thinning
from psoengine_api.insights.axes import Axes
from psoengine_api.insights.documents import Cause, Convergence, Failures, Sample, Span, Step, Timeline
from psoengine_api.store.database import Record
from psoengine_api.store.insights import InsightRows

MOST_AXES = 24
_MOST_AXIS_NAMES = 200
_STEPS = 500
_SAMPLED = 1_000
_LEADERS = 20
_REPLAYED = 4_000
_REPLAY_WINDOW = 400  # a few turns of the largest swarm
_PARAMS_CHARACTERS = 8_000_000  # read for one answer, so that a very wide space gets fewer trials
_FEWEST_ROWS = 8
_ERRORS, _CAUSES, _EXAMPLES = 2_000, 20, 5
_TIMED, _SPANS = 5_000, 400
_SAMPLE_COLUMNS = ("state", "feasible", "value", "finished_at", "particle", "diversity", "restarts")
_FIGURES = re.compile(r"0x[0-9a-f]+|[-+]?\d[\d.,]*(e[-+]?\d+)?")


class History:
    def __init__(self, rows: InsightRows, study: Study) -> None:
        self.study = study
        self.directions: dict[str, Direction] = study.definition.get("directions") or {
            "value": study.direction or "minimize"
        }
        self._rows = rows
        self._length = rows.length(study.id)
        self._best = [] if study.best is None or study.best.trial is None else [study.best.trial]

    @cached_property
    def _axes(self) -> Axes:
        return Axes(self.study.definition["space"])

    @property
    def axis_names(self) -> list[str]:
        return self._axes.names[:_MOST_AXIS_NAMES]

    @cached_property
    def _origin(self) -> float:
        first = self._rows.pick(self.study.id, [0], "started_at")
        return (first[0].started_at if first else None) or self.study.created_at.timestamp()

    def _since(self, moment: float) -> float:
        return round(max(moment - self._origin, 0), 3)

    def _affordable(self, rows: int) -> int:
        return max(min(rows, _PARAMS_CHARACTERS // self._axes.row_characters), _FEWEST_ROWS)

    def _improved(self, most: int) -> tuple[set[int], bool]:
        """About `most` of the trials that improved, and whether there were more."""
        numbers = self._rows.first_improved(self.study.id, most + 1)
        thinned = len(numbers) > most
        if thinned:
            step = self._length // (most // 2) + 1
            numbers = numbers[: most // 2] + self._rows.improved_before(self.study.id, step, self._length)
        return {*numbers, *self._best}, thinned

    def _scored(self, numbers: Iterable[int], *columns: str) -> list[Record]:
        metrics = ["metrics"] if len(self.directions) > 1 else []
        return self._rows.pick(self.study.id, numbers, *columns, *metrics)

    @staticmethod
    def _score(row: Record, objective: str) -> float | None:
        if row.state == "failed":
            return None
        score: float | None = row.value if objective == "value" else (row.metrics or {}).get(objective)
        return score

    def objective(self, name: str | None) -> str:
        """The named objective, or else the first."""
        if name is not None and name not in self.directions:
            raise InputError(f"must be one of {', '.join(self.directions)}, not {name!r:.80}", "objective")
        return name or next(iter(self.directions))

    def convergence(self, objective: str | None = None) -> Convergence:
        objective = self.objective(objective)
        numbers, thinned = self._improved(_STEPS)
        steps = [
            Step(number=row.number, value=value, seconds=self._since(row.finished_at))
            for row in self._scored(numbers, "state", "value", "finished_at")
            if (value := self._score(row, objective)) is not None
        ]
        latest = self._rows.latest(self.study.id, 100, "finished_at")
        ends = [self._since(row.finished_at) for row in latest if row.finished_at]
        seconds = max([0, *ends, *(step.seconds for step in steps)])
        return Convergence(steps=steps, trials=self._length, seconds=seconds, thinned=thinned)

    def sample(self, axes: Sequence[str]) -> Sample:
        rows = self._affordable(_SAMPLED)
        highest = self.study.direction == "maximize"
        leaders = self._rows.leading(self.study.id, min(_LEADERS, rows // 4), highest)
        numbers = [*thinning.spread(self._length, rows), *leaders, *self._best]
        return self._columns(numbers, axes)

    def replay(self, axes: Sequence[str]) -> Sample:
        rows = self._affordable(_REPLAYED)
        numbers = thinning.windows(self._length, rows, _REPLAY_WINDOW)
        if self._length > rows:
            numbers += self._improved(max(rows // 10, 2))[0]
        return self._columns(numbers, axes)

    def _columns(self, numbers: Iterable[int], axes: Sequence[str]) -> Sample:
        self._axes.check(axes)
        rows = self._scored(numbers, *_SAMPLE_COLUMNS, *(["params"] if axes else []))
        history = [row.params for row in rows] if axes else []
        return Sample(
            trials=self._length,
            numbers=[row.number for row in rows],
            states=[row.state for row in rows],
            feasible=[row.feasible for row in rows],
            scores={name: [self._score(row, name) for row in rows] for name in self.directions},
            seconds=[row.finished_at and self._since(row.finished_at) for row in rows],
            particles=[row.particle for row in rows],
            diversity=[row.diversity and float(f"{row.diversity:.3g}") for row in rows],
            restarts=[row.restarts for row in rows],
            axes=[self._axes.read(name, history) for name in dict.fromkeys(axes)],
            axis_names=self.axis_names,
        )

    def results(self, objective: str) -> list[tuple[dict[str, object], float]]:
        """Params and scores. The first trials are kept whole, since they alone cover the whole space."""
        half = self._affordable(_SAMPLED) // 2
        numbers = [*range(min(half, self._length)), *thinning.spread(self._length, half), *self._best]
        rows = self._scored(numbers, "state", "value", "params")
        return [(row.params, score) for row in rows if (score := self._score(row, objective)) is not None]

    def failures(self) -> Failures:
        rows = self._rows.latest_errors(self.study.id, _ERRORS)
        causes: dict[str, Cause] = {}
        for number, error in rows:
            cause = causes.setdefault(
                _FIGURES.sub("#", error)[:200], Cause(message=error, count=0, trials=[])
            )
            cause.count += 1
            cause.trials = [*cause.trials, number][:_EXAMPLES]
        commonest = sorted(causes.values(), key=lambda cause: -cause.count)[:_CAUSES]
        return Failures(failed=max(self.study.counts.failed, len(rows)), examined=len(rows), causes=commonest)

    def timeline(self) -> Timeline:
        now = self._rows.now()
        batches: dict[tuple[str | None, float, float, str], list[int]] = {}
        for row in self._rows.latest(self.study.id, _TIMED, "worker", "started_at", "finished_at", "state"):
            key = (row.worker, row.started_at, row.finished_at or now, row.state)
            if len(batches) == _SPANS and key not in batches:
                break
            if row.started_at is not None:
                batches.setdefault(key, []).append(row.number)
        spans = [
            Span(
                worker=worker,
                state=state,
                first_trial=numbers[-1],
                trials=len(numbers),
                start=self._since(start),
                end=self._since(end),
            )
            for (worker, start, end, state), numbers in reversed(batches.items())
        ]
        return Timeline(spans=spans, trials=sum(span.trials for span in spans))
