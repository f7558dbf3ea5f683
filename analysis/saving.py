"""The percentage of time that a treatment saves, with an interval.

The model is linear in log seconds, with a level for each annotator and slopes for log length and log place in the
annotator's sequence. It is fitted by Huber's M-estimator. The interval allows for labels being alike within a cluster
(Bell and McCaffrey's CR2 variance and degrees of freedom), so it holds with a handful of annotators.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from ato.analysis.annotations import Annotation
from ato.analysis.sequence import robust_spread
from ato.corpus.intervals import LEVEL

HUBER = 1.345
FEWEST_EACH = 12
STRETCH = 20
"""Outside a paired study, this many labels in a row from one annotator make a cluster."""
LEAST_CLAIMED = 1.0
"""An effect is claimed only if its whole interval is this many percent from zero, and so is not printed with a 0."""
TINY = 1e-9


@dataclass(frozen=True)
class Saving:
    """Percentages of the untreated time; negative where the treatment is slower."""

    percent: float
    low: float
    high: float
    n_treated: int
    n_untreated: int
    n_annotators: int

    @property
    def is_clear(self) -> bool:
        return self.low >= LEAST_CLAIMED or self.high <= -LEAST_CLAIMED


Trait = Callable[[Annotation], Hashable]


def stretch(row: Annotation) -> Hashable:
    return row.annotator, (row.sequence - 1) // STRETCH


def estimate_saving(
    rows: Sequence[Annotation], treated: Callable[[Annotation], bool], cluster: Trait, allow_for: Sequence[Trait] = ()
) -> Saving | None:
    """Compare the timed rows that were treated with the others. None if there are too few to compare."""
    rows = [row for row in rows if row.is_timed]
    treatment = np.array([treated(row) for row in rows], dtype=float)
    n_treated = int(treatment.sum())
    clusters, annotators = _codes(rows, cluster), _codes(rows, lambda row: row.annotator)
    if min(n_treated, len(rows) - n_treated) < FEWEST_EACH or clusters.max() < 1:
        return None
    columns = [np.log1p([row.length or 0 for row in rows]), np.log([row.sequence for row in rows])]
    for codes in (_codes(rows, trait) for trait in allow_for):
        columns += [codes == code for code in range(1, codes.max() + 1)]
    others = _basis(_centre(np.column_stack(columns), annotators))
    contrast = _centre(treatment[:, None], annotators)[:, 0]
    contrast -= others @ (others.T @ contrast)
    size = np.linalg.norm(contrast)
    if size < 1:  # The treatment is all but fixed by the annotator and the other terms.
        return None
    basis = np.column_stack([contrast / size, others])
    effect, residuals = _huber(np.log([row.lead_time or 0 for row in rows]), basis, annotators)
    error, freedom = _clustered_error(basis, residuals, clusters)
    if not freedom:
        return None
    margin = special.stdtrit(freedom, (1 + LEVEL) / 2) * error
    percent, low, high = (float(-100 * np.expm1(min((effect + side * margin) / size, 50))) for side in (0, 1, -1))
    return Saving(percent, low, high, n_treated, len(rows) - n_treated, int(annotators.max()) + 1)


def _codes(rows: Sequence[Annotation], trait: Trait) -> np.ndarray:
    seen: dict[Hashable, int] = {}
    return np.array([seen.setdefault(trait(row), len(seen)) for row in rows], dtype=int)


def _centre(columns: np.ndarray, annotators: np.ndarray) -> np.ndarray:
    """Take away each annotator's means, which fits their levels without a column for each."""
    sums = np.column_stack([np.bincount(annotators, column) for column in columns.T])
    return columns - (sums / np.bincount(annotators)[:, None])[annotators]


def _basis(columns: np.ndarray) -> np.ndarray:
    """Orthonormal columns with the same span."""
    variances, axes = np.linalg.eigh(columns.T @ columns)
    used = variances > TINY * len(columns)
    return columns @ (axes[:, used] / np.sqrt(variances[used]))


def _huber(logs: np.ndarray, basis: np.ndarray, annotators: np.ndarray) -> tuple[float, np.ndarray]:
    """The first coefficient, and the residuals to use for its variance."""
    fitted, capped = np.zeros_like(logs), logs
    for _ in range(100):
        step = capped - _centre(capped[:, None], annotators)[:, 0] + basis @ (basis.T @ capped)
        fitted += step
        residuals = logs - fitted
        spread = max(robust_spread(residuals), TINY)
        capped = residuals.clip(-HUBER * spread, HUBER * spread)
        if np.abs(step).max() < 1e-6:
            break
    return float(basis[:, 0] @ fitted), capped / np.mean(capped == residuals)


def _clustered_error(basis: np.ndarray, residuals: np.ndarray, clusters: np.ndarray) -> tuple[float, float]:
    """The CR2 standard error of the first coefficient of an orthonormal basis, and its degrees of freedom."""
    scores, norms, shadows = [], [], []
    by_cluster = np.argsort(clusters, kind="stable")
    for members in np.split(by_cluster, np.flatnonzero(np.diff(clusters[by_cluster])) + 1):
        own = basis[members]
        axes, singular, _ = np.linalg.svd(own, full_matrices=False)
        left = 1 - singular**2
        gain = np.where(left > TINY, np.maximum(left, TINY) ** -0.5, 0)
        weights = axes @ (gain * (axes.T @ own[:, 0]))
        scores.append(weights @ residuals[members])
        norms.append(weights @ weights)
        shadows.append(own.T @ weights)
    # The scores' covariance is diag(norms) - S S'; its trace and norm are had without forming it.
    norm, shadow = np.array(norms), np.array(shadows)
    lost = np.sum(shadow**2, axis=1)
    trace, square = np.sum(norm - lost), np.sum(norm**2 - 2 * norm * lost) + np.sum((shadow.T @ shadow) ** 2)
    return float(np.linalg.norm(scores)), float(trace**2 / square) if square > TINY else 0.0
