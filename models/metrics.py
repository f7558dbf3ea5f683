"""Scores of predictions against true labels."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ato.corpus.scale import Label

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
    uses: Counter[object] = Counter()
    hits: Counter[object] = Counter()
    for (label, guess), count in Counter(zip(truth, guesses, strict=True)).items():
        true, guessed = _ticked(label), _ticked(guess)
        for choice in (*true, *guessed):
            uses[choice] += count
            hits[choice] += count * (choice in true and choice in guessed)
    return float(np.mean([hits[choice] / count for choice, count in uses.items()])) if uses else 1.0


def calibration_error(confidence: ArrayLike, right: ArrayLike) -> float:
    """The mean gap between confidence and accuracy over five equally filled bins of confidence."""
    confidence = np.asarray(confidence, dtype=float)
    gaps = (confidence - np.asarray(right))[np.argsort(confidence, kind="stable")]
    return float(np.mean([abs(part.mean()) for part in np.array_split(gaps, min(CALIBRATION_BINS, len(gaps)))]))


def _errors(truth: ArrayLike, estimates: ArrayLike) -> np.ndarray:
    return np.abs(np.asarray(truth, dtype=float) - np.asarray(estimates, dtype=float))


def _ticked(label: Label) -> tuple[object, ...]:
    return label if isinstance(label, tuple) else (label,)
