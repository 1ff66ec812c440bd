"""How the swarm searches. Nobody should need any of it."""

from typing import Literal, Self

from pydantic import Field, model_validator

from psoengine.errors import InputError
from psoengine.spec.classic import ClassicSettings

MOST_TRIALS = 1_000_000_000
MOST_CONSTRAINTS = 200
MOST_START_POINTS = 10_000
MOST_OBJECTIVES = 8


class SwarmSpec(ClassicSettings):
    """The `swarm` section of a study definition."""

    strategy: Literal["auto", "guided", "large", "classic"] = Field(
        "auto", description="`auto` is guided for costly trials and small budgets, and large otherwise."
    )
    constraint_handling: Literal["feasible_first", "penalty", "growing_penalty"] = Field(
        "feasible_first", description="How results that break a constraint on returned metrics are ranked."
    )
    penalty: float = Field(1000.0, gt=0, le=1e100, description="What one unit of violation costs.")
    equality_tolerance: float | None = Field(
        None,
        ge=0,
        description="How far the sides of `==` may differ. By default 1e-4, or that share of smaller sides.",
    )

    def changed(self, name: str) -> bool:
        """Whether a setting differs from its default."""
        return bool(
            getattr(self, name) != type(self).model_fields[name].get_default(call_default_factory=True)
        )

    @property
    def classic_changes(self) -> list[str]:
        """The classic settings that were changed. With any, `auto` means the classic swarm."""
        return [name for name in ClassicSettings.model_fields if self.changed(name)]

    @model_validator(mode="after")
    def _refuse_idle_settings(self) -> Self:
        if self.strategy in ("guided", "large") and self.classic_changes:
            raise InputError(
                f"applies only to the classic strategy, not {self.strategy}", self.classic_changes[0]
            )
        if self.constraint_handling == "feasible_first" and self.changed("penalty"):
            raise InputError("applies only when constraint_handling is penalty or growing_penalty", "penalty")
        return self
