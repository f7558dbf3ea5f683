"""Scores of predictions against true labels."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ato.corpus.scale import Label, parts_of

CALIBRATION_BINS = 5

Labels = Sequence[Label] | np.ndarray


def pr2(truth: ArrayLike, estimates: ArrayLike) -> float:
    """Predictive R² (the thesis's equation 2.1), or 0 where all true values are equal."""
    truth = np.asarray(truth, dtype=float)
    return float(1 - np.mean(_errors(truth, estimates) ** 2) / truth.var()) if np.ptp(truth) else 0.0


def zero_one(truth: ArrayLike, estimates: ArrayLike, delta: float) -> float:
    """The share of estimates that are off by less than `delta` (the thesis's equation 2.2)."""
    return float(np.mean(_errors(truth, estimates) < delta))


def mae(truth: ArrayLike, estimates: ArrayLike) -> float:
    """Mean absolute error."""
    return float(np.mean(_errors(truth, estimates)))


def matches(truth: Labels, guesses: Labels) -> np.ndarray:
    """Which guesses are exactly right. A multi-label answer must be right as a whole."""
    return np.array([label == guess for label, guess in zip(truth, guesses, strict=True)], dtype=bool)


def accuracy(truth: Labels, guesses: Labels) -> float:
    return float(matches(truth, guesses).mean())


def macro_f1(truth: Labels, guesses: Labels) -> float:
    """The mean F1 of the choices that are in a true label or a guess."""
    return mean_f1(*choice_uses(truth, guesses))


def choice_uses(truth: Labels, guesses: Labels) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Both of shape (n, choices): how often a row's label and guess use a choice, and twice where both do."""
    columns: dict[object, int] = {}
    ticks = [[columns.setdefault(one, len(columns)) for one in parts_of(label)] for label in (*truth, *guesses)]
    used, starts = np.fromiter(chain.from_iterable(ticks), int), np.cumsum([0, *map(len, ticks)])
    both = sparse.csr_array((np.ones(len(used)), used, starts), shape=(len(ticks), len(columns)))
    true, guessed = both[: len(truth)], both[len(truth) :]
    return true + guessed, 2 * true * guessed


def mean_f1(uses: sparse.csr_array, hits: sparse.csr_array) -> float:
    """`macro_f1` for any rows of `choice_uses`."""
    used, hit = (np.bincount(part.indices, part.data, uses.shape[1]) for part in (uses, hits))
    return float(np.mean(hit[used > 0] / used[used > 0])) if used.any() else 1.0


def calibration_error(confidence: ArrayLike, right: ArrayLike) -> float:
    """The mean gap between confidence and accuracy over five equally filled bins of confidence."""
    confidence = np.asarray(confidence, dtype=float)
    gaps = (confidence - np.asarray(right))[np.argsort(confidence, kind="stable")]
    return float(np.mean([abs(part.mean()) for part in np.array_split(gaps, min(CALIBRATION_BINS, len(gaps)))]))


def _errors(truth: ArrayLike, estimates: ArrayLike) -> np.ndarray:
    return np.abs(np.asarray(truth, dtype=float) - np.asarray(estimates, dtype=float))
