"""Whether each person worked through the documents of their seat, in the order assigned."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ato.analysis.annotations import Annotation, group_by

DOCUMENTS_FOR_A_SLIP = 10
SURVEY = "survey"


@dataclass(frozen=True)
class Seat:
    """One person's list of documents in a study, and how far they are with it.

    Attributes:
        annotator: None while only people from other seats have worked here.
        size: The documents of the seat, if the source holds them all.
        others: How many of its documents each other person labelled or skipped.
        slips: The documents taken out of turn, the jumps over documents, and the excursions to other seats.
        slips_allowed: One for every ten documents done, and at least one.
        followed: The share of the documents done that were no slip.
        counted: Whether the seat enters the results.
    """

    seat: int
    annotator: str | None
    labelled: int
    skipped: int
    size: int | None
    finished: bool | None
    others: dict[str, int]
    by_others: int
    slips: int
    slips_allowed: int
    followed: float | None
    counted: bool | None


def check_seats(
    annotations: Sequence[Annotation], sizes: Mapping[int, int] | None = None
) -> tuple[list[Seat], list[Annotation]]:
    """Each seat, and the rows that the results rest on: no practice, strays or broken orders."""
    sizes = sizes or {}
    work = group_by((row for row in annotations if row.treatment != SURVEY), lambda row: row.seat)
    owners = _owners(work, sizes)
    seats, counted = [], []
    for number in sorted({*work, *sizes}):
        rows, size = work.get(number, []), sizes.get(number)
        is_own = [number in owners and row.annotator == owners[number] for row in rows]
        own = [row for row, mine in zip(rows, is_own, strict=True) if mine]
        done = {row.seat_position or 0 for row in rows}
        slips, allowed = _slips(own, done), max(len(own) // DOCUMENTS_FOR_A_SLIP, 1)
        skipped = sum(row.skipped for row in own)
        seats.append(
            Seat(
                seat=number,
                annotator=own[0].who if own else None,
                labelled=len(own) - skipped,
                skipped=skipped,
                size=size,
                finished=None if size is None else len(done) >= size,
                others=dict(Counter(row.who for row, mine in zip(rows, is_own, strict=True) if not mine)),
                by_others=len(rows) - len(own),
                slips=slips,
                slips_allowed=allowed,
                followed=max(1 - slips / len(own), 0.0) if own else None,
                counted=slips <= allowed if own else None,
            )
        )
        if seats[-1].counted:
            counted += [row for row in own if not row.practice]
    return seats, counted


def _owners(work: Mapping[int, Sequence[Annotation]], sizes: Mapping[int, int]) -> dict[int, object]:
    """Who has each seat. Label All Tasks serves the first open seat to anyone, so counts alone would mislead.

    A person's seat is one that they did most of, or else the last in which they worked. They get a second only if
    they did most of that too, and nobody else can claim it.
    """
    counts = Counter((seat, row.annotator) for seat, rows in work.items() for row in rows)
    size = max([*sizes.values(), *(row.seat_position or 0 for rows in work.values() for row in rows)], default=0)
    owners: dict[int, object] = {}
    for seat, person in sorted(counts, key=lambda pair: (2 * counts[pair] > size, pair[0], counts[pair]), reverse=True):
        if seat not in owners and person not in owners.values():
            owners[seat] = person
    return {seat: person for (seat, person), count in counts.items() if 2 * count > size} | owners


def _slips(own: Sequence[Annotation], done: set[int]) -> int:
    """A swap is one slip. Passing over a document that someone else had taken is none."""
    places = [row.seat_position or 0 for row in own]
    rising: list[int] = []  # As long as the longest rising subsequence.
    for place in places:
        at = bisect_left(rising, place)
        rising[at : at + 1] = [place]
    jumps = sum(place > 1 and place - 1 not in done for place in set(places))
    excursions = sum(after.sequence > before.sequence + 1 for before, after in pairwise(own))
    return len(places) - len(rising) + jumps + excursions
