"""TF-IDF weights of words, stems and word pairs. Stop words stay: "not" matters."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ato.corpus.counts import Vocabulary
from ato.corpus.tokens import Tokens
from ato.models.topics.algebra import single

MOST_WORDS = 60_000
MOST_PHRASES = 300_000
STEM_LETTERS = 5
SMALL_CORPUS = 1_000


@dataclass(frozen=True)
class Terms:
    """The words and word pairs of a corpus.

    Attributes:
        stems: The first letters that several words share. They join the forms of a word in any language with spaces.
        pairs: Rising; a pair's number is its first word's column times the number of words, plus its second word's.
        word_rarity, pair_rarity: The logarithm of the inverse document frequency.
    """

    words: Vocabulary
    stems: Vocabulary
    pairs: np.ndarray
    word_rarity: np.ndarray
    pair_rarity: np.ndarray

    @classmethod
    def fit(cls, tokens: Tokens) -> Self:
        # A term of one document links nothing, but a small corpus may be only the start of a project.
        least = 1 if len(tokens) < SMALL_CORPUS else 2
        documents = tokens.owners()
        kept, word_rarity = _widely_used(documents, tokens.ids, len(tokens), least, MOST_WORDS)
        columns = np.full(len(tokens.words), -1)
        columns[kept] = np.arange(len(kept))
        found = _pairs(documents, columns[tokens.ids], len(kept))
        pairs, pair_rarity = _widely_used(*found, len(tokens), least, MOST_PHRASES)
        beginnings = Counter(word[:STEM_LETTERS] for word in tokens.words if word.isalpha())
        shared = [stem for stem, n_words in beginnings.items() if n_words > 1]
        columns = _look_up(Vocabulary(shared), (word[:STEM_LETTERS] for word in tokens.words))[tokens.ids]
        used, stem_rarity = _widely_used(documents[columns >= 0], columns[columns >= 0], len(tokens), least, MOST_WORDS)
        words, stems = Vocabulary([tokens.words[word] for word in kept]), Vocabulary([shared[stem] for stem in used])
        return cls(words, stems, pairs, np.concatenate([word_rarity, stem_rarity]), pair_rarity)

    def transform(self, tokens: Tokens) -> tuple[sparse.csr_array, sparse.csr_array]:
        """Shapes (documents, words + stems) and (documents, pairs), with rows of length one."""
        columns = _look_up(self.words, tokens.words)[tokens.ids]
        stems = _look_up(self.stems, (word[:STEM_LETTERS] for word in tokens.words))[tokens.ids]
        documents = tokens.owners()
        known, stemmed = columns >= 0, stems >= 0
        entries = (
            np.append(documents[known], documents[stemmed]),
            np.append(columns[known], stems[stemmed] + len(self.words)),
        )
        words = _weigh(*entries, len(tokens), self.word_rarity)
        documents, pairs = _pairs(documents, columns, len(self.words))
        # Searching in rising order stays in the processor's cache, and is several times faster.
        pairs, documents, uses = _tally(pairs, documents, len(tokens))
        columns = np.searchsorted(self.pairs, pairs)
        known = columns < len(self.pairs)
        known[known] = self.pairs[columns[known]] == pairs[known]
        documents, columns = (np.repeat(array[known], uses[known]) for array in (documents, columns))
        return words, _weigh(documents, columns, len(tokens), self.pair_rarity)


def _look_up(vocabulary: Vocabulary, words: Iterable[str]) -> np.ndarray:
    index = vocabulary.index
    return np.array([index.get(word, -1) for word in words], dtype=np.int64)


def _pairs(documents: np.ndarray, columns: np.ndarray, n_words: int) -> tuple[np.ndarray, np.ndarray]:
    whole = (documents[1:] == documents[:-1]) & (columns[1:] >= 0) & (columns[:-1] >= 0)
    return documents[1:][whole], (columns[:-1] * n_words + columns[1:])[whole]


def _tally(major: np.ndarray, minor: np.ndarray, n_minor: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each distinct pair of numbers, in rising order, and its count."""
    bits = n_minor.bit_length()
    keys, counts = np.unique(major.astype(np.int64) << bits | minor, return_counts=True)
    return keys >> bits, keys & (2**bits - 1), counts


def _widely_used(
    documents: np.ndarray, terms: np.ndarray, n_documents: int, least: int, most: int
) -> tuple[np.ndarray, np.ndarray]:
    terms, spread = np.unique(_tally(terms, documents, n_documents)[0], return_counts=True)
    kept = np.flatnonzero(spread >= least)
    kept = np.sort(kept[np.argsort(-spread[kept], kind="stable")[:most]])
    return terms[kept], single(np.log((n_documents + 2) / (spread[kept] + 1)))


def _weigh(documents: np.ndarray, columns: np.ndarray, n_documents: int, rarity: np.ndarray) -> sparse.csr_array:
    documents, columns, uses = _tally(documents, columns, len(rarity))
    weights = (1 + np.log(single(uses))) * rarity[columns]
    weights /= single(np.sqrt(np.bincount(documents, weights**2)))[documents]
    starts = np.searchsorted(documents, np.arange(n_documents + 1)).astype(np.int32)
    return sparse.csr_array((weights, columns.astype(np.int32), starts), shape=(n_documents, len(rarity)))
