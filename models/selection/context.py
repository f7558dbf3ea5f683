"""The one interface of the strategies. A strategy can learn nothing but what its `Context` holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ato.corpus.scale import Label
from ato.models.selection.corpora import Fitted, TextCorpus


@dataclass
class Context:
    """A moment at which documents are to be chosen.

    Attributes:
        labelled, labels: The rows labelled so far, and their labels.
        candidates: The rows to choose from, in random order, so that a tie goes to a random one.
    """

    corpus: TextCorpus
    labelled: np.ndarray
    labels: Sequence[Label]
    candidates: np.ndarray
    rng: np.random.Generator

    @cached_property
    def model(self) -> Fitted:
        return self.corpus.fit(self.labelled, self.labels, int(self.rng.integers(2**31)))


Strategy = Callable[[Context, int], np.ndarray]
"""Chooses that many different places in `Context.candidates`, the best first."""


def highest(score: Callable[[Context], np.ndarray]) -> Strategy:
    """The candidates to which `score` gives the greatest numbers."""
    return lambda context, count: np.argsort(-score(context), kind="stable")[:count]
