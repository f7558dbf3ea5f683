"""Texts to which any `--model` can be fitted again and again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ato.corpus.codebook import Codebook
from ato.corpus.scale import Label, Scale
from ato.models.registry import MODELS

N_DRAWS = 30


@dataclass(frozen=True)
class Prediction:
    """A model's view of some documents.

    Attributes:
        guesses: The likeliest label of each, for classes and multi-label answers.
        estimates: The expected label of each, for ratings, numbers and dates.
        probabilities: Shape (n, the scale's choices), or (n, choices, 2) for multi-label answers, if there are any.
            For spans it is (n, 1): that of the likeliest answer alone.
    """

    guesses: Sequence[Label] | None = None
    estimates: np.ndarray | None = None
    probabilities: np.ndarray | None = None


class Fitted(Protocol):
    """A model that has learnt from some labels. `rows` are documents' places in the corpus."""

    @property
    def topics(self) -> np.ndarray:
        """Shape (K, V)."""

    def mixtures(self, rows: np.ndarray) -> np.ndarray:
        """Shape (n, K)."""

    def predict(self, rows: np.ndarray) -> Prediction: ...

    def draws(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Shape (n, N_DRAWS): numbers that the model finds plausible for each document."""


@dataclass(frozen=True)
class TextCorpus:
    """It holds no label. Its counts or features are made once, at the first fit."""

    texts: Sequence[str]
    scale: Scale
    model: str
    n_topics: int | None = None
    encoder: str | None = None
    seed: int = 0
    codebook: Codebook | None = None
    prelabels: Sequence[Label | None] | None = None

    @cached_property
    def lengths(self) -> np.ndarray:
        """In characters."""
        return np.array(list(map(len, self.texts)))

    def fit(self, rows: np.ndarray, labels: Sequence[Label], seed: int) -> Fitted:
        return self._fitting(rows, labels, seed)

    @cached_property
    def _fitting(self) -> Callable[[np.ndarray, Sequence[Label], int], Fitted]:
        if not MODELS[self.model].is_from_papers:
            from ato.models.selection.featured import Featured

            return Featured(self).fit
        from ato.models.selection.counted import Counted

        return Counted(self).fit
