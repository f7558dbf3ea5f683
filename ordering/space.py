"""A corpus's topics, in a form that can be stored and applied to any text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from ato.corpus.counts import Vocabulary, column_idf, large_documents, tf_idf
from ato.corpus.tokens import Tokens, tokenise
from ato.models.divergence import jensen_shannon
from ato.models.inputs import as_texts
from ato.models.topics.algebra import leading_eigenvectors
from ato.models.topics.anchors import anchor_topics
from ato.models.topics.cooccurrence import Cooccurrence
from ato.models.topics.mixtures import mixtures
from ato.models.topics.refined import refined_topics
from ato.ordering.options import check_options
from ato.runtime import progress

POOL = 30_000
"""The most documents that are worked on together. Topics are learned from a sample of this size."""

MOST_CHARACTERS = 50_000
"""A document is judged by its opening, so that one book cannot outweigh a corpus."""

AXES = 80
THESIS_TOPICS = 80
LEAST_NON_ANSWERS = 0.03


@dataclass(frozen=True)
class TopicSpace:
    """What the order knows of a corpus.

    Attributes:
        distributions: Shape (K, V): each topic's distribution over the vocabulary.
        idf: Shape (V,): each word's inverse document frequency.
        axes: Shape (V, r): the leading directions of the documents' word weights (latent semantic analysis).
    """

    vocabulary: Vocabulary
    distributions: np.ndarray
    idf: np.ndarray
    axes: np.ndarray

    def __repr__(self) -> str:
        return f"<TopicSpace of {len(self.distributions)} topics: see words(topic)>"

    @classmethod
    def fit(cls, texts: Sequence[str], *, method: str = "default", n_topics: int | None = None, seed: int = 0) -> Self:
        """Learn topics. There are fewer than `n_topics` if the words do not support so many, but always one."""
        check_options(method=method, n_topics=n_topics)
        texts = as_texts(texts)
        return cls.fit_counting(openings(pick(texts, _sample(len(texts), seed))), method, n_topics, seed)[0]

    @classmethod
    def from_groups(cls, texts: Sequence[str], topics: np.ndarray, *, method: str = "default") -> Self:
        """Rebuild lost topics from the texts that were given each number. A number with no text has no words."""
        sample = _sample(len(texts), 0)
        space, counts = cls.fit_counting(openings(pick(texts, sample)), method, 1, 0)
        sums = np.zeros((topics.max(initial=0) + 1, counts.shape[1]), dtype=np.float32)
        np.add.at(sums, (np.repeat(topics[sample], np.diff(counts.indptr)), counts.indices), counts.data)
        if method != "thesis":
            sums *= space.idf
        return replace(space, distributions=sums / np.maximum(sums.sum(axis=1, keepdims=True), 1e-12))

    @classmethod
    def fit_counting(
        cls, tokens: Tokens, method: str, n_topics: int | None, seed: int
    ) -> tuple[Self, sparse.csr_array]:
        """Learn from all of these documents, and return their counts too."""
        with progress.step("Finding topics"):
            vocabulary = Vocabulary.fit(tokens)
            counts = vocabulary.counts(tokens)
            idf = column_idf(counts)
            weights = tf_idf(counts, idf)
            strengths, axes = leading_eigenvectors(
                lambda dense: weights.T @ (weights @ dense), len(vocabulary), AXES, 2, np.random.default_rng(seed)
            )
            if method == "thesis":
                large = counts[np.flatnonzero(large_documents(counts))]
                topics, _ = anchor_topics(Cooccurrence(large), n_topics or THESIS_TOPICS)
            else:
                topics = _default_topics(counts, n_topics, _count_topics(strengths, len(tokens)), seed)
        return cls(vocabulary, topics, idf, axes / strengths), counts

    def __len__(self) -> int:
        return len(self.distributions)

    @cached_property
    def divergences(self) -> np.ndarray:
        """Shape (K, K): the JSD between the topics' word distributions."""
        return jensen_shannon(self.distributions, self.distributions)

    def counts(self, texts: Sequence[str]) -> sparse.csr_array:
        return self.vocabulary.counts(openings(texts))

    def mixtures(self, texts: Sequence[str]) -> Iterator[np.ndarray]:
        """The texts' topic mixtures, in blocks of rows."""
        texts = as_texts(texts)
        with progress.step("Assigning topics", len(texts)) as advance:
            for start in range(0, max(len(texts), 1), POOL):
                block = mixtures(self.counts(texts[start : start + POOL]), self.distributions)
                advance(len(block))
                yield block

    def assign(self, texts: Sequence[str]) -> np.ndarray:
        """Each text's top topic, judged by that text alone."""
        return np.concatenate([block.argmax(axis=1) for block in self.mixtures(texts)])

    def words(self, topic: int, count: int = 8) -> list[str]:
        """The topic's likeliest words. A Chinese character is left out where a pair that holds it is likely too."""
        shares = self.distributions[topic]
        likeliest = np.argsort(-shares, kind="stable")[: 3 * count]
        # Every word has some chance in every topic, which would pad the list of a topic that has few.
        ranked = [self.vocabulary.words[word] for word in likeliest if shares[word] > shares[likeliest[0]] / 100]
        return [word for word in ranked if len(word) > 1 or sum(word in other for other in ranked) == 1][:count]


def pick(texts: Sequence[str], indices: np.ndarray) -> list[str]:
    return [texts[index] for index in indices.tolist()]


def _sample(size: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(size)[:POOL]


def openings(texts: Sequence[str]) -> Tokens:
    return tokenise(text[:MOST_CHARACTERS] for text in texts)


def _default_topics(counts: sparse.csr_array, asked: int | None, found: int, seed: int) -> np.ndarray:
    """Where many documents say nothing ("n/a", "Don't know"), topic 0 is theirs, and has their words if any.

    It comes first because a document with no known word has equal shares, and so goes to the first topic.
    """
    is_large = large_documents(counts)
    in_small = counts.T @ (~is_large | (counts.sum(axis=1) < 2)).astype(np.float32)
    is_theirs = in_small >= 0.8 * counts.sum(axis=0)
    is_silent = counts @ (~is_theirs).astype(np.float32) == 0
    learnt = np.flatnonzero(is_large & ~is_silent)
    if asked == 1 or not len(learnt) or is_silent.sum() < max(5, LEAST_NON_ANSWERS * len(is_silent)):
        return refined_topics(counts[np.flatnonzero(is_large)], asked or found, seed=seed)[0]
    others, _ = refined_topics(counts[learnt], asked - 1 if asked else max(found - 1, min(found, 3)), seed=seed)
    own = in_small * is_theirs
    return np.vstack([own / max(own.sum(), 1), others], dtype=others.dtype)


def _count_topics(strengths: np.ndarray, n_documents: int) -> int:
    """As many topics as there are directions that stand out from the rest, but few enough to fill groups."""
    clear = int((strengths > 1.5 * np.median(strengths)).sum()) if len(strengths) else 0
    return min(max(clear, 3), int(n_documents**0.5) // 2 + 1)
