"""An iterative solver for many right-hand sides at once, which scipy's take only one at a time."""

from collections.abc import Callable

import numpy as np

TOLERANCE = 0.03
MOST_STEPS = 30


def conjugate_residuals(system: Callable[[np.ndarray], np.ndarray], right: np.ndarray) -> np.ndarray:
    """Solve `system(x) = right`, column by column, for a symmetric positive definite system.

    Unlike conjugate gradients, every step shrinks the residual, so a ridge that is cut short still predicts well.
    """
    solution, residual = np.zeros_like(right), right.copy()
    direction, image, size = np.zeros_like(right), np.zeros_like(right), np.ones(right.shape[1], right.dtype)
    enough = TOLERANCE**2 * _dots(right, right).sum()
    for _ in range(MOST_STEPS):
        if _dots(residual, residual).sum() <= enough:
            break
        moved = system(residual)
        size, before = _dots(residual, moved), size
        memory = size / (before + 1e-30)
        direction, image = residual + memory * direction, moved + memory * image
        step = size / (_dots(image, image) + 1e-30)
        solution += step * direction
        residual -= step * image
    return solution


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", left, right)
