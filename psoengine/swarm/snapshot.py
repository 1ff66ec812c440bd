"""Particles described in the user's terms."""

from typing import Any

import numpy as np

from psoengine.space import Space
from psoengine.space.arrays import Floats
from psoengine.swarm.strategy import Particles


def describe_particles(space: Space, particles: Particles, signs: Floats) -> list[dict[str, Any]]:
    """A velocity is a share of the parameter's range. With several objectives a value is a list."""
    params = space.params(space.codes(particles.positions.clip(0, 1)))
    pbests = space.params(space.codes(particles.pbests.clip(0, 1)))
    values = particles.pbest_objectives.reshape(len(params), len(signs)) * signs
    described = []
    for index, velocity in enumerate(np.nan_to_num(particles.velocities).tolist()):
        value = values[index].tolist() if len(signs) > 1 else float(values[index, 0])
        described.append(
            {
                "index": index,
                "params": params[index],
                "velocity": {
                    name: velocity[parameter.span if parameter.spec.size else parameter.span.start]
                    for name, parameter in space.parameters.items()
                },
                "pbest": {"params": pbests[index], "value": value} if np.isfinite(value).all() else None,
            }
        )
    return described
