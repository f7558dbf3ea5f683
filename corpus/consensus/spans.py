"""The chance that a set of spans is exactly right, from how often people mark each other's spans.

People err span by span. A long answer is therefore less sure than a short one, and everyone may overlook the same span.
"""

import math
from collections.abc import Sequence

from ato.corpus.spans import Span, Spans

OVERLOOKED = 2 / 3
"""The share of slips that drop a span: one is more easily overlooked than made up. It takes three people to tell."""
IMAGINED_SPANS = 10
USUAL_AGREEMENT = 0.8
SHARED_MISTAKES = 0.1
"""The chance that a second person marks a wrong span too."""


class SpanHabits:
    """Those of the whole team. `documents` has, for each one, the answers that people gave on their own."""

    def __init__(self, documents: Sequence[Sequence[Spans]]) -> None:
        shared = [answers for answers in documents if len(answers) > 1]
        votes = [(len(people), len(answers)) for answers in shared for people in _markers(answers).values()]
        agreement = _joining(votes, 1, USUAL_AGREEMENT)
        # A span that two people marked is nearly always right, so a third shows how often a right one is marked.
        self._recall = max(_joining(votes, 2, agreement**OVERLOOKED), agreement)
        self._precision = min(agreement / self._recall, 1 - (1 - agreement) / IMAGINED_SPANS)
        self._usual_count = len(votes) / max(len(shared), 1)

    def chance(self, label: Spans, answers: Sequence[Spans]) -> float:
        markers = _markers(answers)
        rivals = _rivals(markers)
        right = {
            span: self._right(markers[span], [markers[one] for one in rivals[span]], len(answers)) for span in markers
        }
        left_out = markers.keys() - {other for span in label for other in (span, *rivals[span])}
        missed = (1 - self._recall) ** len(answers)
        unmarked = (sum(right.values()) + self._precision * self._usual_count) / 2 * missed / (1 - missed)
        chances = [*(right[span] for span in label), *(1 - right[span] for span in left_out)]
        return math.prod(chances) * math.exp(-unmarked)

    def _right(self, own: set[int], rivals: list[set[int]], people: int) -> float:
        """The chance that a span is right, from who marked it and who marked each of its rivals."""
        joined, passed = self._recall / SHARED_MISTAKES, (1 - self._recall) / (1 - SHARED_MISTAKES)
        if rivals:
            # Where people mark one place in several ways, there is something to mark.
            return 1 / (1 + sum(joined ** (len(theirs) - len(own)) for theirs in rivals))
        weight = self._precision * joined ** (len(own) - 1) * passed ** (people - len(own))
        return weight / (weight + 1 - self._precision)


def _markers(answers: Sequence[Spans]) -> dict[Span, set[int]]:
    found: dict[Span, set[int]] = {}
    for person, answer in enumerate(answers):
        for span in answer:
            found.setdefault(span, set()).add(person)
    return found


def _rivals(markers: dict[Span, set[int]]) -> dict[Span, list[Span]]:
    """Spans that overlap, unless one person marked both."""
    found: dict[Span, list[Span]] = {span: [] for span in markers}
    reaching: list[Span] = []
    for span in sorted(markers):
        reaching = [other for other in reaching if other.end > span.start]
        for other in reaching:
            if markers[span].isdisjoint(markers[other]):
                found[span].append(other)
                found[other].append(span)
        reaching.append(span)
    return found


def _joining(votes: list[tuple[int, int]], first: int, usual: float) -> float:
    """How often one more person marks a span that so many others have. A vote is its marks and people asked."""
    joined = sum(math.comb(count, first) * (count - first) for count, _ in votes)
    asked = sum(math.comb(count, first) * (people - first) for count, people in votes)
    return (joined + IMAGINED_SPANS * usual) / (asked + IMAGINED_SPANS)
