"""Any `--model`, the default stack included, as a scikit-learn estimator on raw texts."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from ato.corpus.codebook import Codebook
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spellings.prelabels import read_prelabels
from ato.models.codes import are_codes
from ato.models.features import CHUNK_DOCUMENTS, CorpusFeatures
from ato.models.inputs import as_column, as_numbers, as_texts, is_missing, labelled_rows, one_each
from ato.models.layouts import as_codebook, classes_of, read_classes
from ato.models.learning import Forecast, learn
from ato.models.resemblance.adjusting import for_unlabelled
from ato.models.stack.members import Member

log = logging.getLogger(__name__)


class _TextModel(BaseEstimator):
    """Texts are a list, a Series or a DataFrame with one column. A row whose label is missing is unlabelled.

    Fitted, it has `corpus_` and `learner_`; `learner_.quality` holds its figures on held-out labels.

    `prelabels` are another model's answers, one for each text and in the form of the labels; any may be missing. Given
    to `fit`, they show how far to follow that model, and `learner_.prelabels` says how good it and the blend are.

    Args:
        members: The caller's own, which join those of `model`.
    """

    def __init__(
        self,
        model: str = "auto",
        *,
        members: Sequence[Member] = (),
        encoder: str | None = None,
        n_topics: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.model = model
        self.members = members
        self.encoder = encoder
        self.n_topics = n_topics
        self.random_state = random_state

    def fit(
        self, X: Iterable[str], y: Any = None, unlabelled: Iterable[str] = (), groups: Any = None, prelabels: Any = None
    ) -> Self:
        """Texts of one group are held out together in calibration.

        `unlabelled` texts, like those with no label, improve the corpus features. They also stand for the texts to be
        predicted: if the labelled ones are unlike them, there is no score for them and the confidence is lowered.
        """
        texts, more, seed = as_texts(X), as_texts(unlabelled), self.random_state
        self.codebook_ = as_codebook(getattr(self, "codebook", None))
        rows, known = labelled_rows([None] * len(texts) if y is None else y, len(texts), bool(self.codebook_))
        if groups is not None:
            names = one_each(groups, "groups", len(texts))
            groups = [("row", row) if is_missing(names[row]) else names[row] for row in rows]
        self.corpus_ = CorpusFeatures.fit(texts + more, self.encoder, self.n_topics, seed)
        labelled = [texts[row] for row in rows]
        features = self.corpus_.transform(labelled)
        labels, scale = self._encode(known, y)
        if scale.kind is Kind.RATING and are_codes(self.corpus_, features, known, scale, seed):
            labels, scale = list(map(str, labels)), Scale(Kind.CLASS, tuple(map(str, scale.choices)), open=True)
        self.scale_ = scale
        if (answers := self._answers(prelabels, len(texts))) is not None:
            features = features.with_prelabels([answers[row] for row in rows])
        learner = learn(
            self.corpus_,
            features,
            labels,
            scale,
            model=self.model,
            members=self.members,
            codebook=self.codebook_,
            groups=groups,
            seed=seed,
        )
        if wild := [row for row, label in zip(rows, labels, strict=True) if label in learner.quality.wild]:
            log.warning("The labels at positions %s are far from every other, so they are not learnt from.", wild)
        rest, seen = sorted(set(range(len(texts))).difference(rows)), set(texts)
        others = [texts[row] for row in rest] + [text for text in more if text not in seen]
        theirs = [answers[row] for row in rest] if answers and len(rest) == len(others) else None
        self.learner_ = for_unlabelled(learner, self.corpus_, scale, labelled, others, seed, theirs)
        return self

    def forecast(self, X: Iterable[str], prelabels: Any = None) -> Forecast:
        return Forecast.concatenate(list(self._forecasts(X, prelabels)))

    def _forecasts(self, X: Iterable[str], prelabels: Any) -> Iterator[Forecast]:
        """A chunk of the texts at a time, since their features take far more room than the answers."""
        check_is_fitted(self, "learner_")
        if prelabels is not None and self.learner_.prelabels is None:
            raise AtoError("This model was fitted without prelabels. Give them to fit too.")
        texts = as_texts(X)
        answers = self._answers(prelabels, len(texts))
        chunks = (slice(start, start + CHUNK_DOCUMENTS) for start in range(0, max(len(texts), 1), CHUNK_DOCUMENTS))
        features = (self.corpus_.transform(texts[rows]).with_prelabels(answers and answers[rows]) for rows in chunks)
        return map(self.learner_.forecast, features)

    def predict(self, X: Iterable[str], prelabels: Any = None) -> Any:
        raise NotImplementedError

    def score(self, X: Iterable[str], y: Any, sample_weight: Any = None, prelabels: Any = None) -> float:
        """Accuracy or R², on the rows that have a label. A multi-label answer is right only as a whole."""
        texts = as_texts(X)
        rows, known = labelled_rows(y, len(texts))
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        if prelabels is not None:
            answers = one_each(prelabels, "prelabels", len(texts))
            prelabels = [answers[row] for row in rows]
        return float(self._score(known, self.predict([texts[row] for row in rows], prelabels), weights))

    def _answers(self, prelabels: Any, n_texts: int) -> list[Label | None] | None:
        if prelabels is None:
            return None
        return read_prelabels(as_column(prelabels, "prelabels", n_texts), "prelabels", self.scale_, self.codebook_)

    def _score(self, known: list[Any], predicted: Any, weights: np.ndarray | None) -> float:
        raise NotImplementedError

    def _encode(self, known: list[Any], y: Any) -> tuple[list[Label], Scale]:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class TextRegressor(RegressorMixin, _TextModel):
    score = _TextModel.score

    def predict(self, X: Iterable[str], prelabels: Any = None) -> np.ndarray:
        return np.asarray(self.forecast(X, prelabels).estimates)

    def _score(self, known: list[Any], predicted: Any, weights: np.ndarray | None) -> float:
        return r2_score(as_numbers(known), predicted, sample_weight=weights)

    def _encode(self, known: list[Any], y: Any) -> tuple[list[Label], Scale]:
        return as_numbers(known).tolist(), Scale(Kind.NUMBER)


class TextClassifier(ClassifierMixin, _TextModel):
    """One class for each text, or several: as a list of classes, or as a row of zeros and ones.

    Predictions have the form that the labels had. Classes that are numbers count as ordered ratings, unless
    held-out labels show them to be mere codes.

    Args:
        codebook: The classes: the path of a codebook file, a DataFrame like one, a list of names, or a dict of names
            and descriptions. With it, `fit` needs no label.

    Attributes:
        classes_: The columns of `predict_proba`. For a matrix of labels, its columns' names or numbers.
        layout_: "single", "lists" or "matrix".
    """

    score = _TextModel.score

    def __init__(
        self,
        model: str = "auto",
        *,
        codebook: str | PathLike[str] | Iterable[str] | Codebook | None = None,
        members: Sequence[Member] = (),
        encoder: str | None = None,
        n_topics: int | None = None,
        random_state: int = 0,
    ) -> None:
        super().__init__(model, members=members, encoder=encoder, n_topics=n_topics, random_state=random_state)
        self.codebook = codebook

    def predict(self, X: Iterable[str], prelabels: Any = None) -> Any:
        forecasts = self._forecasts(X, prelabels)
        if self.layout_ == "single":
            return self.classes_[np.concatenate([np.asarray(each.probabilities).argmax(axis=1) for each in forecasts])]
        answers: list[Any] = [answer for each in forecasts for answer in each.labels]
        ticks = [[choice in answer for choice in self.scale_.choices] for answer in answers]
        if self.layout_ == "lists":
            return [list(compress(self.classes_.tolist(), row)) for row in ticks]
        return np.array(ticks, dtype=int).reshape(-1, len(self.classes_))

    def predict_proba(self, X: Iterable[str], prelabels: Any = None) -> np.ndarray:
        """A single class's probabilities sum to one. Those of `forecast` leave room for classes not yet seen."""
        chances = np.concatenate([np.asarray(each.probabilities) for each in self._forecasts(X, prelabels)])
        if self.layout_ == "single":
            chances /= chances.sum(axis=1, keepdims=True)
        return chances

    def _score(self, known: list[Any], predicted: Any, weights: np.ndarray | None) -> float:
        form: Any = {"single": lambda label: label, "lists": classes_of, "matrix": list}[self.layout_]
        return np.average([form(a) == form(b) for a, b in zip(known, predicted, strict=True)], weights=weights)

    def _encode(self, known: list[Any], y: Any) -> tuple[list[Label], Scale]:
        self.layout_, self.classes_, labels, scale = read_classes(known, y, self.codebook_)
        return labels, scale

    def _answers(self, prelabels: Any, n_texts: int) -> list[Label | None] | None:
        if prelabels is not None and self.layout_ == "matrix":
            rows = dict(zip(*labelled_rows(prelabels, n_texts, may_be_none=True), strict=True))
            prelabels = [
                list(compress(self.scale_.choices, rows[row])) if row in rows else None for row in range(n_texts)
            ]
        return super()._answers(prelabels, n_texts)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags
