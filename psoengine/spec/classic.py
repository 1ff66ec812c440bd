"""Settings of the classic swarm."""

from typing import Literal, Self

from pydantic import Field, model_validator

from psoengine.errors import InputError
from psoengine.spec.base import Spec

# A setting that only some choices use: the setting that holds the choice, and those choices.
_NEEDS = {
    "inertia": ("velocity", ("inertia", "falling_inertia", "adaptive")),
    "final_inertia": ("velocity", ("falling_inertia", "adaptive")),
    "neighbours": ("topology", ("ring",)),
    "swarms": ("topology", ("multi_swarm",)),
    "regroup_every": ("topology", ("multi_swarm",)),
    "spread": ("initialization", ("around_start",)),
    "collapse_below": ("on_collapse", ("perturb", "restart", "stop")),
    "perturbation": ("on_collapse", ("perturb",)),
}
_USUAL_PULL, _CONSTRICTED_PULL = 1.494, 2.05
_USUAL_INERTIA, _FIRST_INERTIA = 0.729, 0.9


class ClassicSettings(Spec):
    """The textbook's knobs. They lie directly under `swarm` in a study definition."""

    size: int = Field(30, ge=2, le=10_000, description="The number of particles.")
    velocity: Literal["inertia", "falling_inertia", "constriction", "adaptive"] = Field(
        "inertia", description="How the coefficients of the velocity update are set."
    )
    inertia: float | None = Field(
        None, ge=0, le=1.5, description="0.729; or, where it changes, its first value, 0.9."
    )
    final_inertia: float = Field(0.4, ge=0, le=1, description="The lowest value of an inertia that changes.")
    c1: float | None = Field(
        None, ge=0, le=10, description="The pull to pbest: 1.494, or 2.05 if constricted."
    )
    c2: float | None = Field(None, ge=0, le=10, description="The pull to the neighbourhood's best; as `c1`.")
    speed_limit: float = Field(
        0.2, gt=0, le=1, description="The longest step along an axis, as a share of the parameter's range."
    )
    walls: Literal["absorb", "bounce"] = Field("absorb", description="What a bound does to a particle.")
    topology: Literal["gbest", "ring", "multi_swarm"] = Field(
        "gbest", description="Whose pbests a particle sees."
    )
    neighbours: int = Field(1, ge=1, le=100, description="In a ring, how many a particle sees on each side.")
    swarms: int = Field(3, ge=2, description="Into how many swarms `multi_swarm` splits the particles.")
    regroup_every: int = Field(
        10, ge=0, le=1_000_000_000, description="Generations between reshuffles of the swarms; 0 for never."
    )
    binary_moves: Literal["sigmoid", "threshold"] = Field(
        "sigmoid", description="A binary is drawn by the sigmoid of its velocity, or flies like a number."
    )
    initialization: Literal["random", "latin_hypercube", "around_start"] = Field(
        "random", description="Where the particles begin."
    )
    spread: float = Field(
        0.1, gt=0, le=1, description="The deviation around the start points, as a share of each range."
    )
    updates: Literal["asynchronous", "synchronous"] = Field(
        "asynchronous", description="Particles move whenever asked, or wait for their whole generation."
    )
    on_collapse: Literal["continue", "perturb", "restart", "stop"] = Field(
        "continue", description="What happens when the diversity falls below `collapse_below`."
    )
    collapse_below: float = Field(1e-4, gt=0, lt=1, description="Random particles have a diversity near 1.")
    perturbation: float = Field(
        0.1, gt=0, le=1, description="The deviation of a perturbation, as a share of each range."
    )

    @property
    def first_inertia(self) -> float:
        usual = _USUAL_INERTIA if self.velocity == "inertia" else _FIRST_INERTIA
        return usual if self.inertia is None else self.inertia

    @property
    def pulls(self) -> tuple[float, float]:
        """`c1` and `c2`, with their defaults."""
        usual = _CONSTRICTED_PULL if self.velocity == "constriction" else _USUAL_PULL
        return usual if self.c1 is None else self.c1, usual if self.c2 is None else self.c2

    @model_validator(mode="after")
    def _refuse_what_cannot_work(self) -> Self:
        for name, (chooser, choices) in _NEEDS.items():
            changed = getattr(self, name) != ClassicSettings.model_fields[name].default
            if changed and getattr(self, chooser) not in choices:
                raise InputError(f"applies only when {chooser} is {' or '.join(choices)}", name)
        pull = sum(self.pulls)
        if pull == 0:
            raise InputError("c1 and c2 are both 0, so no result would steer a particle", "c2")
        if self.velocity == "constriction" and pull <= 4:
            raise InputError(f"constriction needs c1 + c2 above 4, not {pull:g}", "c1")
        if self.velocity in _NEEDS["final_inertia"][1] and self.final_inertia > self.first_inertia:
            raise InputError(f"must not be above inertia, which is {self.first_inertia}", "final_inertia")
        if self.topology == "ring" and 2 * self.neighbours >= self.size:
            rule = f"{self.neighbours} on each side needs a size above {2 * self.neighbours}, not {self.size}"
            raise InputError(rule, "neighbours")
        if self.topology == "multi_swarm" and 2 * self.swarms > self.size:
            rule = f"{self.swarms} swarms need a size of {2 * self.swarms} or more, not {self.size}"
            raise InputError(rule, "swarms")
        return self
