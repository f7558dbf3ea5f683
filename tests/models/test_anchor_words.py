import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, sparse
from scipy.spatial.distance import jensenshannon

from ato.models.divergence import jensen_shannon
from ato.models.topics.anchors import farthest_points, label_columns
from ato.models.topics.cooccurrence import Cooccurrence
from ato.models.topics.mixtures import mixtures
from ato.models.topics.simplex import nearest_on_simplex

# "good good film", "bad film", "good bad film film"; the columns are good, bad, film.
COUNTS = sparse.csr_array([[2, 0, 1], [0, 1, 1], [1, 1, 2]])


def test_s_for_regression_equals_the_example_worked_by_hand():
    # The documents have 6, 2 and 12 ordered pairs of tokens. Each document's pairs share a weight of 1:
    #   good: good 2/6,        bad 1/12,        film 2/6 + 2/12  ->  4,  1,  6 twelfths
    #   bad:  good 1/12,       bad 0,           film 1/2 + 2/12  ->  1,  0,  8
    #   film: good 2/6 + 2/12, bad 1/2 + 2/12,  film 2/12        ->  6,  8,  2
    # Five, one and three stars scale to 1, 0 and 1/2. A word's mean label, over its uses, is then:
    #   good: (2 × 1 + 1/2) / 3,  bad: (0 + 1/2) / 2,  film: (1 + 0 + 2 × 1/2) / 4
    labels = np.array([1, 0, 0.5])
    columns = label_columns(COUNTS, np.column_stack([labels, 1 - labels]))
    expected = [
        [4 / 11, 1 / 11, 6 / 11, 5 / 6, 1 / 6],
        [1 / 9, 0, 8 / 9, 1 / 4, 3 / 4],
        [6 / 16, 8 / 16, 2 / 16, 1 / 2, 1 / 2],
    ]
    assert np.hstack([Cooccurrence(COUNTS).rows(np.arange(3)), columns]) == pytest.approx(np.array(expected), abs=1e-6)


def test_class_columns_are_each_class_given_the_word():
    columns = label_columns(COUNTS, np.eye(2)[[0, 1, 1]])
    assert columns == pytest.approx(np.array([[2 / 3, 1 / 3], [0, 1], [1 / 4, 3 / 4]]))


def test_smoothing_adds_uses_at_the_mean_label():
    columns = label_columns(sparse.csr_array([[2, 0], [0, 0]]), np.array([[1.0], [0.0]]), smoothing=2)
    assert columns.ravel() == pytest.approx([(2 + 2 * 0.5) / 4, 0.5])


def test_products_with_q_equal_those_with_its_rows():
    words = Cooccurrence(sparse.csr_array(np.random.default_rng(0).poisson(0.02, (80, 200))))
    rows = words.rows(np.arange(200))
    assert rows.sum(axis=1) == pytest.approx(np.sign(words.mass), abs=1e-5)
    assert words.products(rows[:9]) == pytest.approx(rows @ rows[:9].T, abs=1e-5)


def test_the_anchors_are_the_corners_and_no_more():
    rng = np.random.default_rng(0)
    corners = rng.normal(size=(4, 9))
    points = np.vstack([rng.dirichlet(np.ones(4), 30) @ corners, corners])
    assert sorted(farthest_points(points @ points.T, 7)) == [30, 31, 32, 33]


@given(st.integers(0, 1000), st.integers(1, 25))
def test_recovery_finds_the_least_squares_combination(seed, size):
    rng = np.random.default_rng(seed)
    # One long direction, as a label column gives, makes the problem badly conditioned.
    corners, points = np.split(rng.normal(size=(size + 5, 30)) * [20, *[1] * 29], [size])
    system = np.vstack([corners.T, np.full(size, 1e5)])
    expected = [optimize.nnls(system, np.append(point, 1e5))[0] for point in points]
    assert nearest_on_simplex(corners @ corners.T, points @ corners.T) == pytest.approx(np.array(expected), abs=2e-3)


def test_mixtures_follow_the_words_and_are_even_without_any():
    topics = np.array([[0.5, 0.5, 0, 0], [0, 0, 1, 0]])
    found = mixtures(sparse.csr_array([[100, 200, 100, 7], [0, 0, 0, 0], [0, 0, 0, 3]]), topics)
    assert found == pytest.approx(np.array([[0.75, 0.25], [0.5, 0.5], [0.5, 0.5]]), abs=1e-3)


def test_jsd_agrees_with_scipy():
    rows = np.vstack([np.random.default_rng(0).dirichlet(np.ones(6), 3), np.eye(6)[:2]])
    expected = [[jensenshannon(first, second, base=2) ** 2 for second in rows[2:]] for first in rows]
    assert jensen_shannon(rows, rows[2:]) == pytest.approx(np.array(expected), abs=1e-9)
