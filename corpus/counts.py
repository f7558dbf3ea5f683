"""Tokens to a matrix of word counts, pruned as in the thesis's table 3.2."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from ato.corpus.text.stop_words import find_stop_words
from ato.corpus.tokens import Tokens

COMMON_SHARE = 0.75
MOST_WORDS = 50_000
SMALL_DOCUMENT = 5


@dataclass(frozen=True)
class Vocabulary:
    """The words that count, the most widely used first. It is empty if the corpus has no telling word."""

    words: list[str]

    @classmethod
    def fit(cls, tokens: Tokens, *, rare: int | None = None, common: int | None = None, stop: bool = True) -> Self:
        """Choose the words of a corpus.

        Args:
            rare: Drop words that are in this many documents or fewer. The default grows with the square root of the
                corpus: 1 for 30 documents, the thesis's 5 for 20,000, and 35 for a million.
            common: Drop words that are in this many documents or more. The default is over three quarters of them.
            stop: Whether to drop stop words.
        """
        rare = max(1, int(len(tokens) ** 0.5 / 28)) if rare is None else rare
        common = int(COMMON_SHARE * len(tokens)) + 1 if common is None else common
        columns = np.arange(len(tokens.words), dtype=np.int32)
        if stop:
            columns[find_stop_words(tokens)] = -1
        documents = np.bincount(_count(tokens, columns, len(columns)).indices, minlength=len(columns))
        kept = np.flatnonzero((documents > rare) & (documents < common))
        kept = kept[np.argsort(-documents[kept], kind="stable")][:MOST_WORDS]
        return cls([tokens.words[word] for word in kept.tolist()])

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}

    def counts(self, tokens: Tokens) -> sparse.csr_array:
        """Shape (documents, words), float32. Every document has its row, however few of its words are known."""
        index = self.index
        return _count(tokens, np.array([index.get(word, -1) for word in tokens.words], dtype=np.int32), len(self))


def large_documents(counts: sparse.csr_array, small: int | None = None) -> np.ndarray:
    """Mark the documents to learn topics from: those with more than `small` words after pruning.

    The default is the thesis's 5, lowered for a corpus of short texts so that most of it stays.
    """
    lengths = counts.sum(axis=1)
    if small is None:
        small = min(SMALL_DOCUMENT, int(np.median(lengths)) // 3) if len(lengths) else 0
    return lengths > small


def idf(documents: np.ndarray, n_documents: int) -> np.ndarray:
    """The inverse document frequency, which is above zero, of terms that are each in so many `documents`."""
    return np.log((n_documents + 1) / (documents + 0.5), dtype=np.float32)


def column_idf(counts: sparse.csr_array) -> np.ndarray:
    return idf(np.bincount(counts.indices, minlength=counts.shape[1]), counts.shape[0])


def tf_idf(counts: sparse.csr_array, idf: np.ndarray) -> sparse.csr_array:
    """Sublinear TF-IDF, in rows of length one."""
    weights = (1 + np.log(counts.data)) * idf[counts.indices]
    lengths = np.sqrt(sparse.csr_array((weights**2, counts.indices, counts.indptr), counts.shape).sum(axis=1))
    weights /= np.repeat(lengths, np.diff(counts.indptr))
    return sparse.csr_array((weights, counts.indices, counts.indptr), counts.shape)


def _count(tokens: Tokens, columns: np.ndarray, width: int) -> sparse.csr_array:
    """Count each token in the column that `columns` gives its word; -1 leaves it out."""
    found = columns.take(tokens.ids)
    kept = np.flatnonzero(found >= 0)
    starts = np.searchsorted(kept, tokens.starts).astype(np.int32)
    counts = sparse.csr_array((np.ones(len(kept), np.float32), found.take(kept), starts), shape=(len(tokens), width))
    counts.sum_duplicates()
    return counts
