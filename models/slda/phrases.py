"""The features of the sLDA report: stems, their bigrams and trigrams, and the 20,000 best of them."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_selection import SelectorMixin, chi2
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from ato.corpus.counts import Vocabulary
from ato.corpus.text.stop_words import find_stop_words
from ato.corpus.tokens import tokenise
from ato.models.formulas import Formula, formula
from ato.models.formulas.reading import RUN_BITS, count_runs, find_runs, snowball, tally

SHIFTS = np.array([2 * RUN_BITS, RUN_BITS, 0])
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
        self.stop_words_ = Vocabulary(words[stop].tolist())
        self.stems_ = Vocabulary(sorted(set(snowball(words[~stop].tolist(), self.language or "")))[: 2**RUN_BITS - 1])
        rows, keys = find_runs(tokens, self.stems_, self.stop_words_, self.language or "", self.longest)
        keys, columns = np.unique(keys, return_inverse=True)
        self.keys_ = keys[np.bincount(tally(columns, rows, len(tokens))[0]) >= self.least_documents]
        spread = np.bincount(tally(tokens.ids, tokens.owners(), len(tokens))[0], minlength=len(words))
        self.shared_stop_words_ = Vocabulary(sorted(words[stop & (spread > 1)]))
        return self

    def transform(self, X: Iterable[str]) -> sparse.csr_array:
        check_is_fitted(self)
        return count_runs(X, self.stems_, self.stop_words_, self.keys_, self.language or "")

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        runs = _stem_numbers(self.keys_).tolist()
        return np.array([" ".join(self.stems_.words[n - 1] for n in run if n) for run in runs], dtype=object)

    def formula(self, columns: np.ndarray) -> Formula:
        """`transform`, for some of the columns. It holds no stem and no stop word that only one document has."""
        runs = _stem_numbers(self.keys_[columns])
        used = np.union1d(runs, [0])
        return formula(
            "count_runs",
            "texts",
            stems=Vocabulary([self.stems_.words[number - 1] for number in used[1:]]),
            stop_words=self.shared_stop_words_,
            runs=(np.searchsorted(used, runs) << SHIFTS).sum(axis=1),
            language=self.language or "",
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _stem_numbers(keys: np.ndarray) -> np.ndarray:
    """Shape (keys, 3); a shorter run starts with zeros."""
    return (keys[:, None] >> SHIFTS) & (2**RUN_BITS - 1)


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
