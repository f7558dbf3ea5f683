from itertools import pairwise

import numpy as np
import pytest

from ato.ordering import TopicSpace, order
from ato.ordering.batches import run_starts
from ato.ordering.placing import place
from tests.reviews import reviews, subject_of

TEXTS = [row["text"] for row in reviews(600)]


@pytest.fixture(scope="module")
def topics():
    return TopicSpace.fit(TEXTS)


@pytest.mark.parametrize(("n_queued", "n_added"), [(300, 0), (300, 1), (300, 80), (60, 500), (0, 70), (0, 0)])
def test_added_documents_move_no_other(topics, n_queued, n_added):
    queued, added = TEXTS[:n_queued], TEXTS[n_queued : n_queued + n_added]
    before = order(queued, topics=topics)
    after = place(queued, before, added)
    assert sorted(after.indices) == list(range(n_queued + n_added))
    old = after.indices < n_queued
    assert np.array_equal(
        np.array([after.indices, after.batch, after.topic])[:, old], [before.indices, before.batch, before.topic]
    )
    assert (np.diff(after.batch) >= 0).all()
    assert len(run_starts(after.batch, after.topic)) == len(set(zip(after.batch, after.topic, strict=True)))


def test_added_documents_join_their_own_subject(topics):
    after = place(TEXTS[:400], order(TEXTS[:400], topics=topics, batch_size=100), TEXTS[400:])
    for previous, index in pairwise(after.indices):
        assert index < 400 or subject_of(TEXTS[index]) == subject_of(TEXTS[previous])


def test_documents_added_one_at_a_time_spread_over_the_batches(topics):
    before = order(TEXTS[:40], topics=topics, batch_size=10)
    orders = [place(TEXTS[:40], before, [text]) for text in TEXTS[40:140]]
    assert np.bincount([after.batch[after.indices.argmax()] for after in orders], minlength=4).min() > 12


def test_a_big_import_leaves_the_first_batches_small(topics):
    after = place(TEXTS[:20], order(TEXTS[:20], topics=topics), TEXTS[20:])
    assert np.bincount(after.batch)[:3].tolist() == [40, 50, 50]
