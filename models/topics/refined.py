"""The topics that ato uses unless asked for the thesis's: anchors among denoised words, then EM."""

import numpy as np
from scipy import sparse

from ato.corpus.counts import column_idf
from ato.models.topics.algebra import with_values
from ato.models.topics.anchors import anchor_topics
from ato.models.topics.cooccurrence import WordSpace
from ato.models.topics.mixtures import reestimate

PASSES = 10


def refined_topics(counts: sparse.csr_array, n_topics: int, *, seed: int | None = 0) -> tuple[np.ndarray, np.ndarray]:
    """Topics of shape (K, V) and their anchor words, as from `anchor_topics`.

    EM weighs each use of a word by its inverse document frequency, so a topic ranks telling words above merely
    frequent ones.
    """
    topics, anchors = anchor_topics(WordSpace.fit(counts, rank=n_topics + 16, seed=seed), n_topics, breadth=25)
    weights = column_idf(counts)[counts.indices]
    weighted = with_values(counts, counts.data * weights * np.float32(len(weights) / (weights.sum() or 1)))
    # EM cannot raise a zero, so every topic starts with a little of every word.
    return reestimate(weighted, 0.9 * topics + 0.1 * topics.mean(axis=0), PASSES), anchors
