import pytest

from ato.analysis.annotations import Annotation
from ato.analysis.study.adherence import check_seats


def seats_after(size, **work):
    """Each person's work is a list of (seat, position)."""
    rows = [
        Annotation(annotator=name, sequence=sequence, seat=seat, seat_position=position)
        for name, steps in work.items()
        for sequence, (seat, position) in enumerate(steps, 1)
    ]
    return check_seats(rows, dict.fromkeys((1, 2), size))[0]


def through(seat, positions):
    return [(seat, position) for position in positions]


@pytest.mark.parametrize(
    ("positions", "slips", "counted"),
    [
        ([1, 3, 2, 4], 1, True),
        ([2, 1, 4, 3, *range(5, 21)], 2, True),
        ([2, 1, 4, 3, *range(5, 20)], 2, False),
        (range(20, 0, -1), 19, False),
        (range(1, 21, 2), 9, False),
        ([*range(11, 21), *range(1, 11)], 10, False),
    ],
)
def test_a_seat_counts_with_one_slip_in_ten(positions, slips, counted):
    first, _ = seats_after(20, ann=through(1, positions))
    assert (first.slips, first.counted) == (slips, counted)


@pytest.mark.parametrize("own", [2, 20])
def test_someone_who_strays_does_not_take_the_seat_however_much_they_did(own):
    strayed = range(3, 5 + own // 2)
    first, second = seats_after(20, ann=through(1, [1, 2]), bob=through(1, strayed) + through(2, range(1, own + 1)))
    assert (first.annotator, first.slips, first.others) == ("ann", 0, {"bob": len(strayed)})
    assert (second.annotator, second.counted, second.finished) == ("bob", True, own == 20)


def test_a_seat_that_only_a_stray_has_touched_is_not_begun_and_one_person_may_finish_two():
    first, _ = seats_after(20, bob=through(1, [1, 2, 3]) + through(2, [1]))
    assert (first.annotator, first.counted, first.others) == (None, None, {"bob": 3})
    assert [seat.counted for seat in seats_after(2, bob=through(1, [1, 2]) + through(2, [1, 2]))] == [True, True]
