"""The order inside one batch: topic groups in a chain."""

import numpy as np
from scipy import sparse

from ato.ordering.neighbours import smooth, vector_neighbours
from ato.ordering.paths import greedy_path, short_path
from ato.ordering.positions import centres

SMALLEST_GROUP = 2
REDRAWN_TOGETHER = 2000
CLOSE_NEIGHBOURS = 3
CLOSE = 0.7
"""The cosine above which a neighbour has more say in a document's group than the document itself."""

SHARPNESS = 8

LONGEST_PATH = 400
"""A larger group is halved first, since the search for a path takes time in the square of its length."""


def thesis_groups(topics: np.ndarray, divergences: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The thesis's section 5.1: start at a random group, and go on to the unseen one of least JSD."""
    present, groups = np.unique(topics, return_inverse=True)
    chain = greedy_path(divergences[np.ix_(present, present)], int(rng.integers(len(present))))
    return np.argsort(np.argsort(chain)[groups], kind="stable")


def redraw_borders(vectors: np.ndarray, topics: np.ndarray) -> np.ndarray:
    """A batch's top topics, with the borders between its groups redrawn so that they part few close neighbours."""
    redrawn = []
    for part in np.array_split(np.arange(len(topics)), -(-len(topics) // REDRAWN_TOGETHER)):
        points = vectors[part]
        links = vector_neighbours(points, CLOSE_NEIGHBOURS)
        links.data **= SHARPNESS
        # A link to itself lets a document with no close neighbour keep its own topic.
        links = links + CLOSE**SHARPNESS * sparse.eye_array(len(part), dtype=np.float32)
        present, middles = centres(points, topics[part])
        redrawn.append(present[smooth(points @ middles.T, links).argmax(axis=1)])
    return _without_lone_documents(vectors, np.concatenate(redrawn))


def _without_lone_documents(vectors: np.ndarray, topics: np.ndarray) -> np.ndarray:
    """The topics, with each document that would be alone moved to the nearest group."""
    sizes = np.bincount(topics)
    is_kept = sizes[topics] >= SMALLEST_GROUP
    if not is_kept.any():
        return np.full_like(topics, topics[0])
    present, middles = centres(vectors[is_kept], topics[is_kept])
    return np.where(is_kept, topics, present[(vectors @ middles.T).argmax(axis=1)])


def smooth_groups(vectors: np.ndarray, topics: np.ndarray, divergences: np.ndarray, before: np.ndarray) -> np.ndarray:
    """Groups in a short chain, with a short path through each that starts near the end of the one before.

    Args:
        vectors, topics: Those of the batch's documents.
        divergences: The JSD between all topics.
        before: The vector of the document that comes before the batch, or zeros.
    """
    present, middles = centres(vectors, topics)
    # JSD compares the topics at large; the centres compare the documents that this batch holds of them.
    chain = short_path(divergences[np.ix_(present, present)] + 1 - middles @ middles.T, 1 - middles @ before)
    groups = [np.flatnonzero(topics == topic) for topic in present[chain]]
    return _through_each(vectors, groups, before, np.zeros_like(vectors[:1]))


def _through_each(vectors: np.ndarray, groups: list[np.ndarray], before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Walk through the groups in turn, from near the vector `before` to near any of the vectors `after`."""
    paths = []
    for number, group in enumerate(groups):
        ahead = vectors[groups[number + 1][:LONGEST_PATH]] if number + 1 < len(groups) else after
        paths.append(group[_through(vectors[group], before, ahead)])
        before = vectors[paths[-1][-1]]
    return np.concatenate(paths)


def _through(vectors: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    if len(vectors) <= LONGEST_PATH:
        return short_path(*map(_cost, (vectors @ vectors.T, vectors @ before, (vectors @ after.T).max(axis=1))))
    sample = vectors[:LONGEST_PATH] - vectors[:LONGEST_PATH].mean(axis=0)
    direction = sample[0]
    for _ in range(5):  # the power method finds the direction of greatest spread
        direction = sample.T @ (sample @ direction)
        direction /= np.abs(direction).max() or 1
    places = vectors @ (direction if direction @ (after.mean(axis=0) - before) >= 0 else -direction)
    cut = np.clip((places < places.mean()).sum(), len(places) // 4, 3 * len(places) // 4)
    # Sorted back into the batch's random order, the first rows of each half are again a fair sample of it.
    halves = [np.sort(half) for half in np.split(np.argsort(places, kind="stable"), [cut])]
    return _through_each(vectors, halves, before, after)


def _cost(cosines: np.ndarray) -> np.ndarray:
    """Only close documents are likely to share a subject, so one long step is better than two middling ones."""
    return 1 - cosines * cosines * cosines
