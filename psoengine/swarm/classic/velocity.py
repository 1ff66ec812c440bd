"""The velocity update, and the rules that set its coefficients."""

import math
from typing import NamedTuple

import numpy as np

from psoengine.space.arrays import Floats
from psoengine.spec.classic import ClassicSettings


class Coefficients(NamedTuple):
    inertia: float
    c1: float
    c2: float


DRAW_RANGE = 2**16
"""A random factor is a whole number below this, over this. More bits would only cost time."""


def draw(rng: np.random.Generator, rows: int, columns: int) -> Floats:
    """r1 and r2 for each coordinate, times `DRAW_RANGE`."""
    quarters = rng.bit_generator.random_raw((rows * columns + 1) // 2).view(np.uint16)
    return quarters[: 2 * rows * columns].reshape(2, rows, columns).astype(float)


def update(
    velocities: Floats, positions: Floats, pbests: Floats, guides: Floats, by: Coefficients, draws: Floats
) -> None:
    """v ← w·v + c1·r1·(pbest − x) + c2·r2·(guide − x), in place (Shi and Eberhart 1998)."""
    own, social = pbests - positions, guides - positions
    own *= draws[0]
    social *= draws[1]
    own *= by.c1 / DRAW_RANGE
    social *= by.c2 / DRAW_RANGE
    velocities *= by.inertia
    velocities += own
    velocities += social


def fixed(settings: ClassicSettings) -> Coefficients:
    return Coefficients(settings.first_inertia, *settings.pulls)


def falling(settings: ClassicSettings, progress: float) -> Coefficients:
    """w = w₀ − (w₀ − w₁)·progress."""
    first = settings.first_inertia
    return Coefficients(first - (first - settings.final_inertia) * progress, *settings.pulls)


def constricted(settings: ClassicSettings) -> Coefficients:
    """χ = 2 / (φ − 2 + √(φ² − 4φ)), with φ = c1 + c2, scales the whole update (Clerc and Kennedy 2002)."""
    c1, c2 = settings.pulls
    phi = c1 + c2
    chi = 2 / (phi - 2 + math.sqrt(phi * phi - 4 * phi))
    return Coefficients(chi, chi * c1, chi * c2)


def adaptive(settings: ClassicSettings, progress: float, diversity: float) -> Coefficients:
    """Steers the diversity d toward a goal g = 10^(−4·progress).

    With s = g / (g + d): w = w₁ + (w₀ − w₁)·s, c1 is scaled by 0.5 + s, and c2 by 1.5 − s. So a swarm that
    has closed in too early gains speed and independence, and one that is too scattered is drawn together.
    """
    goal = 10 ** (-4 * progress)
    shortfall = goal / (goal + diversity)
    c1, c2 = settings.pulls
    inertia = settings.final_inertia + (settings.first_inertia - settings.final_inertia) * shortfall
    return Coefficients(inertia, c1 * (0.5 + shortfall), c2 * (1.5 - shortfall))
