"""Where each document lies among the subjects of its corpus."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ato.corpus.counts import tf_idf
from ato.models.encoder import Encoder
from ato.models.topics.algebra import unit_rows
from ato.models.topics.mixtures import mixtures
from ato.ordering.neighbours import smooth, vector_neighbours, word_neighbours
from ato.ordering.space import TopicSpace


def locate(
    texts: Sequence[str], counts: sparse.csr_array, space: TopicSpace, encoder: Encoder | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each document's vector, of length one, and its top topic, both smoothed over its neighbours among `texts`."""
    weights = tf_idf(counts, space.idf)
    views = [np.sqrt(mixtures(counts, space.distributions)), unit_rows(weights @ space.axes)]
    links = word_neighbours(weights)
    if encoder is not None:
        sentences = encoder.encode(texts)
        views.append(unit_rows(sentences - sentences.mean(axis=0)))
        links = links + vector_neighbours(sentences)
    vectors = unit_rows(smooth(np.hstack(views), links))
    return vectors, vectors[:, : len(space)].argmax(axis=1)


def centres(vectors: np.ndarray, topics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The topics that occur, and the mean direction of each one's documents."""
    present, groups = np.unique(topics, return_inverse=True)
    size = len(topics)
    members = sparse.csr_array((np.ones(size, np.float32), groups, np.arange(size + 1)), shape=(size, len(present)))
    return present, unit_rows(members.T @ vectors)
