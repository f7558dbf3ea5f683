import json

from hypothesis import given
from hypothesis import strategies as st

from ato.studio.queue import ranks
from ato.studio.queue.ranks import Rank

RANKS = st.builds(
    Rank,
    st.integers(0, ranks.GENERATIONS * ranks.BANDS_IN_GENERATION - 1),
    st.integers(0, ranks.POSITIONS - 1),
    st.integers(0, ranks.BATCH_MARKS - 1),
    st.integers(0, ranks.TOPICS - 1),
)


@given(RANKS)
def test_a_rank_survives_its_trip_as_a_score(rank):
    assert Rank.of(json.loads(json.dumps(rank.score))) == rank


@given(RANKS, RANKS, st.integers(0, 2))
def test_a_later_band_comes_first_and_then_the_lower_position(one, other, step):
    other = other._replace(band=one.band + step)
    if step:
        assert other.score < one.score
    elif one.position != other.position:
        assert (one.score < other.score) == (one.position < other.position)


def test_ordinary_scores_are_no_ranks():
    assert [Rank.of(score) for score in (None, -1, 0, 1e-15, ranks.CEILING, 0.5, 1)] == [None] * 7
