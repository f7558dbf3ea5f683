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
SHARPNESS = 2


@dataclass(frozen=True)
class Embedding:
    """A text's vector is the sum of its words', less the corpus's mean, at length one; zero if it has no known word."""

    word_vectors: np.ndarray
    centre: np.ndarray

    @classmethod
    def of(cls, word_vectors: np.ndarray, words: sparse.csr_array) -> Self:
        return cls(single(word_vectors), single(words.sum(axis=0) @ word_vectors / words.shape[0]))

    def transform(self, words: sparse.csr_array) -> np.ndarray:
        vectors = unit_rows(words @ self.word_vectors - self.centre)
        vectors[np.diff(words.indptr) == 0] = 0
        return vectors


@dataclass(frozen=True)
class Meaning:
    """Three views of a text.

    Attributes:
        usage: Latent semantic analysis in which every word's vector has length one, so that rare words count in full.
        subject: A word's vector is the mean of its documents' `usage`. It is long only if they share a subject.
        landmarks: Shape (l, r): the subjects of some documents.
        whitener: Shape (l, l): turns likeness to the landmarks into features of a Gaussian kernel (Nyström's method).
    """

    usage: Embedding
    subject: Embedding
    landmarks: np.ndarray
    whitener: np.ndarray

    @classmethod
    def fit(cls, words: sparse.csr_array, rng: np.random.Generator) -> Self:
        values, vectors = leading_eigenvectors(
            lambda dense: words.T @ (words @ dense), words.shape[1], RANK, PASSES, rng
        )
        # The first direction only says how common a word is. Later ones fade out, so no cut-off has to be tuned.
        fading = single(1 / (values[1:] * np.hypot(1, np.arange(1, len(values)) / HALF_WEIGHT_RANK)))
        usage = Embedding.of(unit_rows(vectors[:, 1:] * fading), words)
        subject = Embedding.of(words.T @ usage.transform(words) / words.sum(axis=0)[:, None], words)
        landmarks = subject.transform(words[rng.permutation(words.shape[0])[:LANDMARKS]])
        spectrum, rotation = np.linalg.eigh(_likeness(landmarks, landmarks).astype(float))
        return cls(usage, subject, landmarks, single(rotation / np.sqrt(np.abs(spectrum) + 1e-3)))

    def transform(self, words: sparse.csr_array) -> dict[str, np.ndarray]:
        subjects = self.subject.transform(words)
        regions = _likeness(subjects, self.landmarks) @ self.whitener
        return {"usage": self.usage.transform(words), "subject": subjects, "regions": regions}


def _likeness(vectors: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    return np.exp(SHARPNESS * (vectors @ landmarks.T - 1))
