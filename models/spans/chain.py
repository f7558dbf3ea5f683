"""From each word's scores to the stretches that may be spans."""

import numpy as np

from ato.runtime.compiled import kernel

OUTSIDE, FIRST, INSIDE, LAST, ALONE = range(5)
N_ROLES = 5
LEAST_CHANCE = 0.02
MOST_ENDS = 8


def roles_of(size: int, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Each word's role. Of spans that overlap, the longest counts."""
    roles = np.full(size, OUTSIDE)
    order = np.argsort(first - last, kind="stable")
    for start, end in zip(first[order].tolist(), last[order].tolist(), strict=True):
        if not roles[start : end + 1].any():
            roles[start:end] = INSIDE
            roles[start], roles[end] = FIRST, LAST if end > start else ALONE
    return roles


def stretches(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first and last word of each stretch with a fair chance of being a span, and that chance.

    Args:
        weights: Shape (words, roles). A way to mark the words is as likely as the product of its roles' weights.
    """
    before, after = np.zeros((2, len(weights) + 1, 2))
    room = np.empty((MOST_ENDS * len(weights), 3))
    found = room[: _walk(weights, before, after, np.ones(len(weights)), room)]
    return found[:, 0].astype(int), found[:, 1].astype(int), found[:, 2].copy()


@kernel
def _walk(weights: np.ndarray, before: np.ndarray, after: np.ndarray, norms: np.ndarray, found: np.ndarray) -> int:
    """The forward-backward sums over the gaps between words. At each gap a span is closed (0) or open (1)."""
    size, count = len(weights), 0
    before[0, 0] = 1.0
    for at in range(size):
        closed = before[at, 0] * (weights[at, OUTSIDE] + weights[at, ALONE]) + before[at, 1] * weights[at, LAST]
        opened = before[at, 0] * weights[at, FIRST] + before[at, 1] * weights[at, INSIDE]
        norms[at] = closed + opened
        before[at + 1, 0], before[at + 1, 1] = closed / norms[at], opened / norms[at]
    after[size, 0] = 1.0 / before[size, 0]
    for at in range(size - 1, -1, -1):
        closed, opened = after[at + 1, 0] / norms[at], after[at + 1, 1] / norms[at]
        after[at, 0] = (weights[at, OUTSIDE] + weights[at, ALONE]) * closed + weights[at, FIRST] * opened
        after[at, 1] = weights[at, LAST] * closed + weights[at, INSIDE] * opened
    for first in range(size):
        reach, ends = before[first, 0], 0
        for last in range(first, size):
            chance = reach * weights[last, ALONE if last == first else LAST] / norms[last] * after[last + 1, 0]
            if chance >= LEAST_CHANCE:
                found[count, 0], found[count, 1], found[count, 2] = first, last, chance
                count, ends = count + 1, ends + 1
            reach *= weights[last, FIRST if last == first else INSIDE] / norms[last]
            if ends == MOST_ENDS or reach * after[last + 1, 1] < LEAST_CHANCE:
                break
    return count
