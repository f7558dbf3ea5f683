"""What lowers a model's confidence in documents that are unlike the labelled ones."""

from dataclasses import dataclass, replace

import numpy as np

from ato.models.calibration.forecast import Forecast
from ato.models.calibration.numbers import COVERAGE
from ato.models.features import Features
from ato.models.formulas import Formula

LEAST_FACTOR = 1e-3
"""The probabilities keep their order."""


@dataclass(frozen=True)
class Discount:
    """It goes by each text's familiarity or, where that is None, by the forecast's own estimate.

    Attributes:
        knots, factors: What the confidence is multiplied by, at some of those values.
        exclusive: Whether a label is one choice. Then the probabilities fall too, leaving room for other labels.
        low, high: How far labels seem to reach beyond those that the model has seen, if they do.
    """

    familiarity: Formula | None
    knots: np.ndarray
    factors: np.ndarray
    exclusive: bool
    low: float | None = None
    high: float | None = None

    def apply(self, forecast: Forecast, features: Features) -> Forecast:
        values = self.familiarity.scores(features)[:, 0] if self.familiarity else np.asarray(forecast.estimates)
        factors = np.interp(values, self.knots, self.factors).clip(LEAST_FACTOR, 1)
        if self.exclusive and forecast.probabilities is not None:
            forecast = replace(forecast, probabilities=forecast.probabilities * factors[:, None])
        if forecast.intervals is not None:
            intervals, in_doubt = forecast.intervals.copy(), factors < (1 + COVERAGE) / 2
            for side, (bound, outer) in enumerate([(self.low, np.minimum), (self.high, np.maximum)]):
                if bound is not None:
                    intervals[in_doubt, side] = outer(intervals[in_doubt, side], bound)
            forecast = replace(forecast, intervals=intervals)
        return replace(forecast, confidence=forecast.confidence * factors)
