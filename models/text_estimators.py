"""Any `--model`, the default stack included, as a scikit-learn estimator on raw texts."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, column_or_1d

from ato.corpus.scale import Kind, Label, Scale
from ato.models.features import CorpusFeatures
from ato.models.learning import Forecast, learn


class _TextModel(BaseEstimator):
    """Fitted, it has `corpus_` and `learner_`; `learner_.quality` holds its figures on held-out labels."""

    def __init__(
        self, model: str = "auto", *, encoder: str | None = None, n_topics: int | None = None, random_state: int = 0
    ) -> None:
        self.model = model
        self.encoder = encoder
        self.n_topics = n_topics
        self.random_state = random_state

    def fit(
        self, X: Iterable[str], y: Any, unlabelled: Iterable[str] = (), groups: Sequence[Hashable] | None = None
    ) -> Self:
        """`unlabelled` texts improve the corpus features. Texts of one group are held out together in calibration."""
        texts, y = _texts(X), column_or_1d(y, warn=True)
        check_consistent_length(texts, y)
        labels, scale = self._encode(y)
        self.corpus_ = CorpusFeatures.fit(texts + _texts(unlabelled), self.encoder, self.n_topics, self.random_state)
        features = self.corpus_.transform(texts)
        self.learner_ = learn(
            self.corpus_, features, labels, scale, model=self.model, groups=groups, seed=self.random_state
        )
        return self

    def forecast(self, X: Iterable[str]) -> Forecast:
        check_is_fitted(self)
        return self.learner_.forecast(self.corpus_.transform(_texts(X)))

    def _encode(self, y: np.ndarray) -> tuple[list[Label], Scale]:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class TextRegressor(RegressorMixin, _TextModel):
    def predict(self, X: Iterable[str]) -> np.ndarray:
        return np.asarray(self.forecast(X).estimates)

    def _encode(self, y: np.ndarray) -> tuple[list[Label], Scale]:
        return check_array(y, ensure_2d=False, dtype=float).tolist(), Scale(Kind.NUMBER)


class TextClassifier(ClassifierMixin, _TextModel):
    """Classes that are numbers count as ratings, and so as ordered. Give mere codes as strings."""

    def predict(self, X: Iterable[str]) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        return np.asarray(self.forecast(X).probabilities)

    def _encode(self, y: np.ndarray) -> tuple[list[Label], Scale]:
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        kind, spelling = (Kind.RATING, float) if y.dtype.kind in "iuf" else (Kind.CLASS, str)
        return y.astype(spelling).tolist(), Scale(kind, tuple(self.classes_.astype(spelling).tolist()))


def _texts(X: Iterable[str]) -> list[str]:
    texts = list(X)
    if isinstance(X, str) or not all(isinstance(text, str) for text in texts):
        raise ValueError("Give a sequence of texts, one for each document.")
    return texts
