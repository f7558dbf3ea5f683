"""Each document's nearest neighbours, and values smoothed over the graph that they make."""

import numpy as np
from scipy import sparse

from ato.models.topics.algebra import nearest, parts, with_values
from ato.runtime.compiled import kernel
from ato.runtime.cores import by_columns, by_rows

NEIGHBOURS = 20
LEAST_WEIGHT = 0.05
POSTINGS = 600
STEPS = 8


def word_neighbours(weights: sparse.csr_array) -> sparse.csr_array:
    """Shape (n, n): each document's inner products with the few others for which they are greatest.

    A document looks up only its weighty words, and a word lists only the documents in which it weighs most, so
    the time is linear in the documents.
    """
    size = weights.shape[0]
    found, products = np.zeros((size, NEIGHBOURS), np.int32), np.zeros((size, NEIGHBOURS), np.float32)
    weights = weights.copy()
    weights.data[weights.data < LEAST_WEIGHT] = 0
    weights.eliminate_zeros()
    queries, postings = parts(weights), parts(_strongest(weights.T.tocsr(), POSTINGS))

    def search(start: int, stop: int) -> None:
        work = np.zeros(size, np.float32), np.empty(size + 1, np.uint32)
        _search(start, stop, *queries, *postings, *work, found, products)

    by_rows(search, size)
    return _links(found, products)


def vector_neighbours(vectors: np.ndarray, count: int = NEIGHBOURS) -> sparse.csr_array:
    """As `word_neighbours`, for dense rows of length one, by comparing every pair."""
    found, products = nearest(vectors, count)
    return _links(found, np.maximum(products, 0))


def smooth(values: np.ndarray, links: sparse.csr_array, own_share: float = 0.1) -> np.ndarray:
    """Mix each row of `values` with those that a short random walk over `links` reaches (personalised PageRank).

    A document's few words are a noisy sign of its subject; its neighbourhood's words are a good one.
    """
    links = links + links.T
    # A vague document is everyone's neighbour, and would carry the walk from one subject to another.
    links = with_values(links, links.data / (links.sum(axis=1)[links.indices] + 1e-12) ** 0.85)
    walk = with_values(
        links, (1 - own_share) * links.data / np.repeat(links.sum(axis=1) + 1e-12, np.diff(links.indptr))
    )

    def spread(columns: np.ndarray) -> np.ndarray:
        own = own_share * columns
        for _ in range(STEPS):
            columns = walk @ columns
            columns += own
        return columns

    return by_columns(spread, values)


def _links(found: np.ndarray, products: np.ndarray) -> sparse.csr_array:
    size, count = found.shape
    return sparse.csr_array((products.ravel(), found.ravel(), np.arange(size + 1) * count), shape=(size, size))


def _strongest(matrix: sparse.csr_array, count: int) -> sparse.csr_array:
    """Keep the `count` greatest values of each row; they lie in (0, 1]."""
    sizes = np.diff(matrix.indptr)
    kept, long = np.repeat(sizes <= count, sizes), sizes[sizes > count]
    places = np.flatnonzero(~kept)
    ranked = np.argsort(np.repeat(2.0 * np.arange(len(long)), long) - matrix.data[places])
    kept[places[ranked[np.arange(len(places)) - np.repeat(long.cumsum() - long, long) < count]]] = True
    starts = np.concatenate([[0], np.minimum(sizes, count).cumsum()])
    return sparse.csr_array((matrix.data[kept], matrix.indices[kept], starts), shape=matrix.shape)


@kernel
def _search(
    start: int,
    stop: int,
    starts: np.ndarray,
    words: np.ndarray,
    weights: np.ndarray,
    posting_starts: np.ndarray,
    posted: np.ndarray,
    posted_weights: np.ndarray,
    sums: np.ndarray,
    met: np.ndarray,
    found: np.ndarray,
    products: np.ndarray,
) -> None:
    last = found.shape[1] - 1
    for document in range(start, stop):
        n_met = np.uint32(0)
        for entry in range(starts[document], starts[document + 1]):
            word, weight = words[entry], weights[entry]
            for posting in range(np.uint32(posting_starts[word]), np.uint32(posting_starts[word + 1])):
                other = np.uint32(posted[posting])
                met[n_met] = other
                n_met = np.uint32(n_met + (sums[other] == 0))
                sums[other] += weight * posted_weights[posting]
        sums[document] = 0
        for index in range(n_met):
            other = met[index]
            product, sums[other] = sums[other], 0
            if product > products[document, last]:
                place = last
                while place and product > products[document, place - 1]:
                    found[document, place] = found[document, place - 1]
                    products[document, place] = products[document, place - 1]
                    place -= 1
                found[document, place], products[document, place] = other, product
