"""Labels that a model which had not seen them finds very unlikely."""

from collections.abc import Sequence

import numpy as np

from ato.corpus.scale import Kind, Label
from ato.models.calibration.forecast import Forecast
from ato.models.calibration.ticks import ticked

MOST = 50
LEAST_ODDS = 10
LEAST_DEVIATIONS = 3
INTERVAL_DEVIATIONS = 2 * 1.645
"""The width of a 90% interval."""


def likely_errors(forecast: Forecast, labels: Sequence[Label], kind: Kind) -> list[int]:
    """The places of the suspect labels, the likeliest error first. The forecast must be out of fold."""
    if forecast.probabilities is None:
        widths = np.ptp(np.asarray(forecast.intervals), axis=1) / INTERVAL_DEVIATIONS
        misses = np.abs(np.array(labels, dtype=float) - np.asarray(forecast.estimates))
        doubt, least = misses / np.maximum(widths, np.median(misses) / 10 + 1e-12), LEAST_DEVIATIONS
    else:
        chances = forecast.probabilities.clip(1e-9, 1 - 1e-9)
        given = ticked(labels, forecast.choices) > 0 if kind is Kind.MULTI else np.equal.outer(labels, forecast.choices)
        if kind is Kind.MULTI:
            odds = np.where(given, 1 - chances, chances) / np.where(given, chances, 1 - chances)
            doubt = odds.max(axis=1) / len(forecast.choices)  # Among many choices, one is bound to surprise.
        else:
            doubt = chances.max(axis=1) / chances[given]
        least = LEAST_ODDS
    ranked = np.argsort(-doubt, kind="stable").tolist()
    return [at for at in ranked if doubt[at] >= least and forecast.labels[at] != labels[at]][:MOST]
