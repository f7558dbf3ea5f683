import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from ato.models.topics.algebra import unit_rows
from ato.ordering.neighbours import smooth, vector_neighbours, word_neighbours
from ato.ordering.paths import greedy_path, short_path


@given(st.permutations(range(15)))
def test_points_on_a_line_are_walked_from_the_cheap_end(places):
    places = np.array(places)
    distances = np.abs(places[:, None] - places)
    assert places[short_path(distances, entry=places)].tolist() == list(range(15))
    assert places[short_path(distances, exit=places)].tolist() == list(range(14, -1, -1))


@given(st.integers(0, 1000))
def test_no_reversal_or_move_shortens_the_path(seed):
    points = np.random.default_rng(seed).random((14, 3))
    distances = np.linalg.norm(points[:, None] - points, axis=2)

    def length(path):
        return distances[path[:-1], path[1:]].sum()

    path = short_path(distances).tolist()
    assert sorted(path) == list(range(14))
    rivals = [greedy_path(distances, 0)]
    for i in range(14):
        rest = path[:i] + path[i + 1 :]
        rivals += [path[:i] + path[i:j][::-1] + path[j:] for j in range(i, 15)]
        rivals += [[*rest[:j], path[i], *rest[j:]] for j in range(14)]
    assert length(path) <= min(map(length, rivals)) + 1e-5


def test_the_index_finds_the_neighbours_that_comparing_every_pair_does():
    rng = np.random.default_rng(0)
    weights = unit_rows(rng.uniform(0.3, 1, (300, 100)) * (rng.random((300, 100)) < 0.04))
    found = word_neighbours(sparse.csr_array(weights)).toarray()
    assert found == pytest.approx(vector_neighbours(weights).toarray(), abs=1e-6)
    assert not found.diagonal().any()


def test_smoothing_spreads_only_along_links():
    links = sparse.csr_array(([1.0, 1.0], ([0, 1], [1, 2])), shape=(4, 4))
    assert (smooth(np.eye(4), links) > 0).tolist() == [[True, True, True, False]] * 3 + [[False, False, False, True]]
