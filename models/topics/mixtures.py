"""Documents' topic mixtures, and topics re-estimated from them, by expectation-maximisation (EM)."""

from functools import reduce

import numpy as np
from scipy import sparse

from ato.models.topics.algebra import distributions, parts
from ato.runtime.compiled import kernel
from ato.runtime.cores import by_rows

PRIOR = 0.1
"""Imagined tokens of every topic in every document."""

STEPS, LEARNING_STEPS = 8, 3
LANES = 8


def mixtures(counts: sparse.csr_array, topics: np.ndarray) -> np.ndarray:
    """Each document's share of each topic, of shape (n, K), for `topics` of shape (K, V).

    A document with no word that the topics know gets equal shares.
    """
    weights, _ = _expect(counts, _padded(topics.T), STEPS, learning=False)
    return distributions(weights[:, : len(topics)])


def reestimate(counts: sparse.csr_array, topics: np.ndarray, passes: int) -> np.ndarray:
    """Improve topics of shape (K, V) by passes of EM.

    Each pass infers the mixtures afresh in few steps. Mixtures left to converge would hold the topics where they are.
    """
    size = len(topics)
    by_word = _padded(topics.T)
    for _ in range(passes):
        by_word *= _expect(counts, by_word, LEARNING_STEPS, learning=True)[1]
        by_word[:, :size] += np.float32(1e-4)
        by_word /= np.maximum(by_word.sum(axis=0), 1e-12)
    return np.ascontiguousarray(by_word[:, :size].T)


def _expect(counts: sparse.csr_array, by_word: np.ndarray, steps: int, learning: bool) -> tuple[np.ndarray, np.ndarray]:
    """The documents' topic weights and, if `learning`, the likelihood's gradient in `by_word`."""
    starts, words, uses = parts(counts)
    weights = np.ones((counts.shape[0], by_word.shape[1]), dtype=np.float32)

    def infer(start: int, stop: int) -> np.ndarray:
        pull = np.empty(by_word.shape[1], np.float32)
        word_pulls = np.zeros_like(by_word if learning else by_word[:0])
        _infer(starts[start : stop + 1], words, uses, by_word, weights[start:stop], steps, pull, word_pulls)
        return word_pulls

    return weights, reduce(np.add, by_rows(infer, len(weights)))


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
                weights[document, k] = weights[document, k] * pull[k] + np.float32(PRIOR)
