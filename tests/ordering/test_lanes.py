from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from ato.ordering.lanes import Document, Lanes

GROUPS = st.lists(st.tuples(st.integers(1, 8), st.integers(1, 500)), min_size=1, max_size=30)


def queue_of(groups, **fields):
    return [
        Document(number // 4, number % 4, length, **fields)
        for number, (size, length) in enumerate(groups)
        for _ in range(size)
    ]


def dealt(queue, count):
    lanes = Lanes(queue, count, [()] * len(queue))
    lanes.rebalance()
    return lanes


@given(GROUPS, st.integers(1, 5), st.integers(1, 3))
def test_each_group_goes_whole_to_as_many_lanes_as_it_needs_labels(groups, count, overlap):
    queue = queue_of(groups, need=overlap)
    lanes = dealt(queue, count)
    holders = {}
    for place, document in enumerate(queue):
        found = {lane for lane in range(count) if place in lanes.places(lane)}
        assert len(found) == min(overlap, count)
        assert holders.setdefault((document.batch, document.topic), found) == found
    assert max(lanes.loads) - min(lanes.loads) <= max(size * length for size, length in groups)
    assert not Lanes(queue, count, lanes.holders).rebalance()


def test_lanes_are_balanced_by_length_and_not_by_count():
    lanes = dealt(queue_of([(2, 300), (6, 50), (6, 50)]), 2)
    assert sorted(map(len, map(lanes.places, range(2)))) == [2, 12]


def test_every_lane_has_a_share_of_each_batch():
    queue = queue_of([(5, 100)] * 12)
    lanes = dealt(queue, 2)
    for lane in range(2):
        assert [queue[place].batch for place in lanes.places(lane)] == [0] * 10 + [1] * 10 + [2] * 10


def test_rebalancing_takes_the_last_groups_and_leaves_what_is_held():
    queue = [Document(0, topic, 10, held=frozenset({0} if topic == 3 else ())) for topic in range(4)]
    lanes = Lanes(queue, 2, [[0]] * 4)
    assert lanes.rebalance()
    assert [lanes.places(0), lanes.places(1)] == [[0, 3], [1, 2]]


def test_a_small_gap_is_not_worth_new_lanes():
    queue = queue_of([(1, 10)] * 62)
    assert not Lanes(queue, 2, [[0]] * 32 + [[1]] * 30).rebalance()


def test_nobody_gets_what_they_labelled_or_skipped():
    queue = [Document(0, 0, 1, barred=frozenset({0})), Document(0, 0, 1, barred=frozenset({0, 1}))]
    assert dealt(queue, 2).holders == [{1}, set()]


def test_a_document_leaves_the_lanes_that_it_no_longer_needs_but_not_one_that_holds_it():
    assert Lanes([Document(0, 0, 1, held=frozenset({1}))], 2, [[0, 1]]).holders == [{1}]


def test_no_two_who_share_a_group_meet_the_same_pair_of_documents():
    lanes = dealt(queue_of([(9, 10)], need=4), 4)
    pairs = [pair for lane in range(4) for pair in pairwise(lanes.places(lane))]
    assert len(set(pairs)) == len(pairs) == 32


def test_six_annotators_keep_the_groups_and_share_no_pair_inside_them():
    queue = queue_of([(9, 1), (12, 1), (10, 1), (1, 1)], need=6)
    orders = list(map(dealt(queue, 6).places, range(6)))
    assert orders[0] == list(range(32))
    for places in orders:
        assert sorted(places) == list(range(32)) and [queue[place] for place in places] == queue
    pairs = [(a, b) for places in orders for a, b in pairwise(places) if queue[a] == queue[b]]
    assert len(set(pairs)) == len(pairs)
