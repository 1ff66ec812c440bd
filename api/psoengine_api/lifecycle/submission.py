"""Vets a definition in full, and only then stores it as a study."""

import logging
import secrets
from dataclasses import dataclass
from typing import Any

from psoengine.errors import ConflictError, InputError
from psoengine.objectives import module_for
from psoengine.objectives.base import Plan
from psoengine.spec.base import parse
from psoengine.spec.study import StudySpec
from psoengine_api.lifecycle import ending, offers
from psoengine_api.lifecycle.keeper import Keeper
from psoengine_api.lifecycle.ledger import Ledger
from psoengine_api.lifecycle.study import Study, build_swarm
from psoengine_api.lifecycle.warm_start import WarmStarts
from psoengine_api.store.datasets import Datasets
from psoengine_api.store.records import DuplicateError, Records

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Submissions:
    keeper: Keeper
    records: Records
    datasets: Datasets
    warm_starts: WarmStarts

    def submit(self, submitted: StudySpec, key: str | None = None, private: bool = False) -> str:
        """Start a study and return its id. A `private` one is run only by the `tune` that made it."""
        if earlier := self._repeated(submitted, key):
            return earlier
        study, columns = self.prepare(submitted, private)
        study.swarm_changed = True
        offers.propose_ahead(study)
        ending.settle(study)
        columns |= {"idempotency_key": key}
        try:
            self.records.create(columns, study.summary(), study.stored_state(), study.writes)
        except DuplicateError:
            if earlier := self._repeated(submitted, key):
                return earlier
            raise InputError("the dataset was deleted", "objective.dataset") from None
        _log.info("study submitted", extra={"study": study.id})
        self.keeper.announce_work()
        return study.id

    def prepare(self, submitted: StudySpec, private: bool = False) -> tuple[Study, dict[str, Any]]:
        """All of `submit` that stores nothing: the study, and its row of the `studies` table."""
        objective = submitted.objective
        command = getattr(objective, "command_name", None)
        if not private and isinstance(getattr(objective, "command", None), list):
            rule = "a server takes only the name that a worker's `--allow-command` gave to a program"
            raise InputError(rule, "objective.command")
        table = self.datasets.path(submitted.dataset, "objective.dataset") if submitted.dataset else None
        planner = getattr(module_for(objective.kind), "plan", None)
        plan: Plan = planner(submitted, table) if planner else Plan()
        spec = parse(StudySpec, submitted.document() | plan.changes)
        if not spec.space:
            raise InputError(f"a study of kind `{objective.kind}` needs at least one parameter", "space")
        swarm = build_swarm(spec)
        learnt, notes = self.warm_starts.teach(swarm, spec)
        study = Study(secrets.token_hex(6), spec, plan.details, swarm, Ledger(), lambda numbers: {})
        return study, {
            "id": study.id,
            "kind": objective.kind,
            "strategy": swarm.strategy,
            "direction": study.assignment.direction,
            "dataset_id": spec.dataset,
            "needs": {"modules": objective.imports, "commands": [command] if command else []},
            "private": private,
            "notes": plan.notes + notes,
            "submitted": submitted.document(),
            "plan": {name: value for name, value in spec.document().items() if name in plan.changes},
            "details": plan.details,
            "warm_start": learnt,
        }

    def _repeated(self, submitted: StudySpec, key: str | None) -> str | None:
        earlier = self.records.by_idempotency_key(key) if key else None
        if earlier and earlier.submitted != submitted.document():
            raise ConflictError(f"that Idempotency-Key was used for another definition, study {earlier.id}")
        return earlier.id if earlier else None
