"""Whose turn it is: the study that holds the fewest slots, then the warm one, then the longest unserved."""

import itertools
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from psoengine.spec.work import Claim
from psoengine_api.store.roster import Demand


class Turns:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._granting: Counter[str] = Counter()
        self._numbers = itertools.count(1)
        self._last: dict[str, int] = {}

    @contextmanager
    def take(self, suitable: list[Demand], warm: str | None) -> Iterator[Demand]:
        """The study counts as holding the slot while it is being granted."""
        with self._lock:
            chosen = self._first(suitable, warm, None)
            self._granting[chosen.id] += 1
            self._last[chosen.id] = next(self._numbers)
        try:
            yield chosen
        finally:
            with self._lock:
                self._granting -= Counter([chosen.id])

    def keeps(self, study_id: str, work: list[Demand], claim: Claim) -> bool:
        """Whether the slot that this study is giving up would go straight back to it."""
        suitable = [demand for demand in work if demand.suits(claim.worker)]
        with self._lock:
            if suitable and self._first(suitable, claim.warm, study_id).id != study_id:
                return False
            self._last[study_id] = next(self._numbers)
            return True

    def _first(self, suitable: list[Demand], warm: str | None, giving_up: str | None) -> Demand:
        def place(demand: Demand) -> tuple[int, bool, int]:
            slots = demand.leases + self._granting[demand.id] - (demand.id == giving_up)
            return slots, demand.id != warm, self._last.get(demand.id, 0)

        return min(suitable, key=place)
