"""Dominance and spread among points with several objectives, lower being better."""

import numpy as np

from psoengine.space.arrays import Floats, Ints, Mask


def nondominated(objectives: Floats) -> Mask:
    """The points that no other beats. Of equal points, the first."""
    import moocore

    mask: Mask = moocore.is_nondominated(objectives)
    return mask


def crowding(objectives: Floats) -> Floats:
    """The room around each point of a front (Deb et al. 2002); infinite at its ends."""
    order = objectives.argsort(axis=0, kind="stable")
    ordered = np.take_along_axis(objectives, order, axis=0)
    gaps = np.full(objectives.shape, np.inf)
    gaps[1:-1] = (ordered[2:] - ordered[:-2]) / np.maximum(ordered[-1] - ordered[0], 1e-300)
    np.put_along_axis(ordered, order, gaps, axis=0)
    room: Floats = ordered.sum(axis=1)
    return room


def thin(objectives: Floats, most: int) -> Ints:
    """The rows to keep of a front that is too large: the most crowded go first."""
    kept = np.arange(len(objectives))
    while len(kept) > most:
        surplus = max(1, (len(kept) - most) // 4)
        kept = np.delete(kept, crowding(objectives[kept]).argsort(kind="stable")[:surplus])
    return kept


def pareto_order(objectives: Floats) -> Ints:
    """Rows from best to worst: front by front, and within a front the least crowded first."""
    import moocore

    if not len(objectives):
        return np.arange(0)
    fronts = moocore.pareto_rank(objectives)
    room = np.zeros(len(objectives))
    first = fronts == fronts.min()
    room[first] = crowding(objectives[first])
    return np.lexsort((-room, fronts))
