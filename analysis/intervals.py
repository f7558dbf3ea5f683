"""A mean with its 95% interval."""

import math

import numpy as np
from scipy import special

from ato.corpus.intervals import LEVEL

Z = float(special.ndtri((1 + LEVEL) / 2))


def mean_interval(
    values: np.ndarray, clusters: np.ndarray | None = None, least: float = -math.inf, most: float = math.inf
) -> dict[str, float]:
    """Student's interval, cut to what is possible. Values with the same number in `clusters` may be alike."""
    mean = float(values.mean())
    sums = values - mean if clusters is None else np.bincount(clusters, values - mean)
    freedom = max(len(sums) - 1, 1)
    error = math.sqrt(sums @ sums * len(sums) / freedom) / len(values)
    margin = float(special.stdtrit(freedom, (1 + LEVEL) / 2) * error)
    return {"mean": mean, "low": max(mean - margin, least), "high": min(mean + margin, most)}
