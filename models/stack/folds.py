"""Which labelled texts are held out together."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ato.models.features import Features

HASHES = 8
LEAST_SHARED_PAIRS = 4
LEAST_LIKENESS = 0.7


def duplicate_groups(features: Features) -> np.ndarray:
    """Number the texts so that copies share a number, and so do near-copies such as retweets.

    Copies have the same words. Near-copies have half of their word pairs in common, and differ mostly in pairs that no
    other text has, such as those of a link.
    """
    words = features.views["words"]
    keys = words @ np.random.default_rng(0).random(words.shape[1])
    _, firsts, copies = np.unique(keys, return_index=True, return_inverse=True)
    pairs = features.views["phrases"][firsts]
    lengths = np.diff(pairs.indptr)
    pairs = pairs[:, np.bincount(pairs.indices, minlength=pairs.shape[1]) > 1]
    pairs.data /= np.repeat(np.sqrt((pairs**2).sum(axis=1)), np.diff(pairs.indptr))
    left, right = _candidates(pairs)
    shared = pairs[left] * pairs[right]
    enough = np.maximum(LEAST_SHARED_PAIRS, (lengths[left] + lengths[right]) / 4)
    near = (shared.sum(axis=1) >= LEAST_LIKENESS) & (np.diff(shared.indptr) >= enough)
    if not near.any():
        return copies
    links = sparse.coo_array((near[near], (left[near], right[near])), shape=(len(firsts),) * 2)
    return _cohesive(connected_components(links, directed=False)[1], pairs)[copies]


def _cohesive(groups: np.ndarray, vectors: sparse.csr_array) -> np.ndarray:
    """Break up the groups whose texts are not alike on average: filled-in forms link up in long chains."""
    rows, sizes = np.arange(len(groups)), np.bincount(groups)
    sums = sparse.csr_array((np.ones(len(groups)), (groups, rows))) @ vectors
    holds = (sums**2).sum(axis=1) - sizes >= LEAST_LIKENESS * sizes * (sizes - 1)
    return np.unique(np.where(holds[groups], groups, len(sizes) + rows), return_inverse=True)[1]


def _candidates(terms: sparse.csr_array) -> np.ndarray:
    """Shape (2, pairs): rows that may be alike, found in linear time by weighted min-hashing.

    Each row draws one of its terms, and two rows draw the same one about as often as they overlap.
    """
    rng, lengths = np.random.default_rng(0), np.diff(terms.indptr)
    rows = np.flatnonzero(lengths >= LEAST_SHARED_PAIRS)
    terms = terms[rows]
    found = [np.zeros(0, dtype=int)]
    for _ in range(HASHES if len(rows) else 0):
        lots = rng.exponential(size=terms.shape[1])[terms.indices]
        times = lots / terms.data**2
        is_drawn = times == np.repeat(np.minimum.reduceat(times, terms.indptr[:-1]), lengths[rows])
        drawn = np.maximum.reduceat(lots * is_drawn, terms.indptr[:-1])
        order = np.lexsort((rng.random(len(rows)), drawn))
        same = np.flatnonzero(np.diff(drawn[order]) == 0)
        found.append(rows[order[same]] * len(lengths) + rows[order[same + 1]])
    return np.array(np.divmod(np.unique(np.concatenate(found)), len(lengths) or 1))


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
