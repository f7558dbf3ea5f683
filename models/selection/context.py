"""The one interface of the strategies. A strategy can learn nothing but what its `Context` holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from ato.corpus.scale import Label

N_DRAWS = 30


@dataclass(frozen=True)
class Prediction:
    """A model's view of some documents.

    Attributes:
        guesses: The likeliest label of each, for classes and multi-label answers.
        estimates: The expected label of each, for ratings, numbers and dates.
        probabilities: Shape (n, the scale's choices), or (n, choices, 2) for multi-label answers, if there are any.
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


class Corpus(Protocol):
    """Documents made ready for one model. It holds no label."""

    @property
    def lengths(self) -> np.ndarray: ...

    def fit(self, rows: np.ndarray, labels: Sequence[Label], seed: int) -> Fitted: ...


@dataclass
class Context:
    """A moment at which documents are to be chosen.

    Attributes:
        labelled, labels: The rows labelled so far, and their labels.
        candidates: The rows to choose from, in random order, so that a tie goes to a random one.
    """

    corpus: Corpus
    labelled: np.ndarray
    labels: Sequence[Label]
    candidates: np.ndarray
    rng: np.random.Generator

    @cached_property
    def model(self) -> Fitted:
        return self.corpus.fit(self.labelled, self.labels, int(self.rng.integers(2**31)))


Strategy = Callable[[Context, int], np.ndarray]
"""Chooses that many different places in `Context.candidates`, the best first."""

Score = Callable[[Context], np.ndarray]
"""A number for each candidate."""


def highest(score: Score) -> Strategy:
    return lambda context, count: np.argsort(-score(context), kind="stable")[:count]
