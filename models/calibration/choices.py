"""Classes, under a softmax, and ratings, under the ordinal softmax of the adjacent-categories model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from ato.corpus.scale import Label
from ato.models.calibration.forecast import Forecast
from ato.models.calibration.numbers import COVERAGE
from ato.models.calibration.weights import FREE, Prior, least_squares_weights, softmax_weights
from ato.models.topics.algebra import single

IMAGINED_LABELS = 2.0
CLASS_PRIOR = Prior(mean=np.array([1.0, 2.0, 0.0]), spread=np.array([1.0, 3.0, 0.3]), least=np.array([0, 0, FREE]))
RATING_WEIGHT = 2.0
CONTRAST_SHARES = (1.0, 0.5)
MOST_FREE_LEVELS = 11


@dataclass(frozen=True)
class Classes:
    """Members score each class. Their least-squares blend is a rough probability, which a softmax calibrates.

    Attributes:
        rates: Each class's share of the labels.
        slopes: The weights of `_terms`.
    """

    choices: tuple[Any, ...]
    weights: np.ndarray = field(default_factory=lambda: np.zeros((0, 1)))
    rates: np.ndarray = field(default_factory=lambda: np.ones(1))
    slopes: np.ndarray = field(default_factory=lambda: CLASS_PRIOR.mean)

    def targets(self, labels: Sequence[Label]) -> np.ndarray:
        return single(codes_of(labels, self.choices)[:, None] == np.arange(len(self.choices)))

    def calibrated(self, scores: np.ndarray, labels: Sequence[Label], shares: np.ndarray) -> Self:
        codes = codes_of(labels, self.choices)
        rates = _rates(codes, len(self.choices))
        errors = (self.targets(labels) - rates).ravel()
        weights = least_squares_weights(scores.reshape(len(scores), -1), errors, Prior.of(shares, 1.0))
        blended = replace(self, weights=weights[:, None], rates=rates)
        design = single(blended._terms(np.tensordot(single(weights), scores, 1)).transpose(0, 2, 1))
        return replace(blended, slopes=softmax_weights(design, codes, CLASS_PRIOR))

    def forecast(self, blend: np.ndarray) -> Forecast:
        return _likeliest(np.tensordot(self.slopes, self._terms(blend), 1), self.choices)

    def _terms(self, blend: np.ndarray) -> np.ndarray:
        """The rough probability's logarithm, the score in units of the class's own spread, and the log rate."""
        rates, width = self.rates.astype(blend.dtype), len(self.choices)
        rough = np.log(np.maximum(blend + rates, 0) + min(0.03, 0.5 / width))
        return np.array([rough, blend / np.sqrt(rates * width), np.broadcast_to(np.log(rates), blend.shape)])


@dataclass(frozen=True)
class Ratings:
    """Members give two scores: one tilts the levels' probabilities up the scale, the other out to both of its ends.

    The second is what tells a warm review from a rapturous one.

    Attributes:
        contrasts: Shape (choices, 1 or 2): each level's targets, a line and a parabola, orthonormal over the labels.
        offsets: Each level's logit where the scores are zero.
    """

    choices: tuple[Any, ...]
    contrasts: np.ndarray
    weights: np.ndarray = field(default_factory=lambda: np.zeros((0, 1)))
    offsets: np.ndarray | float = 0.0

    @classmethod
    def of(cls, choices: tuple[Any, ...], labels: Sequence[Label]) -> Self:
        values = np.array(choices, dtype=float)
        roots = np.sqrt(_rates(codes_of(labels, choices), len(choices)))[:, None]
        powers = np.vander(values - values.mean(), min(3, len(choices)), increasing=True)
        contrasts = (np.linalg.qr(roots * powers)[0] / roots)[:, len(choices) > 1 :]
        return cls(choices, contrasts * np.where(contrasts[-1] < 0, -1, 1))

    def targets(self, labels: Sequence[Label]) -> np.ndarray:
        return single(self.contrasts[codes_of(labels, self.choices)])

    def calibrated(self, scores: np.ndarray, labels: Sequence[Label], shares: np.ndarray) -> Self:
        codes, (n_levels, columns) = codes_of(labels, self.choices), self.contrasts.shape
        own = np.eye(n_levels)[: n_levels * (n_levels <= MOST_FREE_LEVELS)]
        terms = np.vstack([np.log(_rates(codes, n_levels)), self.contrasts.T, own])
        others = [(1.0, 0.1, 0.0), *[(0.0, 0.6, FREE)] * columns, *[(0.0, 0.15, FREE)] * len(own)]
        prior = Prior.of(np.outer(shares, CONTRAST_SHARES[:columns]).ravel(), RATING_WEIGHT, *others)
        tilts = np.einsum("ct,mnt->mtcn", single(self.contrasts), scores)
        design = np.concatenate([*tilts, np.broadcast_to(terms[:, :, None], (*terms.shape, len(codes)))])
        weights, slopes = np.split(softmax_weights(single(design), codes, prior), [len(shares) * columns])
        return replace(self, weights=weights.reshape(-1, columns), offsets=slopes @ terms)

    def forecast(self, blend: np.ndarray) -> Forecast:
        forecast = _likeliest(blend @ self.contrasts.T + self.offsets, self.choices)
        chances, values = np.asarray(forecast.probabilities), np.array(self.choices, dtype=float)
        below = chances.cumsum(axis=1)
        ends = [(below > tail).argmax(axis=1) for tail in ((1 - COVERAGE) / 2, (1 + COVERAGE) / 2)]
        return replace(forecast, estimates=chances @ values, intervals=values[np.column_stack(ends)])


def codes_of(labels: Sequence[Label], choices: tuple[Any, ...]) -> np.ndarray:
    numbers = {choice: code for code, choice in enumerate(choices)}
    return np.array([numbers[label] for label in labels], dtype=int)


def _rates(codes: np.ndarray, width: int) -> np.ndarray:
    return (np.bincount(codes, minlength=width) + IMAGINED_LABELS / width) / (len(codes) + IMAGINED_LABELS)


def _likeliest(logits: np.ndarray, choices: tuple[Any, ...]) -> Forecast:
    chances = softmax(logits, axis=1)
    labels = [choices[code] for code in chances.argmax(axis=1)]
    return Forecast(labels, chances.max(axis=1), probabilities=chances, choices=choices)
