"""Conjugate gradients for many right-hand sides at once, which scipy's solvers take only one at a time."""

from collections.abc import Callable

import numpy as np

TOLERANCE = 0.02
MOST_STEPS = 60


def conjugate_gradients(system: Callable[[np.ndarray], np.ndarray], right: np.ndarray) -> np.ndarray:
    """Solve `system(x) = right`, column by column, for a symmetric positive definite system."""
    solution, residual, direction = np.zeros_like(right), right.copy(), right.copy()
    size = _dots(residual, residual)
    enough = TOLERANCE**2 * size.sum()
    for _ in range(MOST_STEPS):
        if size.sum() <= enough:
            break
        image = system(direction)
        step = size / (_dots(direction, image) + 1e-30)
        solution += step * direction
        residual -= step * image
        size, before = _dots(residual, residual), size
        direction = residual + size / (before + 1e-30) * direction
    return solution


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", left, right)
