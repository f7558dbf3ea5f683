"""Whether forecasts that were made before their labels have earned the right to be suggested, and still deserve it.

Both tests are bets, so they may be looked at after every label (Ramdas, Grünwald, Vovk and Shafer, 2023).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
from scipy.special import logsumexp
from scipy.stats import rankdata

from ato.corpus.scale import Label
from ato.models.calibration.forecast import Forecast
from ato.models.calibration.multi_label import ticked

BLOCK = 5
ORDERS = np.array(list(permutations(range(BLOCK))))
"""The first is the true one."""
BOLDNESS = np.array([0.5, 1.0, 2.0])
"""A young model is seldom as sure as it should be, so the stake is split among these powers of its probabilities."""
KEPT_BACK = 0.1
LEAST_CHANCE = 1e-4
ODDS_TO_START = 25
ODDS_TO_STOP = 1000
STAKE_ON_ERRORS = 0.5


def winnings(forecast: Forecast, labels: Sequence[Label]) -> list[float]:
    """For each `BOLDNESS`, the log of what a bet on which of a block's texts got which of its labels returns.

    If the texts say nothing of the labels, every order of the labels is as likely, and the bet returns 1 on average.
    That holds however common each label is. A run of one label, as in a topic group, neither wins nor loses.
    """
    totals = BOLDNESS[:, None] * _fits(forecast, labels)[np.arange(BLOCK), ORDERS].sum(axis=1)
    returns = len(ORDERS) * np.exp(totals[:, 0] - logsumexp(totals, axis=1))
    return np.log(KEPT_BACK + (1 - KEPT_BACK) * returns).tolist()


def blocks_to_earn(blocks: Iterable[Sequence[float]]) -> int | None:
    """How many blocks' `winnings` it takes to multiply the stake by `ODDS_TO_START`; None if they never do.

    By Ville's inequality, luck does that once in so many projects at most. Each block puts a little more of the one
    stake into play, so a model that was useless for long can still earn.
    """
    wealth = np.zeros(len(BOLDNESS))
    for count, logs in enumerate(blocks, 1):
        wealth = (wealth + 1 / (count * (count + 1))) * np.exp(logs)
        if wealth.mean() >= ODDS_TO_START:
            return count
    return None


@dataclass(frozen=True)
class Slump:
    """`judged` forecasts in a row, of which so many were `wrong` that suggestions stop at the last one's `place`."""

    place: int
    judged: int
    wrong: int


def slumps(right: Sequence[bool], confidence: Sequence[float]) -> list[tuple[Slump, int | None]]:
    """Each slump, with the place at which the forecasts had made up for it, if they have.

    The bet is that they are wrong more often than right or, for those that never claimed that much, right less than
    half as often as they claim. It starts afresh whenever it has lost, as Page's CUSUM does.
    """
    found: list[tuple[Slump, int | None]] = []
    doubt, start, limit = 0.0, 0, np.log(ODDS_TO_STOP)
    for place, (is_right, chance) in enumerate(zip(right, confidence, strict=True)):
        bar = 0.5 if chance >= 0.5 else chance / 2
        doubt = min(limit, max(0.0, doubt + np.log1p(STAKE_ON_ERRORS * (bar - is_right) / (1 - bar))))
        is_open = bool(found) and found[-1][1] is None
        if doubt == limit and not is_open:
            judged = place + 1 - start
            found.append((Slump(place, judged, judged - sum(right[start : place + 1])), None))
        elif not doubt:
            start = place + 1
            if is_open:
                found[-1] = found[-1][0], place
    return found


def _fits(forecast: Forecast, labels: Sequence[Any]) -> np.ndarray:
    """Shape (texts, labels): how well each forecast suits each label, as a log-likelihood would say."""
    if forecast.probabilities is None:
        if forecast.estimates is None:
            guesses: list[Any] = forecast.labels
            return np.array([[2.0 * len({*guess} & {*label}) for label in labels] for guess in guesses])
        # Ranks need no unit, and a wild number cannot sway them.
        return np.outer(rankdata(forecast.estimates), rankdata(labels)) / 4
    chances = forecast.probabilities.clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
    if isinstance(labels[0], tuple):
        return np.log(chances / (1 - chances)) @ ticked(labels, forecast.choices).T
    return np.log(chances) @ ticked([(label,) for label in labels], forecast.choices).T
