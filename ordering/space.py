"""A corpus's topics, in a form that can be stored and applied to any text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ato.corpus.counts import Vocabulary, large_documents
from ato.corpus.tokens import tokenise
from ato.models.divergence import jensen_shannon
from ato.models.topics.anchors import anchor_topics
from ato.models.topics.cooccurrence import Cooccurrence
from ato.models.topics.mixtures import mixtures
from ato.models.topics.refined import refined_topics


@dataclass(frozen=True)
class TopicSpace:
    vocabulary: Vocabulary
    distributions: np.ndarray

    @classmethod
    def fit(cls, texts: Sequence[str], *, method: str = "default", n_topics: int | None = None, seed: int = 0) -> Self:
        tokens = tokenise(texts)
        vocabulary = Vocabulary.fit(tokens)
        counts = vocabulary.counts(tokens)
        counts = counts[np.flatnonzero(large_documents(counts))]
        if method == "thesis":
            return cls(vocabulary, anchor_topics(Cooccurrence(counts), n_topics or 80)[0])
        return cls(
            vocabulary, refined_topics(counts, n_topics or min(30, 1 + int(len(texts) ** 0.5 / 2)), seed=seed)[0]
        )

    def __len__(self) -> int:
        return len(self.distributions)

    @cached_property
    def divergences(self) -> np.ndarray:
        return jensen_shannon(self.distributions, self.distributions)

    def assign(self, texts: Sequence[str]) -> np.ndarray:
        return mixtures(self.vocabulary.counts(tokenise(texts)), self.distributions).argmax(axis=1)

    def words(self, topic: int, count: int = 8) -> list[str]:
        return [self.vocabulary.words[word] for word in np.argsort(-self.distributions[topic])[:count]]
