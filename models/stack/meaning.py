"""Texts as short dense vectors, from what the unlabelled corpus shows about which words go together."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ato.models.topics.algebra import leading_eigenvectors, single, unit_rows

RANK = 160
PASSES = 2
HALF_WEIGHT_RANK = 40
LANDMARKS = 256


@dataclass(frozen=True)
class Meaning:
    """Latent semantic analysis in which every word's vector has length one, so that rare words count in full.

    Attributes:
        word_vectors: Shape (words, r).
        centre: The corpus's mean vector.
        landmarks: Shape (l, r): the vectors of some documents.
        whitener: Shape (l, l): turns likeness to the landmarks into features of a Gaussian kernel (Nyström's method).
    """

    word_vectors: np.ndarray
    centre: np.ndarray
    landmarks: np.ndarray
    whitener: np.ndarray

    @classmethod
    def fit(cls, words: sparse.csr_array, rng: np.random.Generator) -> Self:
        values, vectors = leading_eigenvectors(
            lambda dense: words.T @ (words @ dense), words.shape[1], RANK, PASSES, rng
        )
        # The first direction only says how common a word is. Later ones fade out, so no cut-off has to be tuned.
        ranks = np.arange(1, len(values))
        word_vectors = unit_rows(vectors[:, 1:] * single(1 / (values[1:] * np.hypot(1, ranks / HALF_WEIGHT_RANK))))
        centre = single(words.sum(axis=0) @ word_vectors / max(words.shape[0], 1))
        landmarks = unit_rows(words[rng.permutation(words.shape[0])[:LANDMARKS]] @ word_vectors - centre)
        spectrum, rotation = np.linalg.eigh(_likeness(landmarks, landmarks).astype(float))
        return cls(word_vectors, centre, landmarks, single(rotation / np.sqrt(np.abs(spectrum) + 1e-3)))

    def transform(self, words: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """Each text's vector, and its place among the landmarks. A text with no known word gets the zero vector."""
        vectors = unit_rows(words @ self.word_vectors - self.centre)
        vectors[np.diff(words.indptr) == 0] = 0
        return vectors, _likeness(vectors, self.landmarks) @ self.whitener


def _likeness(vectors: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    return np.exp(vectors @ landmarks.T - 1)
