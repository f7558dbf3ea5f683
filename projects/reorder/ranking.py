"""From an order to ranks, keeping every rank that can stay: each one changed is a prediction to write."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ato.corpus.errors import AtoError
from ato.projects.reorder.topics import fingerprint
from ato.studio.queue.ranks import BANDS_IN_GENERATION, BATCH_MARKS, GENERATIONS, POSITIONS, Rank

# Room is left before the first task for chosen batches, and between tasks for added ones.
START = POSITIONS // 4
GAP = 2**12


class Entry(NamedTuple):
    """A task in the queue. Batches are numbered along the queue, from 0."""

    task: int
    batch: int
    topic: int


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
