"""What a fitted sLDA does, however it was trained: counts to topic mixtures, and mixtures to a number or a class."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from ato.models.slda import inference
from ato.models.topics.tags import TakesCounts

DEFAULT_TOPICS = 20


class SupervisedTopics(TransformerMixin, BaseEstimator):
    """An estimator on count matrices, (documents, words).

    Attributes:
        topics_: Each topic's Dirichlet parameters λ, (words, topics).
        alpha_: The Dirichlet prior of a document's mixture.
        coef_: The response's weights: (topics,) for numbers scaled to variance 1, (classes, topics) for classes.
    """

    topics_: np.ndarray
    alpha_: float
    coef_: np.ndarray
    # `PredictsNumbers` and `PredictsClasses` supply these.
    _learn_scale: Callable[..., None]
    _targets: Callable[..., np.ndarray]
    _default_topics: Callable[..., int]

    def transform(self, X: Any) -> np.ndarray:
        """Topic mixtures, (documents, topics)."""
        check_is_fitted(self)
        return inference.mixtures(self._counts(X), self.topics_, self.alpha_)

    @property
    def components_(self) -> np.ndarray:
        """Each topic's word distribution, (topics, words)."""
        return (self.topics_ / self.topics_.sum(axis=0)).T

    def _counts(self, X: Any) -> sparse.csr_array:
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        check_non_negative(X, type(self).__name__)
        return sparse.csr_array(X)

    def _labelled(self, X: Any, y: Any, *, reset: bool = True) -> tuple[sparse.csr_array, np.ndarray]:
        numeric = isinstance(self, RegressorMixin)
        checked, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64, y_numeric=numeric, reset=reset)
        check_non_negative(checked, type(self).__name__)
        if not numeric:
            check_classification_targets(y)
        return sparse.csr_array(checked), y


class PredictsNumbers(TakesCounts, RegressorMixin, SupervisedTopics):
    def predict(self, X: Any) -> np.ndarray:
        return self.predict_mixtures(self.transform(X))

    def predict_mixtures(self, mixtures: np.ndarray) -> np.ndarray:
        return self.mean_ + self.spread_ * (mixtures @ self.coef_)

    def _learn_scale(self, y: np.ndarray) -> None:
        self.mean_, self.spread_ = float(y.mean()), float(y.std()) or 1.0

    def _targets(self, y: np.ndarray) -> np.ndarray:
        return (y.astype(float) - self.mean_) / self.spread_

    def _default_topics(self) -> int:
        return DEFAULT_TOPICS


class PredictsClasses(TakesCounts, ClassifierMixin, SupervisedTopics):
    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(self.transform(X) @ self.coef_.T, axis=1)

    def _learn_scale(self, y: np.ndarray) -> None:
        self.classes_ = np.unique(y)

    def _targets(self, y: np.ndarray) -> np.ndarray:
        if not np.isin(y, self.classes_).all():
            raise ValueError("y has a class that the first call did not: name them all in `classes`.")
        return np.searchsorted(self.classes_, y).astype(float)

    def _default_topics(self) -> int:
        return max(DEFAULT_TOPICS, 2 * len(self.classes_))
