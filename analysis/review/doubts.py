"""Which final labels are worth a reviewer's time."""

from typing import NamedTuple

import numpy as np

from ato.analysis.report.label_errors import likely_errors
from ato.corpus.consensus.answers import Opinion
from ato.corpus.consensus.ballots import Source
from ato.corpus.consensus.verdicts import Consensus
from ato.corpus.scale import Label
from ato.models.calibration.forecast import Forecast

LIKELY_ERROR = 0.25
LENIENCE = 2
"""A reviewer's queue is worth making longer than the report's list."""


class Doubt(NamedTuple):
    """`chance` is that of the final label being wrong. People who give nearly the same number do not disagree."""

    chance: float
    is_disagreement: bool
    is_due: bool


def doubts(consensus: Consensus) -> dict[int, Doubt]:
    """By place, for each document that nobody has decided, if people or a model had a second answer for it."""
    found, surprising = {}, _surprising(consensus)
    for place, (verdict, opinion) in enumerate(zip(consensus.verdicts, consensus.opinions, strict=True)):
        if verdict.source is Source.REVIEWED:
            continue
        is_disagreement = not all(consensus.answers.alike(verdict.label, answer) for answer in verdict.answers)
        if is_disagreement or (opinion is not None and not consensus.answers.alike(opinion.label, verdict.label)):
            chance = max(1 - consensus.chance(place, verdict.label), 0.0)
            is_due = is_disagreement or (chance >= LIKELY_ERROR and place in surprising)
            found[place] = Doubt(chance, is_disagreement, is_due)
    return found


def _surprising(consensus: Consensus) -> set[int]:
    """A rare label is unlikely on any text, so its chance of being wrong is not enough to go by."""
    kind = consensus.question.scale.kind
    labels = {place: verdict.label for place, verdict in enumerate(consensus.verdicts)}
    known = {place: one for place, one in enumerate(consensus.opinions) if one and _is_known(labels[place], one)}
    if not known:
        return set()
    guesses, chances, intervals, choices, _ = zip(*known.values(), strict=True)
    forecast = Forecast(
        list(guesses),
        np.ones(len(known)),
        np.array(guesses) if consensus.question.scale.is_numeric else None,
        None if intervals[0] is None else np.array(intervals),
        None if chances[0] is None else np.array(chances),
        choices[0],
    )
    places = list(known)
    return {places[row] for row in likely_errors(forecast, [labels[place] for place in places], kind, LENIENCE)}


def _is_known(label: Label, opinion: Opinion) -> bool:
    if opinion.probabilities is None:
        return not isinstance(label, str)
    return all(part in opinion.columns for part in (label if isinstance(label, tuple) else [label]))
