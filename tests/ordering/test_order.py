from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ato.corpus.errors import AtoError
from ato.models import storage
from ato.ordering import TopicSpace, groups, order, queue, space
from ato.ordering.batches import batch_sizes, run_starts
from ato.ordering.options import METHODS
from tests.reviews import SUBJECTS, reviews

ROWS = reviews(600)
TEXTS = [row["text"] for row in ROWS]
SUBJECT = np.array([row["subject"] for row in ROWS])

methods = pytest.mark.parametrize("method", METHODS)
words = st.sampled_from(["oak", "elm", "ash", "the", "书", "7", "fir", "yew"])
corpora = st.lists(st.lists(words, max_size=6).map(" ".join))


def switches(values):
    return int((values[1:] != values[:-1]).sum())


@methods
@pytest.mark.filterwarnings("error")
@given(texts=corpora, size=st.none() | st.integers(1, 9), n_topics=st.none() | st.integers(1, 20), seed=st.integers(0))
def test_the_order_is_a_permutation_in_groups_that_a_seed_fixes(method, texts, size, n_topics, seed):
    first, second = (order(texts, method=method, batch_size=size, n_topics=n_topics, seed=seed) for _ in range(2))
    assert sorted(first.indices) == list(range(len(texts)))
    assert np.array_equal([first.indices, first.batch, first.topic], [second.indices, second.batch, second.topic])
    assert len(run_starts(first.batch, first.topic)) == len(set(zip(first.batch, first.topic, strict=True)))
    assert (np.diff(first.batch) >= 0).all()


@methods
def test_batches_are_uniform_samples(method):
    texts, topics = sorted(TEXTS[:12]), TopicSpace.fit(TEXTS, n_topics=4)
    together = np.zeros((12, 12))
    for seed in range(200):
        first = order(texts, method=method, batch_size=4, topics=topics, seed=seed).indices[:4]
        together[np.ix_(first, first)] += 1
    assert stats.chisquare(together.diagonal()).pvalue > 0.01
    assert stats.chisquare(together[np.triu_indices(12, 1)]).pvalue > 0.001


@given(st.integers(0))
def test_what_a_document_says_has_no_bearing_on_its_batch(seed):
    one, other = (order(texts, batch_size=5, seed=seed) for texts in (TEXTS[:15], [""] * 15))
    assert set(zip(one.indices, one.batch, strict=True)) == set(zip(other.indices, other.batch, strict=True))


def test_each_subject_comes_in_one_run_and_batches_join_on_a_subject():
    found = order(TEXTS, batch_size=200)
    assert switches(SUBJECT[found.indices]) == 3 * (len(SUBJECTS) - 1)


def test_a_word_that_no_topic_has_takes_a_document_to_the_other_that_uses_it():
    rare, hosts = ["quarry", "joust", "whisk"], np.unique(SUBJECT, return_index=True)[1][:3]
    pairs = [f"{TEXTS[host]} {word}" for host, word in zip(hosts, rare, strict=True)] + rare
    found = order([*pairs, *TEXTS[:100]], topics=TopicSpace.fit(TEXTS), batch_size=200)
    groups = found.topic[np.argsort(found.indices)]
    assert len(set(groups[:3])) == 3
    assert groups[3:6].tolist() == groups[:3].tolist()


def test_the_thesis_order_goes_to_the_unseen_topic_of_least_jsd():
    found = order(TEXTS, method="thesis", n_topics=30, batch_size=300)
    assert np.array_equal(found.topic, found.topics.assign(TEXTS)[found.indices])
    starts = run_starts(found.batch, found.topic)
    for batch in (0, 1):
        chain = found.topic[starts[found.batch[starts] == batch]]
        assert len(chain) > 4
        for place, (here, following) in enumerate(pairwise(chain), 1):
            assert found.topics.divergences[here, following] == found.topics.divergences[here, chain[place:]].min()


def test_the_thesis_has_batches_of_a_thousand_and_a_random_first_topic():
    assert np.bincount(order(TEXTS * 4, method="thesis").batch).tolist() == [1000, 1000, 400]
    topics = TopicSpace.fit(TEXTS, method="thesis", n_topics=4)
    assert {order(TEXTS[:60], method="thesis", topics=topics, seed=seed).topic[0] for seed in range(30)} == {0, 1, 2, 3}


