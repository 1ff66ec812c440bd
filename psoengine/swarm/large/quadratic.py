"""The step that minimises a quadratic model within linear limits."""

import numpy as np

from psoengine.space.arrays import Floats


def limited_step(
    inverse_hessian: Floats, gradient: Floats, normals: Floats, room: Floats
) -> tuple[Floats, Floats] | None:
    """The step with `normals @ step <= room`, and each limit's multiplier. None if there is no such step.

    It is solved as a least-distance problem, by non-negative least squares (Lawson and Hanson 1974).
    """
    from scipy.optimize import nnls  # a third of a second to import, and many searches never get here

    free = -inverse_hessian @ gradient
    try:
        root = np.linalg.cholesky(inverse_hessian)
        rows = normals @ root
        norms = np.linalg.norm(rows, axis=1) + 1e-300
        excess = ((normals @ free - room) / norms).clip(-1e100, 1e100)
        scale = excess.max()
        if scale <= 0:
            return free, np.zeros(len(room))
        system = np.vstack([-rows.T / norms, np.maximum(excess / scale, -1e6)])
        weights, distance = nnls(system, np.append(np.zeros(len(free)), 1), maxiter=10 * len(room))
    except (np.linalg.LinAlgError, RuntimeError, ValueError):
        return None
    if distance < 1e-6:
        return None
    multipliers = weights * (scale / distance**2) / norms
    return free - inverse_hessian @ (multipliers @ normals), multipliers
