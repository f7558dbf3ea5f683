"""Which final labels are worth a reviewer's time."""

from typing import NamedTuple

from ato.corpus.consensus.ballots import Source
from ato.corpus.consensus.verdicts import Consensus

LIKELY_ERROR = 0.25


class Doubt(NamedTuple):
    """`chance` is that of the final label being wrong. People who give nearly the same number do not disagree."""

    chance: float
    is_disagreement: bool

    @property
    def is_due(self) -> bool:
        return self.is_disagreement or self.chance >= LIKELY_ERROR


def doubts(consensus: Consensus) -> dict[int, Doubt]:
    """By place, for each document that nobody has decided, if people or a model had a second answer for it."""
    found = {}
    for place, (verdict, opinion) in enumerate(zip(consensus.verdicts, consensus.opinions, strict=True)):
        if verdict.source is Source.REVIEWED:
            continue
        is_disagreement = not all(consensus.answers.alike(verdict.label, answer) for answer in verdict.answers)
        if is_disagreement or (opinion is not None and not consensus.answers.alike(opinion.label, verdict.label)):
            found[place] = Doubt(max(1 - consensus.chance(place, verdict.label), 0.0), is_disagreement)
    return found
