"""How far apart distributions are."""

import numpy as np


def jensen_shannon(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The Jensen-Shannon divergence (JSD) in bits, from 0 to 1, of each row of `first` from each row of `second`."""
    if len(first) > len(second):
        return jensen_shannon(second, first).T
    middles = np.array([entropy((row + second) / 2) for row in first]).reshape(len(first), len(second))
    return np.clip(middles - (entropy(first)[:, None] + entropy(second)) / 2, 0, 1)


def entropy(rows: np.ndarray) -> np.ndarray:
    """Each row's entropy in bits."""
    return -np.einsum("ij,ij->i", rows, np.log2(rows + 1e-30))
