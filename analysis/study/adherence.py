"""Whether each person worked through the documents of their seat, in the order assigned."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from ato.analysis.annotations import Annotation, group_by

LEAST_FOLLOWED = 0.9
SURVEY = "survey"


@dataclass(frozen=True)
class Seat:
    """One seat of a study. Its annotator is whoever labelled most of it.

    Attributes:
        followed: The share of the annotator's steps that went from one document of the seat to the next one.
        counted: Whether the seat enters the results.
    """

    seat: int
    annotator: str
    labelled: int
    by_others: int
    followed: float
    counted: bool


def check_seats(annotations: Sequence[Annotation]) -> tuple[list[Seat], list[Annotation]]:
    """Each seat that was begun, and the rows that the results rest on: no practice, strays or broken orders."""
    seats, counted = [], []
    documents = [row for row in annotations if row.treatment != SURVEY]
    for number, rows in sorted(group_by(documents, lambda row: row.seat).items()):
        owner = Counter(row.annotator for row in rows).most_common(1)[0][0]
        own = [row for row in rows if row.annotator == owner]
        steps = [_is_next(before, after) for before, after in pairwise(own)]
        followed = sum(steps) / len(steps) if steps else 1.0
        seats.append(Seat(number, own[0].who, len(own), len(rows) - len(own), followed, followed >= LEAST_FOLLOWED))
        if seats[-1].counted:
            counted += [row for row in own if not row.practice]
    return seats, counted


def _is_next(before: Annotation, after: Annotation) -> bool:
    return after.sequence == before.sequence + 1 and after.seat_position == (before.seat_position or 0) + 1
