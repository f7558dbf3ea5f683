"""A model's accuracy on texts that are new to it, and on copies and near-copies of those that it has learnt from."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from ato.corpus.intervals import Interval, share_interval
from ato.corpus.scale import Label

Estimate = list[float]
"""A share, and then the ends of its 95% interval."""

IMAGINED_COPIES = 2
"""While few labelled texts have a copy, these stand in. They lie half-way between new texts and perfection."""


def accuracy_on_copies(
    labels: Sequence[Label], texts: np.ndarray, held_out: np.ndarray, fitted: Callable[[np.ndarray], np.ndarray]
) -> Estimate:
    """From the labelled texts that have a copy, which is another with the same number in `texts`.

    One counts as right if the fitted model gives its label, and had another source for it: a copy has the same label,
    or the model was right without any of them.

    Args:
        held_out: Whether each label was predicted by a model that had seen no copy of its text.
        fitted: For some rows, whether the model that has seen them all predicts their labels.
    """
    rows = np.flatnonzero(np.bincount(texts)[texts] > 1)
    answers = [(texts[row], labels[row]) for row in rows]
    uses = Counter(answers)
    is_shared = np.array([uses[answer] > 1 for answer in answers], dtype=bool)
    right = fitted(rows) & (is_shared | held_out[rows]) if len(rows) else []
    right = np.append(right, [(1 + held_out.mean()) / 2] * IMAGINED_COPIES)
    # Two copies are one test of the model, and three are two.
    widening = np.sqrt(len(right) / (len(right) - len(set(texts[rows]))))
    return [float(right.mean()), *share_interval(right, np.arange(len(right)), widening)]


def mixture(new: Estimate, copied: Estimate, share: float) -> tuple[float, Interval]:
    """The accuracy, and its interval, where this share of the texts are copies."""
    parts = np.array([new, copied]) * [[1 - share], [share]]
    down, up = np.hypot(*(parts[:, 1:] - parts[:, :1]))
    accuracy = float(parts[:, 0].sum())
    return accuracy, [accuracy - down, accuracy + up]
