"""Whether the other documents have ratings, numbers or dates beyond an end of the labelled ones.

A model gives such a document an estimate near that end, and is sure of it. So the others' estimates are taken as a
mixture of those that labelled documents get when held out, and of those that a label beyond an end would get. Texts
say little about neighbouring ratings, so the evidence is weighed with prior odds, by Bayes's rule. Where that leaves
the question open, a score is stated on the condition that nothing lies beyond the labels.
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
from scipy import special

from ato.corpus.scale import Scale

CUTS = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
"""The quantiles of the held-out estimates at which both sets are cut into bins."""
MIDDLES = (np.append(0, CUTS) + np.append(CUTS, 1)) / 2
SHARES = np.array([0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95])
DISTANCES = (0.35, 0.8)
"""How many steps beyond the end a missing rating seems to lie. A model tells the last levels apart least well."""
TILTS = np.linspace(-1.5, 1.5, 20)
"""Any other cause moves the estimates smoothly up or down."""
MOST_EVIDENCE = 400
"""The mixture is only roughly right, so more labels than this make it no surer."""
USUAL_BOTTOMS, USUAL_TOPS = (0, 1), (5, 7, 10, 100)
# Prior odds against the labelled documents being a random sample.
ODDS_FOR_EACH_LABEL_AT_THE_END, MOST_ODDS, MOST_ODDS_IF_THE_SCALE_MAY_END = 0.06, 4.0, 0.3
ODDS_FOR_A_NUMBER, ODDS_OF_ANOTHER_CAUSE = 0.02, 0.002
CHANCE_OF_A_FALSE_ALARM = 0.01
"""That a comparison of the texts finds a random sample unlike the others."""
LIKELY_ENOUGH = 0.4
ODDS_WORTH_A_WORD = 0.2
CAUTION = 1.0
"""In standard deviations of the share that is missing."""
NEAR_ENOUGH = 0.3
"""The share of the numbers beyond an end that are still within Δ of their estimate."""


@dataclass(frozen=True)
class MissingEnds:
    """What the others hold beyond the labels' range.

    Attributes:
        knots, factors: At some estimates, the chance that a document's label is not of those.
        low, high: How far those labels probably reach. None at an end where there seem to be none.
    """

    knots: np.ndarray
    factors: np.ndarray
    low: float | None
    high: float | None

    @classmethod
    def find(cls, scale: Scale, labels: np.ndarray, signs: np.ndarray, alike: bool) -> Self | None:
        """None if they seem to hold none.

        Args:
            signs: Shape (texts, signs), the labelled texts first. Column 0 has the estimates, and the rest may tell of
                the label too.
            alike: Whether the texts are.
        """
        odds, estimates = _prior_odds(scale, labels), signs[: len(labels), 0]
        if not (len(signs) > len(labels) and odds.any() and np.ptp(labels) and np.ptp(estimates)):
            return None
        # Numbers beyond an end are foreseen on the estimates' own scale.
        own, others = np.split(_blended(signs, labels) if scale.choices else signs[:, 0], [len(labels)])
        cuts = np.quantile(own, CUTS)
        known, seen = (np.bincount(np.searchsorted(cuts, part), minlength=len(MIDDLES)) + 0.5 for part in (own, others))
        weights = 1 / (1 / known + known.sum() / known / MOST_EVIDENCE + 1 / seen)
        known /= known.sum()

        # A row for each hypothesis: first the shares beyond the bottom and the top, then the other causes.
        shares = np.array([pair for pair in product(SHARES, SHARES) if 0 < sum(pair) < 0.99] * len(DISTANCES))
        step = np.diff(np.array(scale.choices, dtype=float)).min() if scale.choices else 0.0
        beyond = np.array([_beyond(labels, own, cuts, distance * step) for distance in DISTANCES])
        kept = (1 - shares.sum(axis=1, keepdims=True)) * known
        mixtures = kept + np.einsum("he,heb->hb", shares, beyond.repeat(len(shares) // len(DISTANCES), axis=0))
        tilted = known * np.exp(np.outer([0, *TILTS], special.ndtri(MIDDLES)))
        priors = np.concatenate(
            [
                np.where(shares > 0, odds / (len(SHARES) - 1), 1).prod(axis=1) / len(DISTANCES),
                [1 if alike else CHANCE_OF_A_FALSE_ALARM],
                np.full(len(TILTS), ODDS_OF_ANOTHER_CAUSE / len(TILTS)),
            ]
        )
        misfits = np.log(seen / np.vstack([mixtures, tilted]))
        misfits -= np.average(misfits, axis=1, weights=weights)[:, None]
        with np.errstate(divide="ignore"):
            chances = special.softmax(np.log(priors) - misfits**2 @ weights / 2)[: len(shares)]
        if chances.sum() < LIKELY_ENOUGH:
            return None

        # The share is only roughly known, and too much confidence does more harm than too little.
        given, losses = chances / chances.sum(), 1 - kept / mixtures
        lost = given @ losses + CAUTION * np.sqrt(given @ (losses - given @ losses) ** 2)
        lost = np.minimum(lost, 1) * (1 if step else 1 - NEAR_ENOUGH)
        missing = chances @ shares
        reach = step or np.ptp(labels) * np.minimum(missing / (1 - missing.sum()), 1)
        bounds = np.array([labels.min(), labels.max()]) + reach * np.array([-1, 1])
        is_missing = missing >= min(SHARES[1], missing.max())
        low, high = (float(bound) if is_missing[side] else None for side, bound in enumerate(bounds))
        return cls(np.quantile(estimates, MIDDLES), 1 - lost, low, high)


def ends_in_doubt(scale: Scale, labels: np.ndarray) -> dict[str, float]:
    """The lowest rating under "below" and the highest under "above", if the scale may well be in use past them."""
    ends = zip(("below", "above"), (labels.min(), labels.max()), _prior_odds(scale, labels), strict=True)
    return {side: float(end) for side, end, odds in ends if odds >= ODDS_WORTH_A_WORD}


def _blended(signs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The estimates of a model with few labels are noisy, and signs that needed no labels steady them."""
    normal = np.column_stack([_normal_scores(sign, sign) for sign in signs.T])
    own = normal[: len(labels)] - normal[: len(labels)].mean(axis=0)
    correlations = (labels - labels.mean()) @ own / (np.linalg.norm(own, axis=0) * labels.std() + 1e-9)
    return normal @ correlations**3 if correlations.any() else normal[:, 0]


