"""How another model answers for each true class, estimated from a few labels."""

import numpy as np
from scipy.special import gammaln

IMAGINED_ANSWERS, IMAGINED_SKILL = 3.0, 0.65
STRENGTHS = np.geomspace(0.5, 512, 11)
USUAL_STRENGTH = 8.0


class Confusion:
    """The chance of each answer, given the class.

    Each class has its own rate of right answers and its own habits of error. Both are drawn towards those of all
    classes, as strongly as the labels show the classes to be alike (empirical Bayes).

    Args:
        classes, answers: Shape (n,): codes. An answer is right if it has its class's code.
        shape: The numbers of classes and of possible answers, which are at least as many.
        ordered: Whether the classes are ratings, for which a near miss is likelier than a far one.
    """

    def __init__(self, classes: np.ndarray, answers: np.ndarray, shape: tuple[int, int], ordered: bool = False) -> None:
        self._classes, self._answers = classes, answers
        self._own = np.eye(*shape, dtype=bool)
        counts = np.zeros(shape)
        np.add.at(counts, (classes, answers), 1)
        self.overall = (counts.sum(axis=0) + 1) / (len(answers) + shape[1])
        self._right, self._errors = counts[self._own], counts * ~self._own
        self._wrong = self._errors.sum(axis=1)
        # The model knows the class for some share of the texts. For the rest it guesses, and is right by luck.
        luck = self.overall[: shape[0]]
        beyond_luck = self._right.sum() - luck[classes].sum() + IMAGINED_ANSWERS * IMAGINED_SKILL
        skill = np.clip(beyond_luck / ((1 - luck[classes]).sum() + IMAGINED_ANSWERS), 0, 0.995)
        self._usual_rates = np.minimum(skill + (1 - skill) * luck, 0.9999)
        usual = self.overall * ~self._own
        if ordered:
            steps = np.abs(np.subtract.outer(*map(np.arange, shape)))
            expected = np.bincount(steps.ravel(), (self._wrong[:, None] * _shares(usual)).ravel())
            usual = usual * ((np.bincount(steps.ravel(), self._errors.ravel()) + 2) / (expected + 2))[steps]
        self._usual_errors = _shares(usual)
        rates = np.column_stack([self._usual_rates, 1 - self._usual_rates])
        self._rate_strength = _strength(np.column_stack([self._right, self._wrong]), rates)
        self._error_strength = _strength(self._errors, self._usual_errors)

    def chances(self) -> np.ndarray:
        """Shape (classes, answers)."""
        classes, answers = np.indices(self._own.shape)
        return self._chances(classes, answers, 0)

    def held_out(self) -> np.ndarray:
        """Shape (n, classes): the chance of each text's answer, by counts that lack that text."""
        chances = self.chances().T[self._answers]
        chances[np.arange(len(chances)), self._classes] = self._chances(self._classes, self._answers, 1)
        return chances

    def _chances(self, classes: np.ndarray, answers: np.ndarray, left_out: int) -> np.ndarray:
        is_right = classes == answers
        right, wrong = self._right[classes] - left_out * is_right, self._wrong[classes] - left_out * ~is_right
        rate = (right + self._rate_strength * self._usual_rates[classes]) / (right + wrong + self._rate_strength)
        alike = self._errors[classes, answers] - left_out * ~is_right
        habit = (alike + self._error_strength * self._usual_errors[classes, answers]) / (wrong + self._error_strength)
        return np.where(is_right, rate, (1 - rate) * habit)


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)


def _strength(counts: np.ndarray, usual: np.ndarray) -> float:
    """How many imagined answers with the `usual` shares best explain each row of counts (Dirichlet-multinomial)."""
    seen, strengths = counts > 0, STRENGTHS[:, None]
    cells = gammaln(counts[seen] + strengths * usual[seen]) - gammaln(strengths * usual[seen])
    rows = gammaln(strengths) - gammaln(counts.sum(axis=1) + strengths)
    log_prior = -(np.log(STRENGTHS / USUAL_STRENGTH) ** 2) / 8
    return float(STRENGTHS[np.argmax(cells.sum(axis=1) + rows.sum(axis=1) + log_prior)])
