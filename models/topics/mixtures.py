"""Documents' topic mixtures, and topics re-estimated from them, by expectation-maximisation (EM)."""

import numpy as np
from scipy import sparse

from ato.corpus.compiled import kernel
from ato.models.topics.algebra import distributions, parts

PRIOR = 0.1
"""Imagined tokens of every topic in every document."""

LANES = 8


def mixtures(counts: sparse.csr_array, topics: np.ndarray, *, steps: int = 8) -> np.ndarray:
    """Each document's share of each topic, of shape (n, K), for `topics` of shape (K, V).

    A document with no word that the topics know gets equal shares.
    """
    by_word = _padded(topics.T)
    weights = np.ones((counts.shape[0], by_word.shape[1]), dtype=np.float32)
    _infer(*parts(counts), by_word, weights, steps, PRIOR, np.empty(by_word.shape[1], np.float32), by_word[:0])
    return distributions(weights[:, : len(topics)])


def reestimate(counts: sparse.csr_array, topics: np.ndarray, passes: int) -> tuple[np.ndarray, np.ndarray]:
    """Improve topics of shape (K, V) by passes of EM. Returns them and the documents' mixtures."""
    size = len(topics)
    by_word = _padded(topics.T)
    weights = np.ones((counts.shape[0], by_word.shape[1]), dtype=np.float32)
    for done in range(passes):
        pulls = np.zeros_like(by_word)
        _infer(*parts(counts), by_word, weights, 1 if done else 3, PRIOR, np.empty(by_word.shape[1], np.float32), pulls)
        by_word *= pulls
        by_word += np.float32(1e-4)
        by_word /= by_word.sum(axis=0)
        by_word[:, size:] = 0
    return np.ascontiguousarray(by_word[:, :size].T), distributions(weights[:, :size])


def _padded(by_word: np.ndarray) -> np.ndarray:
    """Add empty topics to fill the last vector instruction."""
    padded = np.zeros((len(by_word), -(-by_word.shape[1] // LANES) * LANES), dtype=np.float32)
    padded[:, : by_word.shape[1]] = by_word
    return padded


@kernel
def _infer(
    starts: np.ndarray,
    words: np.ndarray,
    uses: np.ndarray,
    by_word: np.ndarray,
    weights: np.ndarray,
    steps: int,
    prior: float,
    pull: np.ndarray,
    word_pulls: np.ndarray,
) -> None:
    """Update each document's topic `weights`; at the last step, add the likelihood's gradient to any `word_pulls`."""
    size = by_word.shape[1]
    for document in range(len(starts) - 1):
        for step in range(steps):
            learning = step == steps - 1 and len(word_pulls) > 0
            for k in range(size):
                pull[k] = 0
            for entry in range(starts[document], starts[document + 1]):
                word = np.uint32(words[entry])
                chance = np.float32(1e-20)
                for k in range(size):
                    chance += by_word[word, k] * weights[document, k]
                ratio = uses[entry] / chance
                for k in range(size):
                    pull[k] += ratio * by_word[word, k]
                if learning:
                    for k in range(size):
                        word_pulls[word, k] += ratio * weights[document, k]
            for k in range(size):
                weights[document, k] = weights[document, k] * pull[k] + np.float32(prior)
