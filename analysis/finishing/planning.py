"""How many labels to ask for, and when to audit. A bad plan costs labels; it cannot make a bound wrong."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ato.analysis.finishing.bounds import most_missed

SMALLEST_BATCH = 20
GROWTH = 0.15
RANDOM_SHARE, FEWEST_RANDOM, MOST_RANDOM = 0.04, 40, 300
SMALLEST_AUDIT = 40


@dataclass(frozen=True)
class Plan:
    """The size of an audit that began now, and how many more labels it would then take to meet the goal."""

    audit: int
    mending: int

    @property
    def labels(self) -> int:
        return self.audit + self.mending


def random_labels(total: int) -> int:
    return int(np.clip(RANDOM_SHARE * total, FEWEST_RANDOM, MOST_RANDOM))


def batch_size(labelled: int) -> int:
    return max(SMALLEST_BATCH, round(GROWTH * labelled))


def labels_to_mend(doubts: np.ndarray, excess: float) -> int:
    """How many labels it takes to meet `excess` wrong ones, going from the likeliest. `doubts` are their chances."""
    return min(int(np.searchsorted(np.cumsum(np.sort(doubts)[::-1]), excess)) + 1, len(doubts)) if excess > 0 else 0


def plan_audit(doubts: np.ndarray, allowed: float, risk: float) -> Plan:
    """The cheapest way to show that at most `allowed` labels are wrong, if the model learns no more."""
    pool, rate = len(doubts), float(doubts.mean())
    sizes = np.unique(np.geomspace(min(SMALLEST_AUDIT, pool), pool, 60).round())
    unsampled, weight = 1 - sizes / pool, ndtri(risk) ** 2 / sizes * (1 - sizes / pool)
    seen = np.minimum(rate + 0.5 / sizes, 1)
    most = pool * (seen + weight / 2 + np.sqrt(weight * seen * (1 - seen) + weight**2 / 4)) / (1 + weight)
    excess = (most - rate * sizes - allowed) / np.maximum(unsampled, 1e-9)
    mending = unsampled * np.searchsorted(np.append(0, np.cumsum(np.sort(doubts)[::-1])), excess).clip(max=pool)
    best = (sizes + mending).argmin()
    return Plan(int(sizes[best]), int(mending[best]))


def search_audit_size(pool: int, missed: float, allowed: float, risk: float) -> int:
    """How far an audit would run in a pool with `missed` members of the class, spread evenly."""
    members = ((np.arange(round(missed)) + 0.5) * pool / max(round(missed), 1)).astype(int)
    low, high = 0, pool
    while high - low > max(1, high // 50):
        size = (low + high) // 2
        met = members[members < size]
        if most_missed(pool, np.append(met, np.arange(size, pool)), risk) - len(met) <= allowed:
            high = size
        else:
            low = size
    return high
