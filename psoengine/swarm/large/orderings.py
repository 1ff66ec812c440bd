"""Steps from one ordering to a nearby one. A step has a shape and an aim."""

import numpy as np

from psoengine.space.arrays import Floats, Ints
from psoengine.swarm.large.team import pick

REVERSE, RELOCATE, SWAP = range(3)
ANYWHERE, NEARBY, GUIDES_NEIGHBOUR, GUIDES_PLACE = range(4)
BLEND = 12
KINDS = 13
"""A kind is `shape + 3 * aim`, or `BLEND`, which moves every item part of the way to the guide's place."""

_TRIES = 6  # to find an item that the guide places differently


def reorder(keys: Floats, rows: Ints, guides: Ints, kinds: Ints, rng: np.random.Generator) -> Floats:
    """One step from each of `keys[rows]`, in the light of `keys[guides]`. A key says how late an item is."""
    count, size = len(rows), keys.shape[1]
    orders = keys.argsort(axis=1, kind="stable")
    places = np.empty_like(orders)
    places[np.arange(len(keys))[:, None], orders] = np.arange(size)
    aim, shape = np.divmod(kinds, 3)
    draws = rng.random((6, count))
    side, growth = np.where(draws[:2] < 0.5, 1, -1)
    origin, goal = _ends(orders, places, rows, guides, aim, rng)
    joins = aim == GUIDES_NEIGHBOUR
    toward = np.sign(origin - goal)
    here = places[rows]

    # To put two items side by side, reverse from one of them up to the other.
    near, far = goal + toward * (joins & (side > 0)), origin - toward * (joins & (side < 0))
    low, high = np.minimum(near, far)[:, None], np.maximum(near, far)[:, None]
    inside = (shape == REVERSE)[:, None] & (here >= low) & (here <= high)
    moved = np.where(inside, low + high - here, here).astype(float)

    swaps = (shape == SWAP).nonzero()[0]
    one, other = origin[swaps], (goal + side * joins)[swaps] % size
    moved[swaps, orders[rows[swaps], one]], moved[swaps, orders[rows[swaps], other]] = other, one

    shifts = (shape == RELOCATE).nonzero()[0]
    length = np.where(draws[2] < 0.5, 1, 2 + pick(draws[3] ** 4, size // 2))[shifts, None]
    offset = (here[shifts] - origin[shifts, None]) * growth[shifts, None]
    landing = np.where(joins, side, -toward)[shifts, None] * (offset + 1) / (length + 1) + goal[shifts, None]
    moved[shifts] = np.where((offset >= 0) & (offset < length), landing, here[shifts])

    blends = (kinds == BLEND).nonzero()[0]
    moved[blends] = here[blends] + draws[4, blends, None] * (places[guides[blends]] - here[blends])
    return np.asarray((moved + 1) / (size + 1))


def _ends(
    orders: Ints, places: Ints, rows: Ints, guides: Ints, aim: Ints, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The place of the item that moves, and the place that it moves to or next to. They always differ."""
    count, size = len(rows), orders.shape[1]
    draws = rng.random((_TRIES + 2, count))
    items, sides = np.divmod(pick(draws[:_TRIES], 2 * size), 2)
    origins, guided = places[rows, items], places[guides, items]
    beside = places[rows, orders[guides, (guided + 2 * sides - 1) % size]]
    joins = aim == GUIDES_NEIGHBOUR
    goals = np.where(joins, beside, guided)
    gaps = np.abs(goals - origins)
    useful = np.where(joins, (gaps > 1) & (gaps < size - 1), gaps > 0)
    chosen = useful.argmax(axis=0), np.arange(count)
    origin = origins[chosen]
    reach = 1 + pick(draws[-1], np.where(aim == NEARBY, max(size // 6, 1), size - 1))
    unguided = (origin + np.where(draws[-2] < 0.5, reach, -reach)) % size
    return origin, np.where(useful[chosen] & (aim >= GUIDES_NEIGHBOUR), goals[chosen], unguided)
