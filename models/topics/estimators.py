"""Anchor-word models as scikit-learn estimators. Their input is a matrix of word counts, documents by words."""

from typing import Any, Self

import numpy as np
from scipy import sparse, special
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from ato.corpus.errors import AtoError
from ato.models.topics.anchors import anchor_topics, supervised_topics
from ato.models.topics.cooccurrence import Cooccurrence, WordSpace
from ato.models.topics.heads import BayesianRidge, gaussian_process_features
from ato.models.topics.mixtures import mixtures
from ato.models.topics.refined import refined_topics
from ato.models.topics.tags import TakesCounts

CORPUS_SMOOTHING = 5.0
COUNTS: dict[str, Any] = {"accept_sparse": "csr", "dtype": np.float32}


class _TopicModel(TransformerMixin, BaseEstimator):
    n_topics: int
    random_state: int | None
    components_: np.ndarray

    def transform(self, X: Any) -> np.ndarray:
        """Each document's topic mixture, of shape (n, K)."""
        check_is_fitted(self)
        return mixtures(self._counts(validate_data(self, X, reset=False, **COUNTS)), self.components_)

    def _counts(self, X: Any) -> sparse.csr_array:
        check_scalar(self.n_topics, "n_topics", (int, np.integer), min_val=1)
        check_non_negative(X, type(self).__name__)
        counts = sparse.csr_array(X, copy=sparse.issparse(X) and not X.has_canonical_format)
        counts.sum_duplicates()
        return counts

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class AnchorTopics(TakesCounts, _TopicModel):
    """Unsupervised topics from anchor words.

    Args:
        n_topics: K. The model has fewer if the words span fewer.
        refine: Whether to denoise the words first and run EM afterwards. Without, it is Arora et al.'s algorithm.

    Attributes:
        components_: Shape (K, V): each topic's distribution over words.
        anchors_: Each topic's anchor word.
    """

    def __init__(self, n_topics: int = 20, *, refine: bool = True, random_state: int | None = 0) -> None:
        self.n_topics = n_topics
        self.refine = refine
        self.random_state = random_state

    def fit(self, X: Any, y: None = None) -> Self:
        counts = self._counts(validate_data(self, X, **COUNTS))
        if self.refine:
            self.components_, self.anchors_ = refined_topics(counts, self.n_topics, seed=self._seed())
        else:
            self.components_, self.anchors_ = anchor_topics(Cooccurrence(counts), self.n_topics)
        return self


class _SupervisedAnchors(_TopicModel):
    def __init__(
        self, n_topics: int = 20, *, head: str = "ridge", smoothing: float | None = None, random_state: int | None = 0
    ) -> None:
        self.n_topics = n_topics
        self.head = head
        self.smoothing = smoothing
        self.random_state = random_state

    def _fit_topics(self, X: Any, targets: np.ndarray, unlabelled: Any) -> np.ndarray:
        """Learn the topics, and return the labelled documents' features for the head."""
        if self.head not in ("ridge", "gp", "sparse-gp"):
            raise AtoError(f"There is no head {self.head!r}. Use 'ridge', 'gp' or 'sparse-gp'.")
        counts, corpus = self._counts(X), unlabelled
        if corpus is not None and not isinstance(corpus, WordSpace):
            others = self._counts(validate_data(self, unlabelled, reset=False, ensure_min_samples=0, **COUNTS))
            corpus = WordSpace.fit(sparse.vstack([counts, others], format="csr"), seed=self._seed())
        usual = 0.0 if corpus is None else CORPUS_SMOOTHING
        self.components_, self.anchors_ = supervised_topics(
            counts, targets, self.n_topics, corpus=corpus, smoothing=usual if self.smoothing is None else self.smoothing
        )
        shares = mixtures(counts, self.components_)
        self.kernel_ = None
        if self.head != "ridge":
            rng = np.random.default_rng(self._seed())
            self.kernel_ = gaussian_process_features(shares, rng, exact=self.head == "gp")
        return self._features(shares)

    def _features(self, shares: np.ndarray) -> np.ndarray:
        return shares if self.kernel_ is None else self.kernel_.transform(shares)


class SupervisedAnchorRegressor(TakesCounts, RegressorMixin, _SupervisedAnchors):
    """Supervised anchor words for regression (the thesis's section 2.6).

    Args:
        n_topics: K. The model has fewer if the words span fewer.
        head: What predicts the label from a topic mixture: "ridge", "gp" for a Gaussian process, or "sparse-gp" for
            one that keeps no training document's mixture.
        smoothing: Imagined uses of every word at the mean label. By default none, as in the thesis, or 5 if `fit`
            is given unlabelled documents.

    Attributes:
        components_, anchors_: As in `AnchorTopics`.
    """

    def fit(self, X: Any, y: Any, unlabelled: Any = None) -> Self:
        """Q comes from `X` alone, or also from `unlabelled`: more counts, or the whole corpus's `WordSpace`."""
        X, y = validate_data(self, X, y, y_numeric=True, **COUNTS)
        y = y.astype(float)
        self.low_, self.span_ = float(y.min()), float(np.ptp(y))
        scaled = (y - self.low_) / (self.span_ or 1.0)
        self.ridge_ = BayesianRidge.fit(self._fit_topics(X, np.column_stack([scaled, 1 - scaled]), unlabelled), scaled)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """Labels within the range of the training labels and, if asked, their standard deviations."""
        return self.predict_mixtures(self.transform(X), return_std)

    def predict_mixtures(self, shares: np.ndarray, return_std: bool = False) -> Any:
        """`predict`, for documents that have been through `transform`."""
        features = self._features(shares)
        labels = self.low_ + self.span_ * self.ridge_.predict(features).clip(0, 1)
        if not return_std:
            return labels
        variance = self.ridge_.variance(features)
        if self.kernel_ is not None:  # what the landmarks cannot see keeps its prior variance
            variance += self.ridge_.prior_variance * np.maximum(1 - (features**2).sum(axis=1), 0)
        return labels, self.span_ * np.sqrt(variance)


class SupervisedAnchorClassifier(TakesCounts, ClassifierMixin, _SupervisedAnchors):
    """Supervised anchor words for classes (the thesis's section 2.5), under a logistic link.

    It has the arguments and attributes of `SupervisedAnchorRegressor`, and `classes_`.
    """

    def fit(self, X: Any, y: Any, unlabelled: Any = None) -> Self:
        """Q comes from `X` alone, or also from `unlabelled`: more counts, or the whole corpus's `WordSpace`."""
        X, y = validate_data(self, X, y, **COUNTS)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        features = self._fit_topics(X, codes[:, None] == np.arange(len(self.classes_)), unlabelled)
        self.coef_, self.intercept_ = np.zeros((len(self.classes_), features.shape[1])), np.zeros(len(self.classes_))
        if len(self.classes_) > 1:
            fitted = LogisticRegression(C=10, tol=1e-3, max_iter=500).fit(features, codes)
            # Two classes get one row of weights, for the second.
            self.coef_[-len(fitted.coef_) :], self.intercept_[-len(fitted.coef_) :] = fitted.coef_, fitted.intercept_
        return self

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> np.ndarray:
        return special.softmax(self._features(self.transform(X)) @ self.coef_.T + self.intercept_, axis=1)
