"""Choosing how a kind of answer is turned into targets and back.

Every response has `targets(labels)`, of shape (n, m); `calibrated(scores, labels, shares)`, which weighs the members'
held-out scores, of shape (members, n, m), given the shares that they are expected to have; `weights`, the result, of
shape (members, 1) or (members, m); and `forecast(blend)`, for the weighted sum of the members' scores.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Scale
from ato.models.calibration.choices import Classes, LogitClasses, Ratings
from ato.models.calibration.multi_label import MultiLabel
from ato.models.calibration.numbers import Numbers
from ato.models.calibration.tails import fit_warp, usual_range, warp

DELTA_SHARE = 0.1
MOST_CHOICES = 1_000

Response = Classes | Ratings | Numbers | MultiLabel


def response_for(labels: Sequence[Any], scale: Scale, model: str = "auto") -> Response:
    if scale.kind is Kind.CLASS:
        return (LogitClasses if model == "auto" else Classes)(choices_of(scale, labels))
    if scale.kind is Kind.MULTI:
        return MultiLabel(choices_of(scale, [choice for label in labels for choice in label]), () in labels)
    if scale.kind is Kind.RATING and scale.choices:
        return Ratings.of(tuple(sorted(choices_of(scale, labels))), labels)
    values = np.array(labels or [scale.low or 0.0], dtype=float)
    origin, bend = fit_warp(values)
    warped = warp(values, origin, bend)
    centre, spread = float(warped.mean()), float(warped.std()) if np.ptp(values) else 1.0
    low, high = float(values.min()), float(values.max())
    return Numbers(scale, centre, spread, low, high, usual_delta(labels, scale), origin, bend)


def usual_delta(labels: Sequence[Any], scale: Scale) -> float:
    """Δ of the zero-one score: a tenth of the labels' range, but half the step between valid labels at least."""
    step = np.diff(np.array(scale.choices, dtype=float)).min() if len(scale.choices) > 1 else scale.step or 0.0
    values = np.array(labels or [0.0], dtype=float)
    return float(max(DELTA_SHARE * (np.ptp(values) if scale.choices else usual_range(values)), step / 2)) or 0.5


def choices_of(scale: Scale, used: Sequence[Any]) -> tuple[Any, ...]:
    """The scale's choices, and any others that labels use: a label config can change under old annotations."""
    choices = tuple(dict.fromkeys([*scale.choices, *used])) or ("",)
    if len(choices) > MOST_CHOICES:
        raise AtoError(
            f"There are {len(choices):,} different labels, and ato learns {MOST_CHOICES:,} at most. "
            "Merge some, or check --label and --kind."
        )
    return choices
