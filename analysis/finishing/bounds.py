"""Exact bounds on the wrong labels in a pool, from a random sample drawn without replacement."""

from bisect import bisect_left
from functools import lru_cache
from math import exp, lgamma

import numpy as np

from ato.analysis.finishing.goal import CONFIDENCE

FIRST_SHARE = 0.8
RUNG_GROWTH = 1.4
RUNG_SPREAD = 4


def risk_of(audit: int) -> float:
    """The chance that the first, second... audit may be wrong: 4%, 0.5%, 0.17%... They never sum to more than 5%."""
    return (1 - CONFIDENCE) * (FIRST_SHARE if audit == 1 else (1 - FIRST_SHARE) / (audit * (audit - 1)))


@lru_cache(maxsize=2**16)
def most_wrong(pool: int, sample: int, wrong: int, risk: float) -> int:
    """The most wrong labels that a pool can hold, if a sample of fixed size has so few more often than `risk`."""
    possible = range(wrong, pool - (sample - wrong) + 1)
    return possible[bisect_left(possible, True, key=lambda total: _at_most(pool, total, sample, wrong) <= risk) - 1]


def fewest_wrong(pool: int, sample: int, wrong: int, risk: float) -> int:
    """The other end: a bound on the right labels is one on the wrong ones."""
    return pool - most_wrong(pool, sample, sample - wrong, risk)


def most_missed(pool: int, places: np.ndarray, risk: float) -> int:
    """The same for a sample that goes on for as long as one likes. `places` are those of its wrong labels, rising.

    How far a random order runs before its first, second... wrong label is one fact each, however often one looks. So
    each total is tested on some of those counts, the rungs, which share the risk. A small total has few rungs, and so
    a bound that has been reached allows a tighter one.
    """
    most, before = len(places), None
    while most and most != before:
        before, rungs = most, _rungs(most)
        for count, share in rungs.items():
            if count < most:
                bound = most_wrong(pool, int(places[count]), count, risk * share)
                most = min(most, max(bound, count + 1) if count else bound)
    return most


def _rungs(total: int) -> dict[int, float]:
    """Each count's share of the risk. `total - 1` has none: it could rule the total out only at the pool's very end."""
    counts = [0]
    while (count := max(counts[-1] + 1, round(counts[-1] * RUNG_GROWTH))) < total - 1:
        counts.append(count)
    weights = [1 / ((rung + RUNG_SPREAD) * (rung + RUNG_SPREAD + 1)) for rung in range(len(counts))]
    return {count: weight / sum(weights) for count, weight in zip(counts, weights, strict=True)}


def _at_most(pool: int, total: int, sample: int, wrong: int) -> float:
    """The hypergeometric distribution function."""
    counts, draws = range(max(0, sample - (pool - total)), wrong + 1), _ways(pool, sample)
    return sum(exp(_ways(total, count) + _ways(pool - total, sample - count) - draws) for count in counts)


def _ways(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
