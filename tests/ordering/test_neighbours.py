import numpy as np
from scipy import sparse

from ato.models.topics.algebra import unit_rows
from ato.ordering.neighbours import NEIGHBOURS, vector_neighbours, word_neighbours
from ato.runtime import cores


def greatest_products(vectors, count):
    products = vectors @ vectors.T
    np.fill_diagonal(products, 0)
    return np.sort(products)[:, -count:]


def test_both_searches_find_what_comparing_every_pair_finds(monkeypatch):
    monkeypatch.setattr(cores, "LEAST_ROWS", 100)
    rng = np.random.default_rng(0)
    vectors = unit_rows((rng.uniform(0.3, 1, (700, 50)) * (rng.random((700, 50)) < 0.2)).astype(np.float32))
    for links in (vector_neighbours(vectors), word_neighbours(sparse.csr_array(vectors))):
        found = np.sort(links.toarray())[:, -NEIGHBOURS:]
        np.testing.assert_allclose(found, greatest_products(vectors, NEIGHBOURS), atol=1e-5)


def test_a_word_that_weighs_next_to_nothing_ties_no_documents():
    weights = sparse.csr_array(unit_rows(np.array([[1, 0, 0.04], [0, 1, 1], [0, 0, 1]], np.float32)))
    assert (word_neighbours(weights).toarray() > 0).tolist() == [[0, 0, 0], [0, 0, 1], [0, 1, 0]]
