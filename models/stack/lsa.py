"""Texts as short dense vectors, from what the unlabelled corpus shows about which words go together."""

import numpy as np
from scipy import sparse

from ato.models.formulas import Formula, formula, linear
from ato.models.nystrom import Nystrom
from ato.models.topics.algebra import coarse_rows, leading_eigenvectors, single, unit_rows

RANK = 160
PASSES = 2
HALF_WEIGHT_RANK = 40
LANDMARKS = 256
LANDMARK_DOCUMENTS = 5
LANDMARK_POOL = 2_000


def fit_lsa(words: sparse.csr_array, rng: np.random.Generator) -> dict[str, Formula]:
    """Three views of a text, made from its "words".

    "usage" is latent semantic analysis in which every word's vector has length one, so that rare words count in full.
    In "subject", a word's vector is the mean of its documents' usage, and is long only if they share a subject.
    "regions" are the features of a Gaussian kernel on subjects.
    """
    values, vectors = leading_eigenvectors(lambda dense: words.T @ (words @ dense), words.shape[1], RANK, PASSES, rng)
    # The first direction only says how common a word is. Later ones fade out, so no cut-off has to be tuned.
    fading = single(1 / (values[1:] * np.hypot(1, np.arange(1, len(values)) / HALF_WEIGHT_RANK)))
    usage = _embedding(unit_rows(vectors[:, 1:] * fading), words)
    subject = _embedding(words.T @ usage.evaluate({"words": words}) / words.sum(axis=0)[:, None], words)
    pool = subject.evaluate({"words": words[rng.permutation(words.shape[0])[:LANDMARK_POOL]]})
    kernel = Nystrom.fit(_landmarks(pool), width=1.0, jitter=1e-3)
    likeness = formula("gaussian_kernel", "subject", landmarks=kernel.landmarks, width=kernel.width)
    return {"usage": usage, "subject": subject, "regions": linear(likeness, kernel.whitening)}


def _embedding(word_vectors: np.ndarray, words: sparse.csr_array) -> Formula:
    vectors = coarse_rows(single(word_vectors))
    return formula("embed", "words", vectors=vectors, centre=single(words.sum(axis=0) @ vectors / words.shape[0]))


def _landmarks(subjects: np.ndarray) -> np.ndarray:
    """Each is the mean direction of a few neighbours, so that a model holds no one document's vector."""
    count = min(LANDMARK_DOCUMENTS, len(subjects))
    seeds = subjects[: min(LANDMARKS, len(subjects) // 2 + 1)]
    nearest = np.argpartition(-(seeds @ subjects.T), count - 1, axis=1)[:, :count]
    return unit_rows(subjects[nearest].sum(axis=1))