def _prior_odds(scale: Scale, labels: np.ndarray) -> np.ndarray:
    """That labels are missing at the bottom, and at the top.

    A level with no label is the more suspect, the more labels its neighbour has. Where nothing declares the scale, one
    that starts at 2 has surely been cut, and one that ends at 4 may have lost its top.
    """
    if not scale.choices:
        return np.full(2, ODDS_FOR_A_NUMBER)
    low, high = labels.min(), labels.max()
    most = MOST_ODDS * np.array([low > scale.choices[0], high < scale.choices[-1]])
    if scale.open and low != -high and (low, high) != (0, 1):
        is_cut = np.array([low not in USUAL_BOTTOMS, high not in USUAL_TOPS])
        most = is_cut * (MOST_ODDS if is_cut[0] else MOST_ODDS_IF_THE_SCALE_MAY_END)
    return np.minimum(most, ODDS_FOR_EACH_LABEL_AT_THE_END * np.array([np.sum(labels == low), np.sum(labels == high)]))


def _beyond(labels: np.ndarray, own: np.ndarray, cuts: np.ndarray, distance: float) -> np.ndarray:
    """Shape (2, bins): the estimates for labels so far beyond either end, from a line through the held-out ones."""
    if distance:
        # Estimates of ratings crowd together near the ends, and their normal scores do not.
        own, cuts = _normal_scores(own, own), _normal_scores(cuts, own)
    line = np.polynomial.Polynomial.fit(labels, own, 1)
    spread = np.std(own - line(labels)) + 1e-3 * np.ptp(own)
    middles = line(np.array([labels.min() - distance, labels.max() + distance]))
    return np.diff(special.ndtr((cuts - middles[:, None]) / spread), prepend=0, append=1)


def _normal_scores(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    return special.ndtri((np.searchsorted(np.sort(among), values) + 0.5) / (len(among) + 1))
