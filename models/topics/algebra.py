"""Small operations on rows of numbers, in single precision."""

from collections.abc import Callable
from typing import Final

import numpy as np
from scipy import sparse

from ato.runtime.cores import by_columns

LAYOUT: Final = ("C_CONTIGUOUS", "WRITEABLE")
BLOCK = 500


def parts(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Row starts, columns and values, of the one type that the kernels are compiled for."""
    return (
        np.require(matrix.indptr, np.int32, LAYOUT),
        np.require(matrix.indices, np.int32, LAYOUT),
        single(matrix.data),
    )


def single(array: np.ndarray) -> np.ndarray:
    return np.require(array, np.float32, LAYOUT)


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """A matrix that shares the pattern of `matrix`."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def unit_rows(vectors: np.ndarray) -> np.ndarray:
    """Rows of length one; a row of zeros stays so."""
    return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]


def nearest(vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the `count` others whose inner products with it are greatest, and those products.

    Where too few are positive, the row itself may be among them, with a product of zero.
    """
    shape = len(vectors), min(count, len(vectors))
    found, products = np.empty(shape, np.int32), np.empty(shape, np.float32)
    for start in range(0, len(vectors), BLOCK):
        block = vectors[start : start + BLOCK] @ vectors.T
        np.fill_diagonal(block[:, start:], 0)
        rows = np.arange(len(block))
        # For so few, a pass for each is quicker than a partition.
        for place in range(shape[1]):
            best = block.argmax(axis=1)
            found[start + rows, place], products[start + rows, place] = best, block[rows, best]
            block[rows, best] = -np.inf
    return found, products


def coarse_rows(vectors: np.ndarray) -> np.ndarray:
    """Rounded to 63 levels in each row. That moves a sum of rows very little, and makes a saved model far smaller."""
    levels, steps = row_levels(vectors)
    return np.multiply(levels, steps[:, None], out=levels)


def row_levels(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers from -31 to 31, and each row's step, whose products are near `vectors`."""
    steps = np.abs(vectors).max(axis=1, initial=0) / np.float32(31)
    levels = vectors / np.maximum(steps, 1e-30)[:, None]
    return np.rint(levels, out=levels), steps


def distributions(weights: np.ndarray) -> np.ndarray:
    """Rows that sum to one; a row of zeros becomes uniform."""
    weights = weights + (weights.sum(axis=1, keepdims=True) == 0)
    return weights / weights.sum(axis=1, keepdims=True)


def leading_eigenvectors(
    operator: Callable[[np.ndarray], np.ndarray], size: int, rank: int, passes: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Eigenvalues, falling, and their vectors times them, for a symmetric operator, by randomised subspace iteration.

    The shapes are (r,) and (size, r), where r is at most `rank`.
    """
    image = by_columns(operator, rng.random((size, min(rank, size)), dtype=np.float32) - np.float32(0.5))
    for _ in range(passes):
        basis = _orthonormal(image)
        image = by_columns(operator, basis)
    values, rotation = np.linalg.eigh((basis.T @ image).astype(float))
    kept = np.flatnonzero(values > 1e-6 * values.max(initial=0))[::-1]
    return single(values[kept]), image @ single(rotation[:, kept])


def _orthonormal(vectors: np.ndarray) -> np.ndarray:
    """A basis of the columns' span, through their Gram matrix: many times faster than a QR of a tall matrix."""
    values, rotation = np.linalg.eigh((vectors.T @ vectors).astype(float))
    kept = values > 1e-7 * values.max(initial=0)
    return vectors @ single(rotation[:, kept] / np.sqrt(values[kept]))
