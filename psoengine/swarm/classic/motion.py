"""From velocities to positions in the unit cube. Each function changes its arrays in place."""

import numpy as np

from psoengine.space.arrays import Floats

_BINARY_SPEED_LIMIT = 4.0


def limit_speed(velocities: Floats, limit: float) -> None:
    np.minimum(velocities, limit, out=velocities)
    np.maximum(velocities, -limit, out=velocities)


def absorb(positions: Floats, velocities: Floats) -> None:
    """A coordinate that crosses a wall stops on it."""
    outside = (positions < 0) | (positions > 1)
    if outside.any():
        positions.clip(0, 1, out=positions)
        velocities[outside] = 0


def bounce(positions: Floats, velocities: Floats) -> None:
    """A coordinate that crosses a wall is mirrored in it, and turns back. No step is longer than the cube."""
    outside = (positions < 0) | (positions > 1)
    if outside.any():
        positions[outside] = 1 - np.abs(1 - np.abs(positions[outside]))
        velocities[outside] *= -1


WALLS = {"absorb": absorb, "bounce": bounce}


def sigmoid_bits(velocities: Floats, draws: Floats) -> Floats:
    """A bit is 1 with probability 1 / (1 + e^−v) (Kennedy and Eberhart 1997). |v| ≤ 4 keeps it alive."""
    limit_speed(velocities, _BINARY_SPEED_LIMIT)
    return (draws < 1 / (1 + np.exp(-velocities))).astype(float)
