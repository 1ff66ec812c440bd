"""From velocities to positions in the unit cube. Each function changes its arrays in place."""

import numpy as np

from psoengine.space.arrays import Floats

_BINARY_SPEED_LIMIT = 4.0


def limit_speed(velocities: Floats, limit: float) -> None:
    velocities.clip(-limit, limit, out=velocities)


def _any_outside(positions: Floats) -> bool:
    return positions.item(positions.argmin()) < 0 or positions.item(positions.argmax()) > 1


def absorb(positions: Floats, velocities: Floats) -> None:
    """A coordinate that crosses a wall stops on it."""
    if _any_outside(positions):
        outside = ((positions < 0) | (positions > 1)).ravel().nonzero()[0]
        velocities.put(outside, 0)
        positions.put(outside, positions.take(outside) > 1)


def bounce(positions: Floats, velocities: Floats) -> None:
    """A coordinate that crosses a wall is mirrored in it, and turns back. No step is longer than the cube."""
    if _any_outside(positions):
        outside = (positions < 0) | (positions > 1)
        positions[outside] = 1 - np.abs(1 - np.abs(positions[outside]))
        velocities[outside] *= -1


WALLS = {"absorb": absorb, "bounce": bounce}


def sigmoid_bits(velocities: Floats, draws: Floats) -> Floats:
    """A bit is 1 with probability 1 / (1 + e^−v) (Kennedy and Eberhart 1997). |v| ≤ 4 keeps it alive."""
    limit_speed(velocities, _BINARY_SPEED_LIMIT)
    return np.asarray(draws < 1 / (1 + np.exp(-velocities)), dtype=float)
