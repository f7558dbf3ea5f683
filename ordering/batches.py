"""How a queue is cut into batches."""

import numpy as np

FULL_BATCH = 1000
"""The thesis's batch, and the most that one annotator's share of a default batch grows to."""

FIRST_BATCH = 50


def batch_sizes(n_documents: int, *, batch_size: int | None, annotators: int = 1, n_labelled: int = 0) -> list[int]:
    """Sizes that add up to `n_documents`.

    The first labels of a long ordered batch cover few subjects, which starves a model. So unless `batch_size` is
    given, a batch is about half of all that came before it. Each annotator sees only a share of a batch, so the
    sizes are multiplied by their number.
    """
    sizes: list[int] = []
    placed = 0
    while placed < n_documents:
        half = (n_labelled + placed) // (2 * annotators)
        grown = annotators * min(max(half - half % FIRST_BATCH, FIRST_BATCH), FULL_BATCH)
        sizes.append(min(batch_size or grown, n_documents - placed))
        placed += sizes[-1]
    return sizes


def run_starts(*columns: np.ndarray) -> np.ndarray:
    """The places in a queue at which any column takes a new value: the starts of its batches, or of its groups."""
    return np.flatnonzero(np.diff(columns, prepend=-1).any(axis=0))