def test_no_group_has_one_document():
    found = order(TEXTS, n_topics=30, batch_size=15)
    assert np.diff([*run_starts(found.batch, found.topic), len(TEXTS)]).min() >= 2


@pytest.mark.parametrize("n_subjects", [3, 7, 12])
def test_the_number_of_topics_comes_from_the_data(n_subjects):
    rng = np.random.default_rng(0)
    texts = [" ".join(f"s{i % n_subjects}w{word}" for word in rng.integers(30, size=15)) for i in range(1500)]
    assert len(TopicSpace.fit(texts)) == n_subjects


def test_batches_grow_with_the_labels_and_the_team():
    alone = batch_sizes(9000, batch_size=None)
    assert alone[:6] == [50, 50, 50, 50, 100, 150]
    assert (sum(alone), max(alone)) == (9000, 1000)
    assert batch_sizes(9000 - 300, batch_size=None, n_labelled=300) == alone[5:]
    assert batch_sizes(27_000, batch_size=None, annotators=3) == [3 * size for size in alone]
    assert np.bincount(order(TEXTS, annotators=2, n_labelled=400).batch).tolist() == [200, 300, 100]
    assert batch_sizes(25, batch_size=10, annotators=3) == [10, 10, 5]


def test_stored_topics_give_the_same_order(tmp_path):
    storage.save(tmp_path / "topics.npz", TopicSpace.fit(TEXTS, seed=3))
    stored = storage.load(tmp_path / "topics.npz")
    assert np.array_equal(order(TEXTS, topics=stored, seed=3).indices, order(TEXTS, seed=3).indices)


def test_topics_rebuilt_from_groups_keep_their_numbers():
    numbers = 2 * np.unique(SUBJECT, return_inverse=True)[1]
    rebuilt = TopicSpace.from_groups(TEXTS, numbers)
    assert np.array_equal(rebuilt.assign(TEXTS), numbers)
    assert set(rebuilt.words(0)) < set(SUBJECTS["camera"].split())
    assert rebuilt.words(1) == []
    assert set(order(TEXTS, topics=rebuilt).topic) == set(numbers)


def test_a_corpus_larger_than_a_pool_in_groups_longer_than_a_path(monkeypatch):
    monkeypatch.setattr(space, "POOL", 250)
    monkeypatch.setattr(queue, "POOL", 250)
    monkeypatch.setattr(groups, "LONGEST_PATH", 20)
    monkeypatch.setattr(groups, "REDRAWN_TOGETHER", 250)
    found = order(TEXTS, batch_size=10**9, n_topics=1)
    assert sorted(found.indices) == list(range(600))
    assert switches(SUBJECT[found.indices]) < 20
    assert switches(SUBJECT[order(TEXTS, method="thesis", n_topics=4).indices]) < 20


def test_text_without_spaces_is_grouped():
    rng = np.random.default_rng(0)
    subjects = ["酒店 房间 早餐 前台 入住 大堂", "苹果 水果 新鲜 好吃 香甜 果汁", "电脑 屏幕 键盘 内存 硬盘 鼠标"]
    texts = ["的".join(rng.choice(subjects[i % 3].split(), 5)) for i in range(150)]
    assert switches(order(texts, batch_size=150).indices % 3) == 2


@methods
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "texts",
    [["alone"], [""] * 30, ["kettle lid"] * 900, ["the of and"] * 5, ["oak elm " * 200_000, "oak elm", "fir", "fir"]],
    ids=["one", "empty", "identical", "stop words", "giant"],
)
def test_a_corpus_with_nothing_to_go_by_is_still_ordered(method, texts):
    found = order(texts, method=method, n_topics=300, batch_size=1000)
    assert sorted(found.indices) == list(range(len(texts)))
    assert found.topic.max() < len(found.topics)


@pytest.mark.parametrize(
    ("options", "flag"),
    [
        ({"method": "best"}, "--method"),
        ({"batch_size": 0}, "--batch-size"),
        ({"annotators": 0}, "--annotators"),
        ({"n_topics": 301}, "--topics"),
        ({"method": "thesis", "encoder": "any"}, "--encoder"),
    ],
)
def test_a_bad_option_is_named(options, flag):
    with pytest.raises(AtoError, match=flag):
        order(TEXTS, **options)


@pytest.mark.parametrize("texts", ["one string", ["text", ["a list"]]])
def test_what_is_not_one_text_for_each_document_is_refused(texts):
    with pytest.raises(AtoError, match="Give"):
        order(texts)
