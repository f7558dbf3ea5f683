"""A member that needs no labels: a text that resembles a class's name is likelier to be in that class."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ato.models.features import Features

DENSE_WEIGHTS = {"subject": 0.25, "encoder": 0.5}


@dataclass(frozen=True)
class Names:
    """The classes' names, read as texts.

    Attributes:
        views: Each of shape (columns, classes).
        centre: The mean likeness of a text to each name.
    """

    views: dict[str, np.ndarray]
    words: sparse.csr_array
    centre: np.ndarray

    @classmethod
    def fit(cls, features: Features, targets: np.ndarray, *, names: Features) -> Self:
        views = {name: weight * names.views[name].T for name, weight in DENSE_WEIGHTS.items() if name in names.views}
        words = sparse.csr_array(names.views["words"].T)
        return cls(views, words, cls(views, words, np.zeros(1)).scores(features).mean(axis=0))

    def scores(self, features: Features) -> np.ndarray:
        likeness = (features.views["words"] @ self.words).toarray() - self.centre
        return sum((features.views[name] @ view for name, view in self.views.items()), likeness)
