from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

from ato.studio.queue.ranks import Entry, backwards, queue_of, rank_anew, rank_between


def entries(sizes):
    batches = [batch for batch, size in enumerate(sizes) for _ in range(size)]
    return [Entry(task, batch, task % 3) for task, batch in enumerate(batches)]


@given(st.lists(st.integers(1, 4), min_size=1, max_size=40), st.none() | st.integers(0, 10_000))
def test_the_queue_can_be_read_back_from_its_ranks(sizes, last_band):
    ranks = rank_anew(entries(sizes), last_band)
    assert queue_of(ranks) == entries(sizes)
    assert backwards(queue_of(rank_anew(backwards(entries(sizes)), last_band))) == entries(sizes)
    assert last_band is None or ranks[0].band > last_band


@given(st.lists(st.integers(1, 4), min_size=1, max_size=12), st.data())
def test_added_tasks_fit_between_the_ranks_that_stay(sizes, data):
    queue = entries(sizes)
    old = data.draw(st.sets(st.sampled_from(queue), min_size=1))
    numbered = groupby(sorted(old), key=lambda entry: entry.batch)
    kept = rank_anew([entry._replace(batch=n) for n, (_, batch) in enumerate(numbered) for entry in batch], None)
    ranks = rank_between(queue, kept, min(kept.values()))
    assert kept.items() <= ranks.items()
    assert queue_of(ranks) == queue


def test_a_gap_that_is_used_up_is_reported():
    queue = entries([5002])
    kept = rank_anew([queue[0], queue[-1]], None)
    assert rank_between(queue, kept, kept[0]) is None
