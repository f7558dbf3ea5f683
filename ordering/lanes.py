"""Sharing a queue among annotators: each gets whole topic groups, and about the same length of text."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

TOLERANCE = 0.1
"""Lanes are left alone unless moving groups narrows the gap between them by this share of a mean lane."""


@dataclass(frozen=True)
class Document:
    """An unfinished document. Lanes are numbered from 0.

    Attributes:
        need: How many more labels it wants, each from another lane.
        barred: Lanes whose annotator has labelled or skipped it, and so is never served it again.
        held: Lanes that must keep it, since it may be open there.
    """

    batch: int
    topic: int
    length: int
    need: int = 1
    barred: frozenset[int] = frozenset()
    held: frozenset[int] = frozenset()


class Lanes:
    """Which lanes each document of a queue is in."""

    def __init__(self, queue: Sequence[Document], count: int, given: Iterable[Iterable[int]]) -> None:
        """Start from the lanes that each document was `given`, and hand out what is missing, batch by batch."""
        self.queue = queue
        self.holders: list[set[int]] = [set() for _ in queue]
        self.loads = [0] * count
        for place, (document, lanes) in enumerate(zip(queue, given, strict=True)):
            held_first = sorted(set(lanes) - document.barred, key=lambda lane: (lane not in document.held, lane))
            for lane in held_first[: document.need]:
                self._give(place, lane)
        runs = groupby(range(len(queue)), key=lambda place: (queue[place].batch, queue[place].topic))
        self._groups = [list(places) for _, places in runs]
        for _, groups in groupby(self._groups, key=lambda group: queue[group[0]].batch):
            for group in sorted(groups, key=self._length, reverse=True):
                self._fill(group)

    def rebalance(self) -> bool:
        """Move groups from long lanes to short ones, and say whether that was worth it.

        The last groups move first: a page that is still open on the old lane gets to those last.
        """
        gap = max(self.loads) - min(self.loads)
        while sum(self._move(group) for group in reversed(self._groups)):
            pass
        return gap - (max(self.loads) - min(self.loads)) > TOLERANCE * sum(self.loads) / len(self.loads)

    def places(self, lane: int) -> list[int]:
        """The lane's documents in its own order. Where several people label one group, each takes it differently."""
        places = []
        for group in self._groups:
            own = [place for place in group if lane in self.holders[place]]
            if own and any(self.queue[place].need + len(self.queue[place].barred) > 1 for place in own):
                shares = self._shares(group)
                turn = sorted(shares, key=lambda other: (-shares[other], other)).index(lane)
                own = _varied(own, turn)
            places += own
        return places

    def _shares(self, group: list[int]) -> Counter[int]:
        """How much of a group each lane has, or has done."""
        return Counter(lane for place in group for lane in self.holders[place] | self.queue[place].barred)

    def _fill(self, group: list[int]) -> None:
        # A lane that has most of the group gets the rest; one that holds a stray document of it has no claim.
        shares = self._shares(group)
        favoured = sorted(range(len(self.loads)), key=lambda lane: (2 * shares[lane] < len(group), self.loads[lane]))
        for place in group:
            document, holders = self.queue[place], self.holders[place]
            free = [lane for lane in favoured if lane not in holders and lane not in document.barred]
            for lane in free[: document.need - len(holders)]:
                self._give(place, lane)

    def _move(self, group: list[int]) -> bool:
        shortest_first = sorted(range(len(self.loads)), key=self.loads.__getitem__)
        holders = {lane for place in group for lane in self.holders[place]}
        for giver in sorted(holders, key=lambda lane: (-self.loads[lane], lane)):
            part = [place for place in group if giver in self.holders[place]]
            if any(giver in self.queue[place].held for place in part):
                continue
            for taker in shortest_first:
                if self.loads[giver] - self.loads[taker] <= self._length(part):
                    break
                if all(self._may_take(place, taker) for place in part):
                    for place in part:
                        self.holders[place].remove(giver)
                        self.loads[giver] -= self.queue[place].length
                        self._give(place, taker)
                    return True
        return False

    def _may_take(self, place: int, lane: int) -> bool:
        return lane not in self.holders[place] | self.queue[place].barred

    def _give(self, place: int, lane: int) -> None:
        self.holders[place].add(lane)
        self.loads[lane] += self.queue[place].length

    def _length(self, places: list[int]) -> int:
        return sum(self.queue[place].length for place in places)


def _varied(places: list[int], turn: int) -> list[int]:
    """One group's places, rearranged so that no two annotators see the same pair in a row.

    Turn 0 keeps the order and turn 1 goes backwards; the next two take every second document, forwards and backwards,
    and so on. Neighbours stay alike. A group much smaller than the team has too few pairs to go round.
    """
    stride = 1 + turn // 2 % max(len(places) - 1, 1)
    forwards = [place for start in range(stride) for place in places[start::stride]]
    return forwards[::-1] if turn % 2 else forwards
