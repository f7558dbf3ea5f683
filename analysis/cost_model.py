"""The thesis's time-cost model (section 4.4): a ridge regression of seconds on place in a topic run and length."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ato.analysis.annotations import Annotation
from ato.corpus.errors import AtoError

LAST_PLACE = 16
"""The thesis's groups end here. A line would reach zero seconds further on, so later places cost the same."""
RIDGE = 1.0
FEWEST_LABELS = 30


@dataclass(frozen=True)
class CostModel:
    """Seconds for a label: `first + per_place * (place - 1) + per_word * length`, and never under `least`."""

    first: float
    per_place: float
    per_word: float
    r2: float
    least: float = 0.0

    def seconds(self, place_in_run: ArrayLike, length: ArrayLike) -> np.ndarray:
        """Places count from 1; lengths are in words."""
        steps = np.minimum(place_in_run, LAST_PLACE) - 1
        return np.maximum(self.first + self.per_place * steps + self.per_word * np.asarray(length), self.least)


THESIS = CostModel(first=17.76, per_place=-6.0276 / (LAST_PLACE - 1), per_word=0.0, r2=0.14)
"""The mean time in random order (section 5.2) and the fall from first place to last (figure 4.7).

The thesis prints no slope for length.
"""


def fit_cost_model(annotations: Sequence[Annotation]) -> CostModel:
    rows = [row for row in annotations if row.is_timed and row.run_position and row.length is not None]
    if len(rows) < FEWEST_LABELS:
        raise AtoError(f"A cost model needs {FEWEST_LABELS} timed labels of texts, not {len(rows)}: export more work.")
    inputs = np.array([(min(row.run_position or 1, LAST_PLACE) - 1, row.length) for row in rows], dtype=float)
    times = np.array([row.lead_time for row in rows], dtype=float)
    centred, spread = inputs - inputs.mean(axis=0), times - times.mean()
    slopes = np.linalg.solve(centred.T @ centred + RIDGE * np.eye(2), centred.T @ spread)
    r2 = 1 - np.sum((spread - centred @ slopes) ** 2) / np.sum(spread**2) if spread.any() else 0.0
    first = times.mean() - inputs.mean(axis=0) @ slopes
    return CostModel(float(first), float(slopes[0]), float(slopes[1]), float(r2), float(times.min()))
