"""What a member of the stack is. Callers can pass their own to `learn` and to the estimators."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ato.corpus.codebook import Codebook
from ato.corpus.scale import Scale
from ato.models.features import CorpusFeatures, Features

if TYPE_CHECKING:
    from ato.models.calibration.responses import Response


@dataclass(frozen=True)
class Problem:
    """All that a member may know apart from the labelled texts.

    Attributes:
        response: Its `choices` are the classes, in the order of the targets' columns, and its `targets(labels)` turns
            any labels, such as another model's, into targets.
    """

    corpus: CorpusFeatures
    scale: Scale
    response: "Response"
    seed: int
    codebook: Codebook | None = None


class Scorer(Protocol):
    """A fitted member. A model can be saved if all of its scorers are formulas."""

    def scores(self, features: Features) -> np.ndarray:
        """Shape (n, m): the texts' expected targets. Zeros are no opinion."""


class Member(Protocol):
    """One way to score texts. The stack weighs it by how its scores do on labels that it has not seen.

    A subclass needs only a name and `fit`.

    Attributes:
        share: The share of the blend that it has until labels say otherwise.
        n_folds: It is fitted once for each fold, to the other folds' labels, and once more to all.
        needs_labels: If not, it is also fitted while there are no labels, or all are alike.
    """

    name: str
    share: float = 0.2
    n_folds: int = 4
    needs_labels: bool = True

    def fit(self, features: Features, targets: np.ndarray, problem: Problem) -> Scorer:
        """Learn `targets` of shape (n, m), whose columns have mean zero. Each call must give a new scorer."""
