"""The rows behind a study's charts. Each query reads a bounded number through an index."""

from collections.abc import Iterable

from sqlalchemy import Integer, Select, func, literal, select, text

from psoengine_api.store.database import NOW, Database, Record
from psoengine_api.store.schema import trials

# SQLite uses a partial index only for a condition that is spelt like the index's own.
_IMPROVED = text("improved")
_ERROR_CHARACTERS = 500


def _numbers(study_id: str) -> Select[int]:
    return select(trials.c.number).where(trials.c.study_id == study_id)


class InsightRows:
    def __init__(self, database: Database) -> None:
        self._database = database

    def _column(self, query: Select[int]) -> list[int]:
        return [number for (number,) in self._database.rows(query) if number is not None]

    def now(self) -> float:
        return float(self._database.rows(select(NOW))[0][0])

    def length(self, study_id: str) -> int:
        """One more than the highest trial number."""
        last = self._column(_numbers(study_id).order_by(trials.c.number.desc()).limit(1))
        return last[0] + 1 if last else 0

    def pick(self, study_id: str, numbers: Iterable[int], *columns: str) -> list[Record]:
        """The number and these columns of the given trials, in order."""
        query = _numbers(study_id).add_columns(*(trials.c[name] for name in columns))
        chosen = query.where(trials.c.number.in_(sorted(set(numbers))))
        return self._database.rows(chosen.order_by(trials.c.number))

    def first_improved(self, study_id: str, limit: int) -> list[int]:
        return self._column(_numbers(study_id).where(_IMPROVED).order_by(trials.c.number).limit(limit))

    def improved_before(self, study_id: str, step: int, end: int) -> list[int]:
        """The last trial that improved before each multiple of `step`, until one is past `end`."""
        edges = select(literal(step, Integer).label("edge")).cte("edges", recursive=True)
        edges = edges.union_all(select(edges.c.edge + step).where(edges.c.edge < end))
        earlier = _numbers(study_id).where(_IMPROVED, trials.c.number < edges.c.edge)
        last = earlier.order_by(trials.c.number.desc()).limit(1).scalar_subquery()
        return self._column(select(last).select_from(edges))

    def leading(self, study_id: str, limit: int, highest: bool) -> list[int]:
        order = [key.desc() if highest else key for key in (trials.c.value, trials.c.number)]
        return self._column(
            _numbers(study_id).where(trials.c.value.is_not(None)).order_by(*order).limit(limit)
        )

    def latest(self, study_id: str, limit: int, *columns: str) -> list[Record]:
        query = _numbers(study_id).add_columns(*(trials.c[name] for name in columns))
        return self._database.rows(query.order_by(trials.c.number.desc()).limit(limit))

    def latest_errors(self, study_id: str, limit: int) -> list[Record]:
        query = _numbers(study_id).add_columns(func.substr(trials.c.error, 1, _ERROR_CHARACTERS))
        failed = query.where(trials.c.error.is_not(None))
        return self._database.rows(failed.order_by(trials.c.number.desc()).limit(limit))
