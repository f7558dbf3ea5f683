"""Words as points: the rows of Q̄, where Q̄[i, j] is the chance that a token beside word i is word j.

Q̄ is V × V and is never formed. `Cooccurrence` reaches it exactly through the counts; `WordSpace` keeps a few
coordinates a word, which drops most of the sampling noise and can be stored and used for any number of refits.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ato.models.topics.algebra import leading_eigenvectors, single, with_values

BLOCK = 128
FREQUENT = 10
"""A word used this many times as much as the mean word counts half as a column of a `WordSpace`."""

GAIN = 8
"""Denoising shortens Q̄'s rows by about this much. Undoing that keeps label columns from outweighing them."""


class Cooccurrence:
    """Q = Σ_d (h hᵀ − diag h) / (n (n − 1)) for documents with counts h and length n (Arora et al. 2013).

    Attributes:
        mass: Shape (V,): Q's row sums, in proportion to each word's probability.
        documents: Shape (V,): the number of documents in which a word has a neighbour.
    """

    def __init__(self, counts: sparse.csr_array) -> None:
        n_documents, n_words = counts.shape
        rows = np.repeat(np.arange(n_documents), np.diff(counts.indptr))
        uses = counts.data.astype(float)
        itself = np.minimum(uses, uses**2)  # the count itself, unless it is a fraction
        lengths = np.bincount(rows, uses, n_documents)
        pairs = lengths**2 - np.bincount(rows, itself, n_documents)
        weights = np.divide(1, pairs, out=np.zeros(n_documents), where=pairs > 1e-9)
        weight = weights[rows]
        self._counts = with_values(counts, single(counts.data))
        self._weights = single(weights)[:, None]
        self._diagonal = single(np.bincount(counts.indices, weight * itself, n_words))
        self.mass = single(np.bincount(counts.indices, weight * (uses * lengths[rows] - itself), n_words))
        self.documents = np.bincount(counts.indices[weight * uses > 0], minlength=n_words)
        self._inverse_mass = np.divide(1, self.mass, out=np.zeros_like(self.mass), where=self.mass > 0)

    def rows(self, words: np.ndarray) -> np.ndarray:
        """Q̄[words], of shape (len(words), V)."""
        blocks = []
        for start in range(0, len(words), BLOCK):
            block = words[start : start + BLOCK]
            columns = self._counts.T @ (self._counts[:, block].toarray() * self._weights)
            columns[block, np.arange(len(block))] -= self._diagonal[block]
            blocks.append(columns)
        rows = np.concatenate(blocks, axis=1)
        rows *= self._inverse_mass[words]
        return rows.T

    def products(self, points: np.ndarray) -> np.ndarray:
        """Each word's inner product with each row of `points`."""
        product = self._counts.T @ (self._counts @ points.T * self._weights) - self._diagonal[:, None] * points.T
        return product * self._inverse_mass[:, None]


@dataclass(frozen=True)
class WordSpace:
    """The rows of Q̄ along its leading directions.

    This Q departs from Arora et al.'s so that no one document claims a direction: counts are damped by a square
    root, a word is not its own neighbour, and a document weighs by its length.

    Attributes:
        coordinates: Shape (V, r).
        mass, documents: As in `Cooccurrence`.
    """

    coordinates: np.ndarray
    mass: np.ndarray
    documents: np.ndarray

    @classmethod
    def fit(cls, counts: sparse.csr_array, *, rank: int = 64, seed: int | None = 0) -> Self:
        n_words = counts.shape[1]
        uses = np.sqrt(single(counts.data))
        damped = with_values(counts, uses)
        lengths = np.maximum(damped.sum(axis=1), 1e-12)
        shares = uses / np.repeat(lengths, np.diff(counts.indptr))
        diagonal = single(np.bincount(counts.indices, uses * shares, n_words))[:, None]
        mass = single(np.bincount(counts.indices, uses * (1 - shares), n_words))
        scale = (1 + mass[:, None] * np.float32(n_words / FREQUENT / (mass.sum() or 1))) ** -0.5

        def scaled_product(dense: np.ndarray) -> np.ndarray:
            dense = scale * dense
            return scale * (damped.T @ (damped @ dense / lengths[:, None]) - diagonal * dense)

        _, vectors = leading_eigenvectors(scaled_product, n_words, rank, 2, np.random.default_rng(seed))
        coordinates = GAIN * vectors / scale / np.where(mass > 0, mass, np.inf)[:, None]
        return cls(coordinates, mass, np.bincount(counts.indices[(shares > 0) & (shares < 1)], minlength=n_words))

    def rows(self, words: np.ndarray) -> np.ndarray:
        return self.coordinates[words]

    def products(self, points: np.ndarray) -> np.ndarray:
        return self.coordinates @ points.T
