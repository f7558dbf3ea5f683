"""Labels that a model which had not seen them finds very unlikely."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ato.corpus.scale import Kind
from ato.models.calibration.forecast import Forecast
from ato.models.calibration.multi_label import ticked

LEAST_ODDS = 10
LEAST_DROP = 5
LEAST_DEVIATIONS = 3
INTERVAL_DEVIATIONS = 2 * 1.645
"""The width of a 90% interval."""


def likely_errors(forecast: Forecast, labels: Sequence[Any], kind: Kind, lenience: float = 1) -> list[int]:
    """The places of the suspect labels, the likeliest error first. The forecast must be out of fold.

    The bars for all but numbers and dates are divided by `lenience`.
    """
    if forecast.probabilities is None:
        doubt = _deviations(forecast, labels) / LEAST_DEVIATIONS
    else:
        chances = forecast.probabilities.clip(1e-9, 1 - 1e-9)
        if kind is Kind.MULTI:
            doubt = _tick_odds(chances, ticked(labels, forecast.choices) > 0) * lenience / LEAST_ODDS
        else:
            codes = np.array([forecast.choices.index(label) for label in labels])
            doubt = _class_odds(chances, codes, LEAST_DROP / lenience) * lenience / LEAST_ODDS
    ranked = np.argsort(-doubt, kind="stable").tolist()
    return [at for at in ranked if doubt[at] >= 1 and forecast.labels[at] != labels[at]]


def _deviations(forecast: Forecast, labels: Sequence[float]) -> np.ndarray:
    widths = np.ptp(np.asarray(forecast.intervals), axis=1) / INTERVAL_DEVIATIONS
    misses = np.abs(np.asarray(labels) - np.asarray(forecast.estimates))
    return misses / np.maximum(widths, np.median(misses) / 10 + 1e-12)


def _class_odds(chances: np.ndarray, codes: np.ndarray, drop: float) -> np.ndarray:
    """The odds of the likeliest class against the one given.

    A rare class is unlikely everywhere, so a label's chance must also lie far below what its class usually gets.
    """
    given = chances[np.arange(len(codes)), codes]
    usual = np.bincount(codes, given)[codes] / np.bincount(codes)[codes]
    return chances.max(axis=1) / given * (drop * given <= usual)


def _tick_odds(chances: np.ndarray, is_ticked: np.ndarray) -> np.ndarray:
    """The odds against the most surprising tick or blank. Among many choices, one is bound to surprise."""
    given = np.where(is_ticked, chances, 1 - chances)
    return ((1 - given) / given).max(axis=1) / chances.shape[1]
