"""A study in memory. The modules beside this one change it; the keeper then saves what they wrote."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from psoengine.objectives import module_for
from psoengine.spec.base import parse
from psoengine.spec.plain import Params
from psoengine.spec.study import StudySpec
from psoengine.spec.views import ENDED
from psoengine.spec.work import Assignment
from psoengine.swarm import Swarm
from psoengine_api.lifecycle.ledger import LEDGER_FORMAT, Batch, Ledger
from psoengine_api.store.records import Writes
from psoengine_api.store.trial_rows import Values

FAILURES_TO_GIVE_UP = 20
FITTED_KINDS = ("model", "network")
_LONGEST_TICK = 3.0  # the rest of a longer silence is an outage, which does not count toward the time limit


def build_swarm(spec: StudySpec) -> Swarm:
    kind = spec.objective.kind
    open_ended = spec.stop.trials is None and kind not in ("formula", "network")
    return Swarm(
        spec.space or {},
        budget=spec.stop.budget,
        seed=spec.seed,
        direction=spec.direction or "minimize",
        constraints=spec.constraints,
        start=spec.start,
        directions=spec.directions,
        settings=spec.swarm,
        metrics=getattr(module_for(kind), "METRICS", None),
        costly=kind == "model" or open_ended,
        weigh_cost=kind == "model" and not spec.reproducible,
    )


class Study:
    def __init__(
        self,
        study_id: str,
        spec: StudySpec,
        details: dict[str, Any],
        swarm: Swarm,
        ledger: Ledger,
        stored_params: Callable[[list[int]], dict[int, Params]],
    ) -> None:
        self.id = study_id
        self.spec = spec
        self.details = details
        self.swarm = swarm
        self.ledger = ledger
        self.changes: dict[str, Any] = {}
        self._stored_params = stored_params
        self.begin(ledger.ticked_at)

    def begin(self, now: float) -> None:
        """Start a step at the database's time `now`."""
        self.now = now
        self.writes = Writes()
        self.spare_files: list[tuple[int, str]] = []
        self.changed = self.swarm_changed = self.best_changed = False
        if self.ledger.state == "running" and self.held:
            self.ledger.elapsed += min(max(now - self.ledger.ticked_at, 0), _LONGEST_TICK)
        self.ledger.ticked_at = now

    def redefine(self, changes: dict[str, Any]) -> None:
        self.spec = parse(StudySpec, self.spec.document() | changes)
        self.changes |= changes
        self.writes.swarm["changes"] = self.changes
        self.changed = True

    @property
    def held(self) -> list[Batch]:
        return [batch for batch in self.ledger.batches if batch.status == "held"]

    @property
    def sign(self) -> int:
        """Multiplies a value so that lower is better."""
        return -1 if self.spec.direction == "maximize" else 1

    @property
    def has_ended(self) -> bool:
        return self.ledger.state in ENDED

    @property
    def looks_broken(self) -> bool:
        counts = self.ledger.counts
        return counts.failed == counts.spent >= FAILURES_TO_GIVE_UP

    @property
    def unproposed(self) -> int:
        """How many more trials the swarm may be asked for."""
        if self.ledger.stop_reason or self.looks_broken or self.swarm.stop_reason:
            return 0
        return max(self.spec.stop.budget - self.ledger.counts.spent - self.ledger.counts.running, 0)

    @property
    def claimable(self) -> int:
        """How many trials could start now."""
        if self.ledger.state != "running":
            return 0
        waiting = sum(len(batch.numbers) for batch in self.ledger.batches if batch.status != "held")
        fresh = 0 if self.ledger.awaits_results or self.spec.reproducible else self.unproposed
        room = self.spec.most_in_flight - sum(len(batch.numbers) for batch in self.held)
        return max(min(waiting + fresh, room), 0)

    def params(self, numbers: list[int]) -> dict[int, Params]:
        new = self.writes.new_trials
        stored = [number for number in numbers if number not in new]
        found = self._stored_params(stored) if stored else {}
        return {number: new[number]["params"] if number in new else found[number] for number in numbers}

    @cached_property
    def assignment(self) -> Assignment:
        document, objective = self.spec.document(), self.spec.objective
        return Assignment(
            id=self.id,
            objective=document["objective"],
            space=document["space"],
            details=self.details,
            direction=None if self.spec.directions else self.spec.direction or "minimize",
            seed=self.spec.seed,
            dataset=self.spec.dataset,
            trial_timeout=self.spec.trial_timeout,
            runs_user_code=bool(objective.imports) or objective.kind == "command",
        )

    def summary(self) -> Values:
        """The columns of the `progress` table."""
        ledger = self.ledger
        shown = ("state", "stop_reason", "message", "error", "counts", "unfit", "elapsed", "ticked_at")
        return {name: getattr(ledger, name) for name in shown} | {
            "name": self.spec.name or self.id,
            "queue": self.spec.queue,
            "budget": self.spec.stop.budget,
            "time_limit": self.spec.stop.seconds,
            "claimable": self.claimable,
            "leases": len(self.held),
            "finished_at": ledger.finished_at,
            "model": ledger.model if ledger.state == "completed" else None,
            **({"best": ledger.best} if self.best_changed else {}),
        }

    def stored_state(self) -> Values:
        """The columns of the `swarms` table."""
        state = {"state": self.swarm.state()} if self.swarm_changed else {}
        return {"ledger": LEDGER_FORMAT.dump_json(self.ledger)} | state
