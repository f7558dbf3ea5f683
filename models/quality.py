"""How well a model does on labels that it has not seen, and whether that earns it the right to suggest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from ato.corpus.scale import Kind, Label, Scale
from ato.models import metrics
from ato.models.calibration.choices import codes_of
from ato.models.calibration.forecast import Forecast
from ato.models.calibration.multi_label import ticked
from ato.models.calibration.responses import usual_delta

LEAST_TEXTS = 10
# The gate is tried again after every label, so each try must be far stricter than the usual one in twenty.
CHANCE_OF_A_FLUKE = 0.0005
HEADLINES = {"pr2": "pR²", "mae": "mean absolute error", "accuracy": "accuracy"}


@dataclass(frozen=True)
class Quality:
    """Held-out figures. `dataclasses.asdict` gives plain JSON values.

    Attributes:
        n_labels: How many labels were judged.
        earned: Whether the model beats the best constant guess by more than luck could explain.
        loss_name: "squared error" or "log loss".
        loss, constant_loss: The means for the model and for that guess; None without labels.
        figures: Those of `figures` below.
    """

    n_labels: int
    earned: bool
    loss_name: str
    loss: float | None
    constant_loss: float | None
    figures: dict[str, float]

    def summary(self) -> str:
        if not self.n_labels:
            return "There are no labels to judge the model by."
        shown = ", ".join(f"{name} {self.figures[key]:z.2f}" for key, name in HEADLINES.items() if key in self.figures)
        verdict = "beats a constant guess" if self.earned else "does not clearly beat a constant guess"
        return f"On {self.n_labels:,} held-out labels the model {verdict}: {shown}."


def judge(forecast: Forecast, labels: Sequence[Label], scale: Scale, copies: np.ndarray) -> Quality:
    """Judge a held-out forecast. Texts with the same number in `copies` are one piece of evidence."""
    name = "squared error" if scale.is_numeric else "log loss"
    if not labels:
        return Quality(0, False, name, None, None, {})
    losses, constant_losses = _losses(forecast, labels, scale)
    texts = np.unique(copies, return_inverse=True)[1]
    gains = np.bincount(texts, constant_losses - losses) / np.bincount(texts)
    loss, constant_loss = float(losses.mean()), float(constant_losses.mean())
    earned = loss < constant_loss and _clearly_positive(gains)
    return Quality(len(labels), earned, name, loss, constant_loss, figures(forecast, labels, scale))


def figures(forecast: Forecast, labels: Sequence[Any], scale: Scale, delta: float | None = None) -> dict[str, float]:
    """Score a forecast.

    Ratings, numbers and dates get `pr2`, `zero_one` at `delta`, `mae` and the intervals' `coverage`. Ratings and
    classes get `accuracy` and `macro_f1`. All get `calibration_error`.
    """
    found = {}
    if forecast.estimates is not None and forecast.intervals is not None:
        found["pr2"] = metrics.pr2(labels, forecast.estimates)
        found["zero_one"] = metrics.zero_one(labels, forecast.estimates, delta or usual_delta(labels, scale))
        found["mae"] = metrics.mae(labels, forecast.estimates)
        found["coverage"] = float(np.mean((forecast.intervals[:, 0] <= labels) & (forecast.intervals[:, 1] >= labels)))
    if scale.kind in (Kind.NUMBER, Kind.DATE):
        right = np.abs(np.array(labels) - np.array(forecast.labels)) < usual_delta(labels, scale)
    else:
        right = metrics.matches(labels, forecast.labels)
        found["accuracy"] = float(right.mean())
        found["macro_f1"] = metrics.macro_f1(labels, forecast.labels)
    return found | {"calibration_error": metrics.calibration_error(forecast.confidence, right)}


def _losses(forecast: Forecast, labels: Sequence[Label], scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """Each label's loss under the forecast, and under the constant guess that is best in hindsight."""
    if scale.is_numeric:
        values = np.array(labels, dtype=float)
        return (values - forecast.estimates) ** 2, (values - values.mean()) ** 2
    chances = np.clip(np.asarray(forecast.probabilities), 1e-6, 1 - 1e-6)
    if scale.kind is Kind.MULTI:
        truth = ticked(labels, forecast.choices) > 0
        model, constant = (-np.log(np.where(truth, p, 1 - p)).sum(axis=1) for p in (chances, truth.mean(axis=0)))
        return model, constant
    codes = codes_of(labels, forecast.choices)
    return -np.log(chances[np.arange(len(codes)), codes]), -np.log(np.bincount(codes)[codes] / len(codes))


def _clearly_positive(gains: np.ndarray) -> bool:
    """A one-sided t test."""
    if len(gains) < LEAST_TEXTS:
        return False
    margin = special.stdtrit(len(gains) - 1, 1 - CHANCE_OF_A_FLUKE) * gains.std(ddof=1) / np.sqrt(len(gains))
    return bool(gains.mean() > margin)
