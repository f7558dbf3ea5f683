"""Which labelled texts are held out together."""

from collections.abc import Hashable, Sequence

import numpy as np

from ato.models.features import Features


def duplicate_groups(features: Features) -> np.ndarray:
    """Number the texts so that those with the same words share a number."""
    words = features.views["words"]
    return np.unique(words @ np.random.default_rng(0).random(words.shape[1]), return_inverse=True)[1]


def held_out_units(copies: np.ndarray, groups: Sequence[Hashable] | np.ndarray | None) -> np.ndarray:
    """Number the sets of texts that stay together: the groups, where a repeated text joins that of its first use."""
    if groups is None or not len(copies):
        return copies
    numbers: dict[Hashable, int] = {}
    group = np.array([numbers.setdefault(name, len(numbers)) for name in groups])
    firsts = np.unique(copies, return_index=True)[1]
    return np.unique(group[firsts][copies], return_inverse=True)[1]


def group_folds(units: np.ndarray, n_folds: int, seed: int) -> list[np.ndarray]:
    """Masks of at most `n_folds` folds of whole units, of about equal size."""
    sizes = np.bincount(units)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    ranked = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    loads, folds = [0] * n_folds, np.empty(len(sizes), dtype=int)
    for unit, size in zip(ranked.tolist(), sizes[ranked].tolist(), strict=True):
        folds[unit] = lightest = loads.index(min(loads))
        loads[lightest] += size
    return [folds[units] == fold for fold, load in enumerate(loads) if load]
