"""Means with their 95% intervals."""

import math

import numpy as np
from scipy import special

Z = 1.96


def mean_interval(values: np.ndarray, least: float = -math.inf, most: float = math.inf) -> dict[str, float]:
    """Student's interval, cut to what is possible."""
    mean = float(values.mean())
    margin = float(special.stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values)))
    return {"mean": mean, "low": max(mean - margin, least), "high": min(mean + margin, most)}


def share_interval(values: np.ndarray) -> dict[str, float]:
    """Wilson's interval for values from 0 to 1. It has a width even if they are all 1."""
    mean, pull = float(values.mean()), Z**2 / len(values)
    middle, margin = mean + pull / 2, math.sqrt(pull * (mean * (1 - mean) + pull / 4))
    return {"mean": mean, "low": max(middle - margin, 0) / (1 + pull), "high": min((middle + margin) / (1 + pull), 1)}
