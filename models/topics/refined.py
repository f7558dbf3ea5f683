"""The topics that ato uses unless asked for the thesis's: anchors among denoised words, then EM."""

import numpy as np
from scipy import sparse

from ato.models.topics.anchors import anchor_topics
from ato.models.topics.cooccurrence import WordSpace
from ato.models.topics.mixtures import reestimate


def refined_topics(
    counts: sparse.csr_array, n_topics: int, *, passes: int = 15, seed: int | None = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Topics of shape (K, V) and their anchor words, as from `anchor_topics`."""
    topics, anchors = anchor_topics(WordSpace.fit(counts, rank=n_topics + 16, seed=seed), n_topics)
    return reestimate(counts, 0.9 * topics + 0.1 * topics.mean(axis=0), passes)[0], anchors
