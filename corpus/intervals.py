"""95% intervals for figures from a sample. Texts with the same number in `clusters` are one piece of evidence."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from scipy import special

LEVEL = 0.95
JACKKNIFE_GROUPS = 20
RARE_CLASS = 3

Interval = list[float]


def dependence(classes: Sequence[Hashable]) -> float:
    """How much wider an interval must be than one for independent errors, given the labels if they are classes.

    Held-out errors go together, since each label trains the others' models. Those of a rare class do so most of all.
    """
    rare = sum(count for count in Counter(classes).values() if count <= RARE_CLASS)
    return float(np.sqrt(1.15 + 0.75 * rare / max(len(classes), 1)))


def share_interval(right: np.ndarray, clusters: np.ndarray, widening: float = 1.0) -> Interval:
    """Wilson's interval, at the number of independent labels that would be as noisy as these clusters."""
    share, sizes = right.mean(), np.bincount(clusters)
    variance = (np.bincount(clusters, right - share) ** 2).sum() / len(right) ** 2
    count = min(len(right), share * (1 - share) / variance) if variance > 1e-12 else len(right) ** 2 / (sizes**2).sum()
    low, high = wilson(share, (widening * special.ndtri((1 + LEVEL) / 2)) ** 2 / count)
    return [max(0.0, float(low)), min(1.0, float(high))]


def wilson(share: Any, weight: Any) -> tuple[Any, Any]:
    """The ends of Wilson's interval, for a number or an array. `weight` is z² over the size of the sample."""
    middle = (share + weight / 2) / (1 + weight)
    reach = (weight * share * (1 - share) + weight**2 / 4) ** 0.5 / (1 + weight)
    return middle - reach, middle + reach


def jackknife_reach(figures_of: Callable[[np.ndarray], dict[str, float]], clusters: np.ndarray) -> dict[str, float]:
    """Half the width of each figure's interval, from how it moves when a twentieth of the clusters is left out."""
    parts = np.random.default_rng(0).permutation(clusters.max() + 1)[clusters] % JACKKNIFE_GROUPS
    repeats = [figures_of(parts != part) for part in np.unique(parts)]
    factor = special.stdtrit(len(repeats) - 1, (1 + LEVEL) / 2) * np.sqrt(len(repeats) - 1)
    return {name: float(factor * np.std([repeat[name] for repeat in repeats])) for name in repeats[0]}
