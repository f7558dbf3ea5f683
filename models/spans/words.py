"""Texts as one row of words, and what a corpus says of each word without any label."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import regex
from scipy import sparse

from ato.models.encoder import Encoder
from ato.models.topics.algebra import coarse_rows, unit_rows

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\p{{L}}\p{{N}}--[{_UNSPACED}]]"
WORD = regex.compile(rf"{_LETTER}[{_LETTER}\p{{M}}]*|\n|(?=\S)\X", regex.V1)
"""A run of letters and digits, a line break, or else one character as a reader sees it, such as a whole emoji."""
SENTENCE_ENDS = frozenset(["", "\n", ".", "!", "?", "。", "！", "？"])
MARGIN = 2
SAMPLE_CHARACTERS = 3_000_000
MOST_WORDS, MOST_ENCODED = 30_000, 10_000
DIMENSIONS = 32


def hashed(texts: Iterable[str]) -> np.ndarray:
    return np.fromiter((zlib.crc32(text.encode(errors="replace")) for text in texts), np.int64)


@dataclass(frozen=True)
class Words:
    """The words of some texts in a row, with `MARGIN` empty words around each text.

    Attributes:
        forms: Each distinct spelling. The first is the empty word.
        ids, starts, ends, rows: For each word, its place in `forms`, its offsets in its text, and its text's number.
    """

    texts: Sequence[str]
    forms: list[str]
    ids: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    rows: np.ndarray

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        forms, margin = {"": 0}, [(0, 0, 0)] * MARGIN
        parts = [np.array(margin)]
        for text in texts:
            found = [(forms.setdefault(word[0], len(forms)), *word.span()) for word in WORD.finditer(text)]
            parts.append(np.array(found + [(0, len(text), len(text))] * MARGIN))
        rows = np.repeat(np.arange(-1, len(texts)).clip(0), [len(part) for part in parts])
        ids, starts, ends = np.concatenate(parts).T.copy()
        return cls(texts, list(forms), ids, starts, ends, rows)

    def __len__(self) -> int:
        return len(self.ids)

    def each(self, values: Iterable[object]) -> np.ndarray:
        """From a value for each form to one for each word."""
        return np.asarray(values if isinstance(values, np.ndarray) else list(values))[self.ids]

    @cached_property
    def lowered(self) -> list[str]:
        return [form.lower() for form in self.forms]

    @cached_property
    def opens_sentence(self) -> np.ndarray:
        return np.roll(self.each(form in SENTENCE_ENDS for form in self.forms), 1)

    def covering(self, rows: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and the last word that each stretch of a text touches."""
        base, own = rows.astype(np.int64) << 32, self.rows << 32
        first = np.searchsorted(own + self.ends, base + starts, "right")
        return first, np.searchsorted(own + self.starts, base + ends) - 1


@dataclass(frozen=True)
class Lexicon:
    """The words of a corpus, in lower case. Each array has a row for each, and a last one for any other word.

    Attributes:
        least: A word, or anything else that is learnt, must be in this many documents.
        vectors: Alike for words that stand beside the same words, are in the same documents, or are spelt alike.
        habits: Two small numbers: how common the word is, and how often it has a capital inside a sentence.
    """

    words: list[str]
    least: int
    vectors: np.ndarray
    habits: np.ndarray

    @classmethod
    def fit(cls, texts: Sequence[str], encoder: Encoder | None = None, least: int = 1, seed: int = 0) -> Self:
        distinct = list(dict.fromkeys(texts))
        sample = [distinct[row] for row in np.random.default_rng(seed).permutation(len(distinct))]
        words = Words.of(sample[: np.searchsorted(np.cumsum([len(text) for text in sample]), SAMPLE_CHARACTERS) + 1])
        names, codes = np.unique(np.array(words.lowered, dtype=object), return_inverse=True)
        ids = words.each(codes)
        documents = _counts(ids, words.rows, len(names))
        spread = np.diff(documents.indptr)
        kept = np.argsort(-spread, kind="stable")[:MOST_WORDS]
        kept = np.sort(kept[spread[kept] >= least])
        beside = [_counts(ids, np.roll(ids, step), len(names)) for step in (1, -1)]
        parts = [_directions(sparse.hstack(beside, format="csr")[kept], seed), _directions(documents[kept], seed)]
        if encoder:
            parts.append(_encoded_directions(names[kept], spread[kept], encoder, seed))
        inside = ~words.opens_sentence
        capitals = np.bincount(ids, words.each(form[:1].isupper() for form in words.forms) & inside)
        uses = np.bincount(ids, inside)
        capitalised = np.where(uses, 1 + np.digitize(capitals / uses.clip(1), [0.01, 0.3, 0.7, 0.99]), 0)
        habits = np.c_[np.log2(np.bincount(ids)).clip(0, 8), capitalised][kept].astype(np.int8)
        vectors, habits = (np.pad(part, [(0, 1), (0, 0)]) for part in (np.hstack(parts, dtype=np.float32), habits))
        return cls(names[kept].tolist(), least, coarse_rows(vectors), habits)

    def places(self, words: Words) -> np.ndarray:
        return words.each(self._places.get(form, len(self.words)) for form in words.lowered)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {word: place for place, word in enumerate(self.words)}


def _counts(ids: np.ndarray, contexts: np.ndarray, size: int) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(ids), np.float32), (ids, contexts)), shape=(size, contexts.max() + 1))


def _directions(counts: sparse.csr_array, seed: int) -> np.ndarray:
    """The main directions of the words' positive pointwise mutual information with their contexts."""
    pairs, contexts = counts.tocoo(), counts.sum(axis=0) ** 0.75
    expected = counts.sum(axis=1)[pairs.row] * contexts[pairs.col] / contexts.sum()
    # A context of one word alone says nothing of which words are alike.
    is_shared = np.bincount(pairs.col)[pairs.col] > 1
    pairs.data = np.log(pairs.data / expected).clip(0) * is_shared
    pairs.data /= np.sqrt(np.bincount(pairs.row, pairs.data**2)).clip(1e-12)[pairs.row]
    return _reduced(pairs.tocsr(), seed)


def _encoded_directions(names: np.ndarray, spread: np.ndarray, encoder: Encoder, seed: int) -> np.ndarray:
    common = np.argsort(-spread, kind="stable")[:MOST_ENCODED]
    encoded = encoder.encode(names[common].tolist())
    vectors = np.zeros((len(names), encoded.shape[1]), np.float32)
    vectors[common] = encoded - encoded.sum(axis=0) / max(len(common), 1)
    return 2 * _reduced(vectors, seed, 2 * DIMENSIONS)


def _reduced(matrix: np.ndarray | sparse.csr_array, seed: int, width: int = DIMENSIONS) -> np.ndarray:
    # Every command loads this module, and scikit-learn is slow to load.
    from sklearn.utils.extmath import randomized_svd

    if min(matrix.shape) <= width:
        return np.zeros((matrix.shape[0], 1))
    directions, strengths, _ = randomized_svd(matrix, width, n_iter=3, random_state=seed)
    return unit_rows(directions * np.sqrt(strengths))
