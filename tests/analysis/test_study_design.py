from collections import Counter
from itertools import pairwise

import pytest

from ato.analysis.study.design import Groups, Paired
from ato.corpus.errors import AtoError
from ato.ordering import TopicSpace
from tests.reviews import reviews, subject_of

TEXTS = [row["text"] for row in reviews(400)]


@pytest.fixture(scope="module")
def topics():
    return TopicSpace.fit(TEXTS, n_topics=6)


def switches(block):
    return sum(subject_of(TEXTS[a.document]) != subject_of(TEXTS[b.document]) for a, b in pairwise(block))


def test_paired_seats_alternate_and_share_no_document(topics):
    seats = Paired(4, 40, 5).seats(TEXTS, topics, seed=0)
    assert len({one.document for seat in seats for one in seat}) == 360
    for number, seat in enumerate(seats):
        random, ordered = (seat[45:], seat[:45]) if number % 2 else (seat[:45], seat[45:])
        assert ({one.treatment for one in random}, {one.treatment for one in ordered}) == ({"random"}, {"ordered"})
        assert [one.practice for one in seat] == ([True] * 5 + [False] * 40) * 2
        assert switches(ordered) < switches(random) / 2
    assert seats == Paired(4, 40, 5).seats(TEXTS, topics, seed=0) != Paired(4, 40, 5).seats(TEXTS, topics, seed=1)


def test_no_subject_is_favoured_by_the_ordered_blocks(topics):
    drawn = [one for seed in range(40) for seat in Paired(4, 5, 0).seats(TEXTS, topics, seed) for one in seat]
    subjects = Counter(subject_of(TEXTS[one.document]) for one in drawn if one.treatment == "ordered")
    assert all(0.17 < count / subjects.total() < 0.33 for count in subjects.values())


def test_each_group_has_one_top_topic_and_no_seat_repeats_one(topics):
    seats = Groups(4, 16, 3).seats(TEXTS, topics, seed=0)
    for seat in seats:
        assert len({one.document for one in seat}) == 48
        top = topics.assign([TEXTS[one.document] for one in seat]).reshape(3, 16)
        assert (top == top[:, :1]).all()
        assert len(set(top[:, 0])) == 3
    assert seats[0] != seats[1]


def test_too_few_large_topics_are_refused(topics):
    with pytest.raises(AtoError, match="--groups or --size"):
        Groups(2, 16, 7).seats(TEXTS, topics, seed=0)
