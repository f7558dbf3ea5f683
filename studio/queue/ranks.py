"""A task's place in the queue, packed into a prediction's score.

Uncertainty sampling serves the task with the lowest score first, and a task's lowest score is the one that counts.
So a new order needs nothing deleted: it is written in a later band, whose scores lie below all earlier ones.
"""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple, Self

from ato.corpus.errors import AtoError
from ato.runtime.fingerprints import fingerprint

FIRST_EXPONENT = 64
CEILING = 2.0**-FIRST_EXPONENT
"""Ranks lie below any confidence that a model would state, so they are told apart and never overtaken."""

# A double has 52 bits of fraction, spent on the fields below. Each further exponent holds one generation of bands.
FRACTION_BITS = 52
GENERATIONS = 900
BANDS_IN_GENERATION = 2**8
POSITIONS = 2**30
BATCH_MARKS = 2**4
TOPICS = 2**10

# Room is left before the first task for chosen batches, and between tasks for added ones.
START = POSITIONS // 4
GAP = 2**12


class Rank(NamedTuple):
    """`batch_mark` only tells neighbouring batches apart."""

    band: int
    position: int
    batch_mark: int
    topic: int

    @property
    def score(self) -> float:
        generation, within = divmod(self.band, BANDS_IN_GENERATION)
        fraction = (BANDS_IN_GENERATION - 1 - within) * POSITIONS + self.position
        fraction = (fraction * BATCH_MARKS + self.batch_mark) * TOPICS + self.topic
        return math.ldexp(2**FRACTION_BITS + fraction, -FRACTION_BITS - 1 - FIRST_EXPONENT - generation)

    @classmethod
    def of(cls, score: float | None) -> Self | None:
        """None for an ordinary score."""
        if score is None or not 0 < score < CEILING:
            return None
        mantissa, exponent = math.frexp(score)
        rest, topic = divmod(int(math.ldexp(mantissa - 0.5, FRACTION_BITS + 1)), TOPICS)
        rest, batch_mark = divmod(rest, BATCH_MARKS)
        within, position = divmod(rest, POSITIONS)
        return cls((1 - FIRST_EXPONENT - exponent) * BANDS_IN_GENERATION - 1 - within, position, batch_mark, topic)


class Entry(NamedTuple):
    """A task in the queue. Batches are numbered along the queue, from 0."""

    task: int
    batch: int
    topic: int


def backwards(queue: Sequence[Entry]) -> list[Entry]:
    return [entry._replace(batch=queue[-1].batch - entry.batch) for entry in reversed(queue)]


def queue_of(ranks: dict[int, Rank]) -> list[Entry]:
    served = sorted(ranks, key=ranks.__getitem__)
    batches = groupby(served, key=lambda task: ranks[task].batch_mark)
    return [Entry(task, batch, ranks[task].topic) for batch, (_, tasks) in enumerate(batches) for task in tasks]


def rank_anew(queue: Sequence[Entry], last_band: int | None) -> dict[int, Rank]:
    """Ranks in a band that overrides all up to `last_band`."""
    generation = 0 if last_band is None else last_band // BANDS_IN_GENERATION + 1
    if generation >= GENERATIONS:
        raise AtoError(f"This project has had {GENERATIONS} orders. Run ato reorder --undo, then ato clear-ranks.")
    # Two orders written at the same moment get different bands, so one of them wins whole.
    band = generation * BANDS_IN_GENERATION + int(fingerprint(queue), 16) % BANDS_IN_GENERATION
    gap = min(GAP, (POSITIONS - START) // (2 * len(queue)))
    return {
        entry.task: Rank(band, START + gap * place, entry.batch % BATCH_MARKS, entry.topic)
        for place, entry in enumerate(queue)
    }


def rank_between(queue: Sequence[Entry], kept: dict[int, Rank], first: Rank) -> dict[int, Rank] | None:
    """Ranks for the queue around those `kept`, or None if there is no room. `first` is the lowest rank in force."""
    marks = _batch_marks(queue, kept)
    ranks: dict[int, Rank] = {}
    low, place = -1, 0
    for is_kept, entries in groupby(queue, key=lambda entry: entry.task in kept):
        run = list(entries)
        is_front, place = place == 0, place + len(run)
        if is_kept:
            ranks |= {entry.task: kept[entry.task] for entry in run}
            low = kept[run[-1].task].position
            continue
        is_end = place == len(queue)
        high = first.position if is_front else POSITIONS if is_end else kept[queue[place].task].position
        gap = min(GAP, (high - low) // (len(run) + 1))
        if gap == 0:
            return None
        start = high - gap * len(run) if is_front else low + gap
        for step, entry in enumerate(run):
            ranks[entry.task] = Rank(first.band, start + gap * step, marks[entry.batch], entry.topic)
    return ranks


def _batch_marks(queue: Sequence[Entry], kept: dict[int, Rank]) -> dict[int, int]:
    marks = {entry.batch: kept[entry.task].batch_mark for entry in queue if entry.task in kept}
    batches = list(dict.fromkeys(entry.batch for entry in queue))
    mark = 0
    for batch, following in zip(batches, [*batches[1:], -1], strict=True):
        if batch not in marks:
            marks[batch] = (mark + 1 + ((mark + 1) % BATCH_MARKS == marks.get(following))) % BATCH_MARKS
        mark = marks[batch]
    return marks
