"""Numeric work shared among the machine's cores. No result depends on how many there are."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np

Part = TypeVar("Part")
Result = TypeVar("Result")

MOST_PARTS = 4
LEAST_ROWS = 1500
"""A part with fewer is not worth a thread."""


def share_out(work: Callable[[Part], Result], parts: Iterable[Part]) -> list[Result]:
    """`map` on threads, for work that releases the GIL: kernels, sorts and matrix products."""
    parts = list(parts)
    if len(parts) < 2:
        return list(map(work, parts))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_PARTS)) as threads:
        return list(threads.map(work, parts))


def by_rows(work: Callable[[int, int], Result], n_rows: int) -> list[Result]:
    """Call `work(start, stop)` for a few stretches that cover the rows."""
    edges = np.linspace(0, n_rows, np.clip(n_rows // LEAST_ROWS, 1, MOST_PARTS) + 1, dtype=int).tolist()
    return share_out(lambda ends: work(*ends), pairwise(edges))


def by_columns(work: Callable[[np.ndarray], np.ndarray], dense: np.ndarray) -> np.ndarray:
    """`work(dense)`, where each column of the result depends on its own column alone.

    There are only two parts, since each reads the whole of any sparse matrix that `work` applies.
    """
    if len(dense) < LEAST_ROWS or dense.shape[1] < 2:
        return work(dense)
    return np.hstack(share_out(lambda half: work(np.ascontiguousarray(half)), np.array_split(dense, 2, axis=1)))
