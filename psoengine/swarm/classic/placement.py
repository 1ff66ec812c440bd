"""Where particles begin, and where they go when the swarm has collapsed."""

import numpy as np

from psoengine.space.arrays import Floats
from psoengine.swarm.strategy import Problem


def scattered(problem: Problem) -> Floats:
    """Over the whole space."""
    space, settings = problem.space, problem.settings
    place = space.latin_positions if settings.initialization == "latin_hypercube" else space.random_positions
    return place(settings.size, problem.rng)


def around(centres: Floats, deviation: float, rng: np.random.Generator) -> Floats:
    """One normal draw about each centre, folded back at the walls so that none pile up there."""
    return np.asarray(1 - np.abs(1 - (centres + deviation * rng.standard_normal(centres.shape)) % 2))
