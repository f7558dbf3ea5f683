"""Which of people's labels are worth a reviewer's time. `ato review` and the report list the same."""

from typing import Any, NamedTuple

import numpy as np

from ato.corpus.consensus.answers import INTERVAL_DEVIATIONS, LEAST_CHANCE, Opinion
from ato.corpus.consensus.ballots import Source
from ato.corpus.consensus.verdicts import Consensus
from ato.corpus.scale import Kind, Label

LIKELY_ERROR = 0.25
LEAST_ODDS = 5
LEAST_DEVIATIONS = 3


class Doubt(NamedTuple):
    """People who give nearly the same number do not disagree.

    Attributes:
        chance: That people's label is wrong.
        odds: Of the likeliest other label against it. Going by these finds more errors than going by `chance`, which
            is also high for any label of a text that the model can make nothing of.
    """

    chance: float
    odds: float
    is_disagreement: bool
    is_due: bool


def doubts(consensus: Consensus) -> dict[int, Doubt]:
    """By place, for each document that nobody has decided, if people or a model had a second answer for it."""
    found, alike, least_spread = {}, consensus.answers.alike, _least_spread(consensus)
    for place, (verdict, opinion) in enumerate(zip(consensus.verdicts, consensus.opinions, strict=True)):
        if verdict.source is Source.REVIEWED:
            continue
        label = verdict.by_people.label
        if not all(alike(label, answer) for answer in verdict.answers):
            found[place] = Doubt(*_against(consensus, place, verdict.label), True, True)
        elif opinion and not alike(opinion.label, label) and consensus.may_doubt(label, opinion):
            chance, odds = _against(consensus, place, label)
            is_likely = chance >= LIKELY_ERROR and _is_surprising(consensus, place, opinion, label, least_spread)
            found[place] = Doubt(chance, odds, False, is_likely or verdict.source is Source.MODEL)
    return found


def _against(consensus: Consensus, place: int, label: Label) -> tuple[float, float]:
    others = (one for other, one in consensus.chances(place).items() if not consensus.answers.alike(label, other))
    chance = consensus.chance(place, label)
    return 1 - chance, max(others, default=0.0) / max(chance, LEAST_CHANCE**2)


def _is_surprising(consensus: Consensus, place: int, opinion: Opinion, label: Any, least_spread: float) -> bool:
    """A rare label is unlikely on any text, so its chance of being wrong is not enough to go by."""
    if opinion.probabilities is None:
        if opinion.interval is None or isinstance(label, str):
            return False
        spread = (opinion.interval[1] - opinion.interval[0]) / INTERVAL_DEVIATIONS
        return abs(label - opinion.label) >= LEAST_DEVIATIONS * max(spread, least_spread)
    if consensus.question.scale.kind is Kind.MULTI:
        is_ticked = np.array([choice in label for choice in opinion.choices])
        least = max(np.where(is_ticked, opinion.probabilities, 1 - opinion.probabilities).min(), LEAST_CHANCE)
        # Among many choices, one is bound to surprise.
        return (1 - least) / least >= LEAST_ODDS * len(opinion.choices)
    odds = opinion.probabilities.max() / consensus.answers.chance(label, opinion)
    return odds >= LEAST_ODDS and consensus.is_unusual(place, label)


def _least_spread(consensus: Consensus) -> float:
    """Of a number's forecast, however narrow its interval: a tenth of the median miss."""
    pairs = zip(consensus.verdicts, consensus.opinions, strict=True)
    numbers: list[tuple[Any, Any]] = [
        (verdict.own, opinion.label) for verdict, opinion in pairs if opinion and opinion.probabilities is None
    ]
    misses = [abs(own - expected) for own, expected in numbers if not isinstance(own, str)]
    return float(np.median(misses)) / 10 if misses else 0.0
