"""Settings of the classic swarm."""

from pydantic import Field

from psoengine.spec.base import Spec


class ClassicSettings(Spec):
    """The textbook's knobs. They lie directly under `swarm` in a study definition."""

    size: int = Field(30, ge=2, le=10_000, description="The number of particles.")
