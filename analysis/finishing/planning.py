"""How many labels to ask for, and when to audit. A bad plan costs labels; it cannot make a bound wrong."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit, ndtri

from ato.analysis.finishing.bounds import most_missed

GROWTH, SMALLEST_BATCH = 0.1, 20
SMALLEST_SEARCH_BATCH = 10
RANDOM_SHARE, FEWEST_RANDOM, MOST_RANDOM = 0.04, 40, 300
SMALLEST_AUDIT = 40
CAUTION = 1.6
"""Errors are harder to find than the model believes, so a plan leans toward a larger audit."""
LEARNING = 0.4
"""The odds of a wrong label fall as this power of the number of labels, roughly."""
USUAL_BIAS = 0.4
"""How far a model's log odds of being wrong are commonly off."""


@dataclass(frozen=True)
class AuditPlan:
    """The size of an audit that began now, and how many more labels it would then take to meet the goal."""

    audit: int
    mending: int

    @property
    def labels(self) -> int:
        return self.audit + self.mending


def random_labels(total: int) -> int:
    return int(np.clip(RANDOM_SHARE * total, FEWEST_RANDOM, MOST_RANDOM))


def batch_size(labelled: int, least: int = SMALLEST_BATCH) -> int:
    return max(least, round(GROWTH * labelled))


def bias(doubts: np.ndarray, wrong: int) -> float:
    """What to add to the log odds of `doubts`, the chances of being wrong, if `wrong` of those labels were."""
    reach = USUAL_BIAS**2 * len(doubts) + 1
    return float(brentq(lambda shift: shifted(doubts, shift).sum() - wrong + shift / USUAL_BIAS**2, -reach, reach))


def shifted(doubts: np.ndarray, shift: float) -> np.ndarray:
    return expit(logit(doubts.clip(1e-4, 1 - 1e-4)) + shift)


def labels_to_mend(doubts: np.ndarray, excess: np.ndarray | float) -> np.ndarray:
    """How many labels it takes to meet `excess` wrong ones, going from the likeliest."""
    return np.searchsorted(np.append(0, np.cumsum(np.sort(doubts)[::-1])), excess).clip(max=len(doubts))


def plan_audit(doubts: np.ndarray, allowed: float, risk: float) -> AuditPlan:
    """The cheapest way to show that at most `allowed` labels are wrong, if the model learns no more."""
    pool, rate = len(doubts), float(doubts.mean())
    sizes = np.unique(np.geomspace(min(SMALLEST_AUDIT, pool), pool, 60).round())
    unsampled = 1 - sizes / pool
    # The sample may be lucky or unlucky, and bad luck costs more than good luck saves.
    luck = ndtri(np.array([[1], [3], [5], [7], [9]]) / 10) * np.sqrt(rate * (1 - rate) * unsampled / sizes)
    seen, weight = (rate + luck).clip(0, 1), ndtri(risk) ** 2 / sizes * unsampled
    stepped = np.minimum(seen + 0.5 / sizes, 1)
    most = pool * (stepped + weight / 2 + np.sqrt(weight * stepped * (1 - stepped) + weight**2 / 4)) / (1 + weight)
    excess = (most - seen * sizes - allowed) / np.maximum(unsampled, 1e-9)
    mending = unsampled * labels_to_mend(doubts, excess).mean(axis=0)
    best = (sizes + CAUTION * mending).argmin()
    return AuditPlan(int(sizes[best]), int(mending[best]))


def labels_ahead(doubts: np.ndarray, labelled: int, allowed: float, risk: float) -> tuple[int, int]:
    """How many more labels a goal takes if the model goes on learning, and if it does not."""
    rising, labelled = np.sort(doubts), max(labelled, 1)
    spent = np.unique((np.geomspace(labelled, labelled + len(doubts), 25)[:-1] - labelled).round().astype(int))

    def cheapest(learning: float) -> int:
        rests = (shifted(rising[: len(rising) - more], -learning * np.log1p(more / labelled)) for more in spent)
        costs = (len(rising) - len(rest) + plan_audit(rest, allowed, risk).labels for rest in rests if len(rest))
        return min(*costs, len(doubts) - int(allowed), len(doubts))

    return cheapest(LEARNING), cheapest(0.0)


def search_audit_size(pool: int, known: np.ndarray, size: int, missed: float, allowed: float, risk: float) -> int:
    """How far a search's audit must run, if `missed` members of the class are spread evenly over the rest of its pool.

    Args:
        known: The places of the members among the `size` documents that it has drawn so far.
        allowed: How many the bound may leave in the pool beside those that the audit meets.
    """
    spread = size + (np.arange(round(missed)) + 0.5) * (pool - size) / max(round(missed), 1)
    places, low, high = np.append(known, spread).astype(int), size, pool
    while high - low > max(1, high // 100):
        middle = (low + high) // 2
        met = places[places < middle]
        if most_missed(pool, np.append(met, np.arange(middle, pool)), risk) - len(met) <= allowed:
            high = middle
        else:
            low = middle
    return high
