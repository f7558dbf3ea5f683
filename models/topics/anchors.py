"""Topics from anchor words (Arora et al. 2013), with the label columns of the thesis's sections 2.5 and 2.6."""

import numpy as np
from scipy import sparse

from ato.models.topics.algebra import distributions, single
from ato.models.topics.cooccurrence import Cooccurrence, WordSpace
from ato.models.topics.simplex import nearest_on_simplex


def supervised_topics(
    counts: sparse.csr_array,
    targets: np.ndarray,
    n_topics: int,
    *,
    corpus: WordSpace | None = None,
    smoothing: float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Topics and anchors from S, with Q̄ from the labelled documents (the thesis) or from a `corpus`.

    `label_columns` describes the other arguments and `anchor_topics` the result.
    """
    if corpus is not None:
        return anchor_topics(corpus, n_topics, label_columns(counts, targets, smoothing))
    # A few hundred documents use a small part of the vocabulary, and the other words get no weight.
    is_used = np.bincount(counts.indices, minlength=counts.shape[1]) > 0
    used, places = np.flatnonzero(is_used), np.cumsum(is_used, dtype=np.int32) - 1
    narrow = sparse.csr_array((counts.data, places[counts.indices], counts.indptr), (counts.shape[0], len(used)))
    found, anchors = anchor_topics(Cooccurrence(narrow), n_topics, label_columns(narrow, targets, smoothing))
    topics = np.zeros((len(found), counts.shape[1]), dtype=np.float32)
    topics[:, used] = found
    return topics, used[anchors]


def label_columns(counts: sparse.csr_array, targets: np.ndarray, smoothing: float = 0.0) -> np.ndarray:
    """The columns that turn Q̄ into S: for each word, the mean target over its uses.

    Args:
        counts: Shape (n, V), the labelled documents.
        targets: Shape (n, m): one-hot classes (2.5), or y and 1 − y for labels y in [0, 1] (2.6).
        smoothing: Imagined uses of every word at the mean target; the thesis has none. Unused words get the mean.
    """
    sums = counts.T @ single(np.column_stack([targets, np.ones(len(targets))]))
    prior = np.maximum(np.float32(smoothing), sums[:, -1:] == 0)
    return (sums[:, :-1] + prior * single(targets.mean(axis=0))) / (sums[:, -1:] + prior)


def anchor_topics(
    words: Cooccurrence | WordSpace, n_topics: int, columns: np.ndarray | None = None, *, breadth: int = 12
) -> tuple[np.ndarray, np.ndarray]:
    """Find anchor words and the topics that they stand for.

    Args:
        words: The rows of Q̄.
        n_topics: There are fewer if the words span fewer, but always one.
        columns: Shape (V, m): label columns to append to Q̄.
        breadth: How many words for each topic may be anchors.

    Returns:
        Each topic's word distribution, of shape (K, V), and its anchor word; no anchor if no words occur together.
    """
    candidates = _candidates(words.documents, breadth * n_topics)
    if not len(candidates):
        return distributions(np.zeros((1, len(words.mass)), np.float32)), candidates
    columns = np.empty((len(words.mass), 0), np.float32) if columns is None else single(columns)
    rows = words.rows(candidates)
    gram = (rows @ rows.T).astype(float) + columns[candidates].astype(float) @ columns[candidates].T
    chosen = farthest_points(gram, n_topics)
    anchors = candidates[chosen]
    products = words.products(rows[chosen]) + columns @ columns[anchors].T
    weights = nearest_on_simplex(gram[np.ix_(chosen, chosen)], products)
    # Bayes' rule turns p(topic | word) into p(word | topic).
    return distributions(weights.T * words.mass), anchors


def farthest_points(gram: np.ndarray, count: int) -> list[int]:
    """Choose corners of a cloud of points, each the farthest from the plane through those before it.

    This is Gram-Schmidt with pivoting, done on the points' inner products `gram`.
    """
    first = int(gram.diagonal().argmax())
    centred = gram - gram[first] - gram[:, [first]] + gram[first, first]
    distances = centred.diagonal().copy()
    chosen = [first]
    coordinates = np.zeros((min(count, len(gram)), len(gram)))
    for step in range(len(coordinates) - 1):
        point = int(distances.argmax())
        if distances[point] <= 1e-5 * gram[first, first]:
            break
        coordinates[step] = (centred[point] - coordinates[:step, point] @ coordinates[:step]) / distances[point] ** 0.5
        distances -= coordinates[step] ** 2
        chosen.append(point)
    return chosen


def _candidates(documents: np.ndarray, count: int) -> np.ndarray:
    """The words in the most documents. A rare word's row is mostly noise, and noise looks like a corner."""
    ranked = np.argsort(-documents, kind="stable")[:count]
    return ranked[documents[ranked] > 0]
