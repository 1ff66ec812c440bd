"""Whom each particle follows. `order` lists the particles from the best pbest to the worst."""

import numpy as np

from psoengine.space.arrays import Ints


def ring(order: Ints, particles: Ints, neighbours: int) -> Ints:
    """Each follows the best of itself and its `neighbours` on either side, by index."""
    seen = (particles[:, None] + np.arange(-neighbours, neighbours + 1)) % len(order)
    guides: Ints = order[order.argsort()[seen].min(axis=1)]
    return guides


def multi_swarm(order: Ints, particles: Ints, memberships: Ints) -> Ints:
    """Each follows the best of its own swarm. `memberships` numbers the swarms from 0."""
    firsts = np.unique(memberships[order], return_index=True)[1]
    return order[firsts[memberships[particles]]]
