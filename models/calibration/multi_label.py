"""Multi-label answers: a logistic probability for each choice."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from ato.models.calibration.forecast import Forecast
from ato.models.calibration.weights import FREE, Prior, softmax_weights
from ato.models.topics.algebra import single

TICK_WEIGHT = 3.0
IMAGINED_TICKS, IMAGINED_USES = 1.2, 0.5
"""Of one imagined label, and of each choice."""
POWERS = np.geomspace(0.25, 4, 41)


@dataclass(frozen=True)
class MultiLabel:
    """Any set of the choices.

    Attributes:
        may_be_empty: Whether any label has had no tick. If none has, a suggestion has one at least.
        gains, offsets: Each choice's logit is its blended score times its gain, plus its offset.
        power: Ticks go together, so the product of their probabilities is raised to the power that calibrates it.
    """

    choices: tuple[Any, ...]
    may_be_empty: bool
    weights: np.ndarray = field(default_factory=lambda: np.zeros((0, 1)))
    gains: np.ndarray | float = 1.0
    offsets: np.ndarray | float = 0.0
    power: float = 1.0

    def targets(self, labels: Sequence[Any]) -> np.ndarray:
        return ticked(labels, self.choices)

    def calibrated(self, scores: np.ndarray, labels: Sequence[Any], shares: np.ndarray) -> Self:
        truth = self.targets(labels)
        uses, usual = truth.sum(axis=0) + IMAGINED_USES, (truth.sum() + IMAGINED_TICKS) / (len(labels) + 1)
        rates = np.minimum(usual * uses / uses.sum(), (len(labels) + 0.5) / (len(labels) + 1))
        gains = 1 / np.sqrt(rates * (1 - rates))
        terms = np.array([logit(rates), np.ones_like(rates)])
        design = np.zeros((len(scores) + 2, 2, truth.size), dtype=np.float32)
        design[:-2, 1], design[-2:, 1] = (scores * gains).reshape(len(scores), -1), np.tile(terms, len(labels))
        prior = Prior.of(shares, TICK_WEIGHT, (1.0, 0.3, 0.0), (0.0, 0.5, FREE))
        fitted = softmax_weights(design, truth.ravel().astype(int), prior)
        weighed = replace(self, weights=fitted[:-2, None], gains=gains, offsets=fitted[-2:] @ terms)
        return weighed.with_power(np.tensordot(fitted[:-2], scores, 1), truth)

    def with_power(self, blend: np.ndarray, truth: np.ndarray) -> Self:
        """With the `power` that suits this held-out blend."""
        forecast = replace(self, power=1.0).forecast(blend)
        right = (self.targets(forecast.labels) == truth).all(axis=1)
        costs = ((forecast.confidence ** POWERS[:, None] - right) ** 2).sum(axis=1) + np.log(POWERS) ** 2
        return replace(self, power=float(POWERS[costs.argmin()]))

    def forecast(self, blend: np.ndarray) -> Forecast:
        chances = expit(blend * self.gains + self.offsets)
        ticks = chances > 0.5
        if not self.may_be_empty:
            ticks[np.arange(len(ticks)), chances.argmax(axis=1)] = True
        confidence = np.where(ticks, chances, 1 - chances).prod(axis=1) ** self.power
        labels: list[Any] = [tuple(sorted(compress(self.choices, row))) for row in ticks.tolist()]
        return Forecast(labels, confidence, probabilities=chances, choices=self.choices)


def ticked(labels: Sequence[Any], choices: tuple[Any, ...]) -> np.ndarray:
    """Shape (n, choices): one where a label has the choice."""
    return single(np.array([[choice in label for choice in choices] for label in labels]).reshape(-1, len(choices)))
