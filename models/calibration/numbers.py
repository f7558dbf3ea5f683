"""Numbers and dates: a least-squares blend, with intervals from its held-out errors."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from ato.corpus.scale import Label, Scale
from ato.models.calibration.forecast import Forecast
from ato.models.calibration.tails import unwarp, warp
from ato.models.calibration.weights import FREE, Prior, least_squares_weights
from ato.models.topics.algebra import single

COVERAGE = 0.9
KNOTS = np.linspace(0, 1, 7)
IMAGINED_ERRORS = 10
FEWEST_ERRORS, MOST_ERRORS = 19, 199


@dataclass(frozen=True)
class Numbers:
    """A quantity.

    Attributes:
        centre, spread: Of the warped labels.
        low, high: Of the labels. No estimate leaves their range.
        delta: A label that is off by less than this counts as right.
        origin, bend: Those of `tails.warp`.
        knots, widths: The mean size of a warped error, at some estimates: a model is surer in some parts of the scale.
        errors: Rising: evenly spaced quantiles of the held-out errors, each in units of its width.
    """

    choices: ClassVar[tuple[()]] = ()
    scale: Scale
    centre: float
    spread: float
    low: float
    high: float
    delta: float
    origin: float = 0.0
    bend: float = 0.0
    weights: np.ndarray = field(default_factory=lambda: np.zeros((0, 1)))
    offset: float = 0.0
    knots: np.ndarray = field(default_factory=lambda: np.zeros(1))
    widths: np.ndarray = field(default_factory=lambda: np.ones(1))
    errors: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def targets(self, labels: Sequence[Label]) -> np.ndarray:
        return single((self._warp(labels)[:, None] - self.centre) / self.spread)

    def calibrated(self, scores: np.ndarray, labels: Sequence[Label], shares: np.ndarray) -> Self:
        if not len(labels):
            return replace(self, weights=shares[:, None])
        design, targets = np.vstack([scores[:, :, 0], np.ones(len(labels))]), self.targets(labels)[:, 0]
        fitted = least_squares_weights(design, targets, Prior.of(shares, 1.0, (0.0, 0.3, FREE)))
        blended = replace(self, weights=fitted[:-1, None], offset=float(fitted[-1]))
        estimates = blended._estimates(fitted[:-1] @ design[:-1])
        errors = self._warp(labels) - estimates
        knots = np.unique(np.quantile(estimates, KNOTS))
        nearness = np.array([np.interp(estimates, knots, peak) for peak in np.eye(len(knots))])
        usual = np.abs(errors).mean() + 1e-9 * self.spread
        widths = (nearness @ np.abs(errors) + IMAGINED_ERRORS * usual) / (nearness.sum(axis=1) + IMAGINED_ERRORS)
        # Fewer than the errors where that still shows the tails, so that a saved model has no number for each label.
        count = min(len(errors), max(FEWEST_ERRORS, len(errors) // 2), MOST_ERRORS)
        places = np.linspace(0, 1, count + 2)[1:-1]
        errors = np.quantile(errors / (widths @ nearness), places, method="weibull")
        return replace(blended, knots=knots, widths=widths, errors=errors)

    def forecast(self, blend: np.ndarray) -> Forecast:
        middles = self._estimates(blend[:, 0])
        widths = np.interp(middles, self.knots, self.widths)
        estimates = self._unwarp(middles).clip(self.low, self.high)
        values = self._valid(estimates)
        below, within = (
            np.searchsorted(self.errors, (self._warp(values + sign * self.delta) - middles) / widths)
            for sign in (-1, 1)
        )
        tails = np.zeros(2)
        if len(self.errors):
            tails = np.quantile(self.errors, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2], method="weibull")
        if len(self.errors) and self.bend:
            # The mean lies further out on a long tail than the middle does (Duan's smearing estimate).
            draws = self._unwarp(middles[:, None] + widths[:, None] * self.errors)
            estimates = draws.clip(self.low, self.high).mean(axis=1)
        reach = self._unwarp(middles[:, None] + widths[:, None] * [min(tails[0], 0), max(tails[1], 0)])
        return Forecast(values.tolist(), (within - below) / (len(self.errors) + 1), estimates, self._valid(reach))

    def _estimates(self, blend: np.ndarray) -> np.ndarray:
        """Warped."""
        low, high = self._warp([self.low, self.high])
        return (self.centre + self.spread * (blend.astype(float) + self.offset)).clip(low, high)

    def _warp(self, values: Any) -> np.ndarray:
        return warp(values, self.origin, self.bend)

    def _unwarp(self, warped: np.ndarray) -> np.ndarray:
        return unwarp(warped, self.origin, self.bend)

    def _valid(self, values: np.ndarray) -> np.ndarray:
        """The nearest values that the scale allows."""
        low, high, step = self.scale.low, self.scale.high, self.scale.step
        values = values.clip(-np.inf if low is None else low, np.inf if high is None else high)
        if not step:
            return values
        origin = low or 0.0
        most = np.inf if high is None else np.floor((high - origin) / step + 1e-9)
        return np.round(origin + np.minimum(np.round((values - origin) / step), most) * step, 10)
