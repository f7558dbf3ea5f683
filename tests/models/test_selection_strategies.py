"""Each strategy on a tiny case whose right pick is known. The model is a table of set answers."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon

from ato.models.selection import names
from ato.models.selection.context import Context
from ato.models.selection.corpora import Prediction
from ato.models.selection.strategies import STRATEGIES


def picks(strategy, n_candidates, count=1, labels=(0.0, 10.0), lengths=(), topics=None, fit=None, **tables):
    """The candidates are the first rows, and the labelled documents follow them."""
    tables = {name: np.array(table, dtype=float) for name, table in tables.items()}
    model = SimpleNamespace(
        topics=np.array(topics, dtype=float),
        mixtures=lambda rows: tables["mixtures"][rows],
        draws=lambda rows, rng: tables["draws"][rows],
        predict=lambda rows: Prediction(probabilities=tables["chances"][rows] if "chances" in tables else None),
    )
    corpus = SimpleNamespace(lengths=np.array(lengths), fit=fit or (lambda rows, labels, seed: model))
    rows = np.arange(n_candidates + len(labels))
    context = Context(corpus, rows[n_candidates:], list(labels), rows[:n_candidates], np.random.default_rng(0))
    return STRATEGIES[strategy](context, count).tolist()


def test_every_name_has_a_strategy():
    assert set(STRATEGIES) == {*names.SIMPLE, *names.DIVERSE}
    assert len(set(names.DIVERSE.values())) == 3 * 2 * 3


def test_random_keeps_the_shuffled_order_of_the_candidates():
    assert picks("random", 4, count=2) == [0, 1]


def test_shortest_and_longest():
    assert picks("shortest", 4, count=2, lengths=[5, 9, 2, 7]) == [2, 0]
    assert picks("longest", 4, count=2, lengths=[5, 9, 2, 7]) == [1, 3]


def test_entropy_takes_the_flattest_and_least_confidence_the_lowest_peak():
    chances = [[1, 0, 0, 0], [0.45, 0.45, 0.1, 0], [0.55, 0.15, 0.15, 0.15]]
    assert picks("entropy", 3, chances=chances) == [2]
    assert picks("least-confidence", 3, chances=chances) == [1]


def test_entropy_adds_up_the_ticks_of_a_multi_label_answer():
    assert picks("entropy", 2, chances=[[[0.5, 0.5], [1, 0]], [[0.7, 0.3], [0.7, 0.3]]]) == [1]


def test_variance_takes_the_widest_and_least_confidence_the_lowest_kernel_density():
    constant, outlier, flat = [3.0] * 30, [0.0] * 29 + [20.0], np.linspace(0, 10, 30)
    assert picks("variance", 3, draws=[constant, outlier, flat]) == [1]
    assert picks("least-confidence", 3, draws=[constant, outlier, flat]) == [2]


@pytest.mark.parametrize("field", ["estimates", "probabilities"])
def test_the_committee_takes_the_document_that_hangs_on_which_labels_were_seen(field):
    def fit(rows, labels, seed):
        opinions = np.array([0.9, np.mean(labels), np.mean(labels) / 10])
        opinions = opinions if field == "estimates" else np.column_stack([opinions, 1 - opinions])
        return SimpleNamespace(predict=lambda rows: Prediction(**{field: opinions}))

    assert picks("committee", 3, count=3, labels=np.linspace(0, 1, 10), fit=fit) == [1, 2, 0]


def test_the_binned_strategies_take_one_from_each_bin_before_a_second():
    draws = [[middle - spread, middle + spread] for middle, spread in [(1, 3), (1, 5), (1, 4), (9, 1), (9, 2)]]
    assert picks("binned-highest-variance", 5, count=3, draws=draws) == [1, 4, 2]
    assert picks("binned-lowest-variance", 5, count=3, draws=draws) == [0, 3, 2]
    assert picks("binned-highest-variance", 5, draws=draws, labels=[0.0, 5.0, 10.0]) == [4]


# Topics 0 and 1 nearly agree, and topic 2 is far from both.
TOPICS = [[0.5, 0.4, 0.1, 0], [0.4, 0.5, 0.1, 0], [0, 0, 0.1, 0.9]]


@pytest.mark.parametrize("strategy", names.DIVERSE)
def test_the_representation_decides_what_is_unlike_the_labelled(strategy):
    candidates, labelled = [[0.9, 0.1, 0], [0, 1, 0], [0.32, 0.33, 0.35], [0.51, 0, 0.49]], [[1, 0, 0]] * 2
    expected = {"topic-composition": 1, "top-topic": 2, "topic-words": 3}[names.DIVERSE[strategy][0]]
    assert picks(strategy, 4, topics=TOPICS, mixtures=candidates + labelled) == [expected]


def by_definition(parts, topics, labelled, candidates):
    """Each candidate's score, straight from appendix A of the thesis."""
    point = {
        "top-topic": lambda mixture: topics[mixture.argmax()],
        "topic-composition": lambda mixture: mixture,
        "topic-words": lambda mixture: mixture @ topics,
    }[parts[0]]
    distance = {
        "l1": lambda first, second: abs(first - second).sum(),
        "l2": lambda first, second: np.linalg.norm(first - second),
        "jsd": lambda first, second: np.nan_to_num(jensenshannon(first, second)) ** 2,
    }[parts[2]]
    others = [point(mixture) for mixture in labelled]
    others = others if parts[1] == "sum" else [np.mean(others, axis=0)]
    return np.array([sum(distance(point(mixture), other) for other in others) for mixture in candidates])


@pytest.mark.parametrize("strategy", names.DIVERSE)
def test_each_diverse_pick_is_the_farthest_once_the_earlier_ones_count_as_labelled(strategy):
    for seed in range(6):
        rng = np.random.default_rng(seed)
        topics, mixtures = rng.dirichlet([0.5] * 7, 5), rng.dirichlet([0.5] * 5, 16)
        chosen = picks(strategy, 12, count=4, labels=[0.0] * 4, topics=topics, mixtures=mixtures)
        for turn, pick in enumerate(chosen):
            labelled = mixtures[[12, 13, 14, 15, *chosen[:turn]]]
            scores = by_definition(names.DIVERSE[strategy], topics, labelled, mixtures[:12])
            assert scores[pick] == pytest.approx(np.delete(scores, chosen[:turn]).max())


def test_the_balanced_centroid_prefers_a_new_topic_that_is_common_to_one_that_is_rare():
    mixtures = np.eye(3)[[1, 0, 2, 2, 2, 0, 0]]
    assert picks("top-topic", 5, topics=np.eye(3), mixtures=mixtures) == [0]
    assert picks("balanced-centroid", 5, topics=np.eye(3), mixtures=mixtures) == [2]


@given(st.sampled_from(sorted(set(STRATEGIES) - {"committee"})), st.integers(1, 6), st.integers(1, 8))
def test_picks_are_distinct_and_as_many_as_can_be_even_when_all_tie(strategy, n_candidates, count):
    even = np.full((n_candidates + 2, 3), 1 / 3)
    tables = {"mixtures": even, "draws": even, "chances": even, "lengths": even[:, 0], "topics": TOPICS}
    chosen = picks(strategy, n_candidates, count, **tables)
    assert len(set(chosen)) == len(chosen) == min(count, n_candidates)
