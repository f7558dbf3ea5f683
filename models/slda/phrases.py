"""The features of the sLDA report: stems, their bigrams and trigrams, and the 20,000 best of them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
import Stemmer
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_selection import SelectorMixin, chi2
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from ato.corpus.stop_words import find_stop_words
from ato.corpus.tokens import Tokens, tokenise

# Three stems' numbers share one 64-bit key.
BITS = 21
LABEL_BINS = 5


class PhraseCounts(TransformerMixin, BaseEstimator):
    """Texts to counts of stems and of runs of stems. Stop words are left out, and a run reaches across them.

    Args:
        language: The language of the Snowball stemmer, or None to leave words whole.
        longest: The most stems in a run: 1, 2 or 3.
        least_documents: Keep what is in at least this many documents.
    """

    def __init__(self, language: str | None = "english", *, longest: int = 3, least_documents: int = 2) -> None:
        self.language = language
        self.longest = longest
        self.least_documents = least_documents

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        if self.longest not in (1, 2, 3):
            raise ValueError(f"longest is {self.longest}: give 1, 2 or 3.")
        tokens = tokenise(X)
        stop = find_stop_words(tokens)
        words = np.array(tokens.words, dtype=object)
        self.stop_words_ = words[stop].tolist()
        self.stems_ = list(dict.fromkeys(self._stem(words[~stop].tolist())))[: 2**BITS - 1]
        self.__dict__.pop("_numbers", None)
        rows, keys = self._runs(tokens)
        keys, columns = np.unique(keys, return_inverse=True)
        counts = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), (len(tokens), len(keys)))
        self.keys_ = keys[np.bincount(counts.indices, minlength=len(keys)) >= self.least_documents]
        return self

    def transform(self, X: Iterable[str]) -> sparse.csr_array:
        check_is_fitted(self)
        tokens = tokenise(X)
        rows, keys = self._runs(tokens)
        columns = np.searchsorted(self.keys_, keys)
        known = columns < len(self.keys_)
        known[known] = self.keys_[columns[known]] == keys[known]
        entries = np.ones(known.sum(), np.float32), (rows[known].astype(np.int32), columns[known].astype(np.int32))
        return sparse.csr_array(entries, (len(tokens), len(self.keys_)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        runs = (self.keys_[:, None] >> [2 * BITS, BITS, 0]) & (2**BITS - 1)
        return np.array([" ".join(self.stems_[n - 1] for n in run if n) for run in runs.tolist()], dtype=object)

    @cached_property
    def _numbers(self) -> tuple[dict[str, int], set[str]]:
        return {stem: number for number, stem in enumerate(self.stems_, 1)}, set(self.stop_words_)

    def _stem(self, words: list[str]) -> list[str]:
        return Stemmer.Stemmer(self.language, 0).stemWords(words) if self.language else words

    def _runs(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """The document and the key of every run of known stems."""
        numbers, stop = self._numbers
        pairs = zip(tokens.words, self._stem(tokens.words), strict=True)
        stems = np.array([-1 if word in stop else numbers.get(stem, 0) for word, stem in pairs], np.int64)[tokens.ids]
        rows = tokens.owners()[stems >= 0]
        stems = stems[stems >= 0]
        keys, whole = stems, stems > 0
        found = [(rows[whole], keys[whole])]
        for shift in range(1, self.longest):
            keys = keys[:-1] << BITS | stems[shift:]
            whole = whole[:-1] & (stems[shift:] > 0) & (rows[shift:] == rows[:-shift])
            found.append((rows[shift:][whole], keys[whole]))
        return np.concatenate([rows for rows, _ in found]), np.concatenate([keys for _, keys in found])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class BestFeatures(SelectorMixin, BaseEstimator):
    """The `n_features` columns of counts that depend most on the label, by χ². Labels that are floats go in 5 bins."""

    def __init__(self, n_features: int = 20_000) -> None:
        self.n_features = n_features

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr")
        check_non_negative(X, type(self).__name__)
        if y.dtype.kind == "f" and len(np.unique(y)) > LABEL_BINS:
            y = np.searchsorted(np.quantile(y, np.arange(1, LABEL_BINS) / LABEL_BINS), y)
        scores = np.nan_to_num(chi2(X, np.unique(y, return_inverse=True)[1])[0], nan=-1)
        self.support_ = np.zeros(X.shape[1], dtype=bool)
        self.support_[np.argsort(-scores, kind="stable")[: self.n_features]] = True
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
