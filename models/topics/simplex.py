"""Least squares over convex combinations: the recovery step of anchor words (RecoverL2)."""

import numpy as np

from ato.models.topics.algebra import distributions, single
from ato.runtime.compiled import kernel

PENALTY = 1e5
"""The cost of weights that do not sum to one, beside a largest squared length of one."""

PIVOTS_PER_CORNER = 4


def nearest_on_simplex(gram: np.ndarray, products: np.ndarray) -> np.ndarray:
    """For each point, the weights of the convex combination of some corners that is nearest to it.

    Args:
        gram: Shape (K, K): the corners' inner products.
        products: Shape (V, K): each point's inner product with each corner.
    """
    size, scale = len(gram), gram.max() or 1.0
    most = PIVOTS_PER_CORNER * size
    weights = single(products / np.float32(scale))
    work = (np.empty((most + 1, size)), np.empty(most + 1, np.uint32), np.empty(size, bool))
    _pivot(np.ascontiguousarray(gram / scale + PENALTY), weights, *work)
    return distributions(weights)


@kernel
def _pivot(gram: np.ndarray, weights: np.ndarray, columns: np.ndarray, pivots: np.ndarray, used: np.ndarray) -> None:
    """Turn each row b of `weights` into the x ≥ 0 with slope = gram x − b ≥ 0 and x · slope = 0.

    Principal pivoting, in the product form of the revised simplex method: `state[k]` is x[k] if corner k is `used`
    and slope[k] if not. A negative one changes sides. A point uses few corners, so it needs few pivots.
    """
    size, last = len(gram), len(columns) - 1
    for point in range(len(weights)):
        for k in range(size):
            columns[last, k] = -PENALTY - weights[point, k]
            used[k] = False
        for step in range(last):
            corner, worst = -1, -1e-8
            for k in range(size):
                urgency = columns[last, k] * (1e3 if used[k] else 1.0)
                if urgency < worst:
                    corner, worst = k, urgency
            if corner < 0:
                break
            for k in range(size):
                columns[step, k] = (1.0 if k == corner else 0.0) if used[corner] else -gram[corner, k]
            used[corner] = not used[corner]
            pivots[step] = corner
            # The new column goes through every earlier pivot; then the state goes through the new one.
            for earlier in range(step + 1):
                target = np.uint32(step if earlier < step else last)
                factor = columns[target, pivots[earlier]] / columns[earlier, pivots[earlier]]
                for k in range(size):
                    columns[target, k] -= factor * columns[earlier, k]
                columns[target, pivots[earlier]] = factor
        for k in range(size):
            weights[point, k] = columns[last, k] if used[k] and columns[last, k] > 0 else 0.0
