"""Where each document lies among the subjects of its corpus."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ato.corpus.counts import tf_idf
from ato.corpus.tokens import Tokens
from ato.models.encoder import Encoder
from ato.models.topics.algebra import single, unit_rows, with_values
from ato.models.topics.mixtures import mixtures
from ato.ordering.neighbours import smooth, vector_neighbours, word_neighbours
from ato.ordering.space import TopicSpace
from ato.ordering.terms import term_weights
from ato.runtime.cores import by_columns

TOPICS_WEIGHT, SENTENCES_WEIGHT = 0.35, 0.6
"""Beside the LSA coordinates, which weigh 1."""

SENTENCE_LINKS = 0.35
"""The cosines of sentence vectors run higher than those of words, and would drown them."""

OWN_SHARE = 0.015
EVENNESS, FAINTEST = 0.5, 0.02
STEMS_WEIGHT = 1.2


def locate(
    texts: Sequence[str], tokens: Tokens, counts: sparse.csr_array, space: TopicSpace, encoder: Encoder | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's vector, of length one, and its topic, both judged with its neighbours among `texts`."""
    shares = mixtures(counts, space.distributions)
    views = [TOPICS_WEIGHT * np.sqrt(shares), unit_rows(tf_idf(counts, space.idf) @ space.axes)]
    if encoder is not None:
        sentences = encoder.encode(texts)
        views.append(SENTENCES_WEIGHT * _centred(sentences))
    vectors = _centred(np.hstack(views))
    words, stems = term_weights(tokens, space.vocabulary, counts)
    links = word_neighbours(_telling(words, vectors))
    if encoder is not None:
        links = links + SENTENCE_LINKS * vector_neighbours(sentences)
    vectors = _evened(smooth(vectors, with_values(links, links.data**2), OWN_SHARE))
    vectors = unit_rows(vectors + STEMS_WEIGHT * _by_stems(stems, vectors))
    present, middles = centres(vectors, shares.argmax(axis=1))
    return vectors, present[(vectors @ middles.T).argmax(axis=1)]


def centres(vectors: np.ndarray, topics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The topics that occur, and the mean direction of each one's documents."""
    present, groups = np.unique(topics, return_inverse=True)
    size = len(topics)
    members = sparse.csr_array((np.ones(size, np.float32), groups, np.arange(size + 1)), shape=(size, len(present)))
    return present, unit_rows(members.T @ vectors)


def _centred(vectors: np.ndarray) -> np.ndarray:
    return unit_rows(vectors - vectors.mean(axis=0))


def _telling(weights: sparse.csr_array, vectors: np.ndarray) -> sparse.csr_array:
    """Weigh each word by how well its documents agree: "tariff" ties them to a subject, and "amend" does not."""
    sums = by_columns(lambda columns: weights.T @ columns, vectors)
    agreement = np.sqrt(np.einsum("ij,ij->i", sums, sums)) / (weights.sum(axis=0) + 0.5)
    values = weights.data * np.sqrt(agreement + 1e-6)[weights.indices]
    lengths = np.sqrt(with_values(weights, values**2).sum(axis=1))
    return with_values(weights, values / np.repeat(lengths, np.diff(weights.indptr)))


def _evened(vectors: np.ndarray) -> np.ndarray:
    """Partly whitened, because smoothing fades the directions of small subjects. The axes stay, so pools compare."""
    vectors = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh((vectors.T @ vectors).astype(float))
    gains = (np.abs(variances) / (variances.max() or 1) + FAINTEST) ** (-EVENNESS / 2)
    return unit_rows(vectors @ single(axes * gains @ axes.T))


def _by_stems(weights: sparse.csr_array, vectors: np.ndarray) -> np.ndarray:
    """Each document as the sum of its stems, where a stem is the mean of its documents."""
    totals = weights.sum(axis=0)[:, None]
    return unit_rows(by_columns(lambda columns: weights @ (weights.T @ columns / totals), vectors))
