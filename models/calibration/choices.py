"""Classes, under a softmax, and ratings, under the ordinal softmax of the adjacent-categories model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from ato.corpus.scale import Label
from ato.models.calibration.forecast import Forecast
from ato.models.calibration.numbers import COVERAGE
from ato.models.calibration.weights import FREE, Prior, softmax_weights
from ato.models.topics.algebra import single

IMAGINED_LABELS = 2.0
CLASS_WEIGHT = 10.0
RATING_WEIGHT = 2.0
MOST_FREE_LEVELS = 11


@dataclass(frozen=True)
class _Choices:
    """One of several choices.

    Attributes:
        fitted: The members' weights, then those of `_offsets`.
        offsets: Each choice's logit where all the scores are zero.
    """

    choices: tuple[Any, ...]
    fitted: np.ndarray | None = None
    offsets: np.ndarray | float = 0.0

    def _codes(self, labels: Sequence[Label]) -> np.ndarray:
        numbers = {choice: code for code, choice in enumerate(self.choices)}
        return np.array([numbers[label] for label in labels], dtype=int)

    def _fit(self, logits: np.ndarray, codes: np.ndarray, terms: np.ndarray, prior: Prior) -> Self:
        """Weigh the members' `logits`, (members, choices, n), and `terms`, (t, choices), which no text changes."""
        constant = np.broadcast_to(terms[:, :, None], (*terms.shape, len(codes)))
        fitted = softmax_weights(
            single(np.concatenate([logits, constant], dtype=np.float32)), codes, prior, self.fitted
        )
        return replace(self, fitted=fitted, offsets=fitted[len(logits) :] @ terms)

    def _log_shares(self, codes: np.ndarray) -> np.ndarray:
        return np.log(np.bincount(codes, minlength=len(self.choices)) + IMAGINED_LABELS / len(self.choices))

    def _forecast(self, logits: np.ndarray) -> Forecast:
        chances = softmax(logits + self.offsets, axis=1)
        labels = [self.choices[code] for code in chances.argmax(axis=1)]
        return Forecast(labels, chances.max(axis=1), probabilities=chances, choices=self.choices)


@dataclass(frozen=True)
class Classes(_Choices):
    """Members score each class, and a logit is the blended score plus a multiple of the class's log frequency."""

    def targets(self, labels: Sequence[Label]) -> np.ndarray:
        return single(self._codes(labels)[:, None] == np.arange(len(self.choices)))

    def calibrated(self, scores: np.ndarray, labels: Sequence[Label], shares: np.ndarray) -> Self:
        codes = self._codes(labels)
        prior = Prior.of(shares, CLASS_WEIGHT, (1.0, 0.3, 0.0))
        return self._fit(scores.transpose(0, 2, 1), codes, self._log_shares(codes)[None], prior)

    def forecast(self, blend: np.ndarray) -> Forecast:
        return self._forecast(blend)


@dataclass(frozen=True)
class Ratings(_Choices):
    """Members give one score, which tilts the levels' probabilities up or down the scale.

    Attributes:
        centre, spread: Of the labels.
    """

    centre: float = 0.0
    spread: float = 1.0

    def targets(self, labels: Sequence[Label]) -> np.ndarray:
        return single(self._levels()[self._codes(labels), None])

    def calibrated(self, scores: np.ndarray, labels: Sequence[Label], shares: np.ndarray) -> Self:
        codes, levels = self._codes(labels), self._levels()
        # A tilt spreads the levels out, so the curve that draws them in again has its own weight.
        own = np.eye(len(levels))[: len(levels) * (len(levels) <= MOST_FREE_LEVELS)]
        terms = np.vstack([self._log_shares(codes), levels, -(levels**2), own])
        others = [(1.0, 0.1, 0.0), (0.0, 0.5, FREE), (0.0, 0.5, FREE), *[(0.0, 0.15, FREE)] * len(own)]
        logits = levels[:, None] * scores.transpose(0, 2, 1)
        return self._fit(logits, codes, terms, Prior.of(shares, RATING_WEIGHT, *others))

    def forecast(self, blend: np.ndarray) -> Forecast:
        forecast = self._forecast(blend * self._levels())
        chances, values = np.asarray(forecast.probabilities), np.array(self.choices, dtype=float)
        below = chances.cumsum(axis=1)
        ends = [(below > tail).argmax(axis=1) for tail in ((1 - COVERAGE) / 2, (1 + COVERAGE) / 2)]
        return replace(forecast, estimates=chances @ values, intervals=values[np.column_stack(ends)])

    def _levels(self) -> np.ndarray:
        return (np.array(self.choices, dtype=float) - self.centre) / self.spread
