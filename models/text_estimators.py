"""Any `--model`, the default stack included, as a scikit-learn estimator on raw texts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from numbers import Number
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from ato.corpus.codebook import Codebook, read_codebook
from ato.corpus.errors import AtoError
from ato.corpus.labels import read_labels
from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spellings.prelabels import read_prelabels
from ato.corpus.tables.table import Table
from ato.models.codes import are_codes
from ato.models.features import CorpusFeatures
from ato.models.inputs import COLLECTIONS, as_column, as_texts, is_missing, one_each
from ato.models.learning import Forecast, learn
from ato.models.stack.members import Member
from ato.runtime import limits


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
        """`unlabelled` texts improve the corpus features. Texts of one group are held out together in calibration."""
        texts, seed = as_texts(X), self.random_state
        self.codebook_ = self._read_codebook()
        rows, known = _labelled([None] * len(texts) if y is None else y, len(texts), may_be_none=bool(self.codebook_))
        if groups is not None:
            names = one_each(groups, "groups", len(texts))
            groups = [("row", row) if is_missing(names[row]) else names[row] for row in rows]
        self.corpus_ = CorpusFeatures.fit(texts + as_texts(unlabelled), self.encoder, self.n_topics, seed)
        features = self.corpus_.transform([texts[row] for row in rows])
        labels, scale = self._encode(known, y)
        if scale.kind is Kind.RATING and are_codes(self.corpus_, features, known, scale, seed):
            labels, scale = list(map(str, labels)), Scale(Kind.CLASS, tuple(map(str, scale.choices)), open=True)
        self.scale_ = scale
        if (answers := self._answers(prelabels, len(texts))) is not None:
            features = features.with_prelabels([answers[row] for row in rows])
        self.learner_ = learn(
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
        return self

    def forecast(self, X: Iterable[str], prelabels: Any = None) -> Forecast:
        check_is_fitted(self, "learner_")
        if prelabels is not None and self.learner_.prelabels is None:
            raise AtoError("This model was fitted without prelabels. Give them to fit too.")
        features = self.corpus_.transform(as_texts(X))
        return self.learner_.forecast(features.with_prelabels(self._answers(prelabels, len(features))))

    def predict(self, X: Iterable[str], prelabels: Any = None) -> Any:
        raise NotImplementedError

    def score(self, X: Iterable[str], y: Any, sample_weight: Any = None, prelabels: Any = None) -> float:
        """Accuracy or R², on the rows that have a label. A multi-label answer is right only as a whole."""
        texts = as_texts(X)
        rows, known = _labelled(y, len(texts))
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        if prelabels is not None:
            answers = one_each(prelabels, "prelabels", len(texts))
            prelabels = [answers[row] for row in rows]
        return float(self._score(known, self.predict([texts[row] for row in rows], prelabels), weights))

    def _read_codebook(self) -> Codebook | None:
        return None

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
        return r2_score(_numbers(known), predicted, sample_weight=weights)

    def _encode(self, known: list[Any], y: Any) -> tuple[list[Label], Scale]:
        return _numbers(known).tolist(), Scale(Kind.NUMBER)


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
        forecast = self.forecast(X, prelabels)
        if self.layout_ == "single":
            return self.classes_[np.asarray(forecast.probabilities).argmax(axis=1)]
        answers: list[Any] = forecast.labels
        ticks = [[choice in answer for choice in forecast.choices] for answer in answers]
        if self.layout_ == "lists":
            return [list(compress(self.classes_.tolist(), row)) for row in ticks]
        return np.array(ticks, dtype=int).reshape(-1, len(self.classes_))

    def predict_proba(self, X: Iterable[str], prelabels: Any = None) -> np.ndarray:
        """A single class's probabilities sum to one. Those of `forecast` leave room for classes not yet seen."""
        chances = np.asarray(self.forecast(X, prelabels).probabilities)
        return chances / chances.sum(axis=1, keepdims=True) if self.layout_ == "single" else chances

    def _score(self, known: list[Any], predicted: Any, weights: np.ndarray | None) -> float:
        form: Any = {"single": lambda label: label, "lists": _classes_of, "matrix": list}[self.layout_]
        return np.average([form(a) == form(b) for a, b in zip(known, predicted, strict=True)], weights=weights)

    def _encode(self, known: list[Any], y: Any) -> tuple[list[Label], Scale]:
        if _is_matrix(known, y):
            self.layout_, self.classes_ = "matrix", np.array(getattr(y, "columns", range(len(known[0]))))
            answers = [list(compress(self.classes_.tolist(), row)) for row in known]
        elif self.codebook_:
            return self._encode_by_codebook(known)
        elif any(isinstance(label, COLLECTIONS) for label in known):
            answers = list(map(_classes_of, known))  # type: ignore[arg-type]
            self.layout_, self.classes_ = "lists", _distinct([name for answer in answers for name in answer])
        else:
            self.layout_, self.classes_ = "single", _distinct(known)
            spelling: Any = float if self.classes_.dtype.kind in "iuf" else str
            kind = Kind.RATING if spelling is float else Kind.CLASS
            return list(map(spelling, known)), Scale(
                kind, tuple(map(spelling, self.classes_.tolist())), open=spelling is str
            )
        names = {name: str(name) for name in self.classes_.tolist()}
        if len(set(names.values())) < max(len(self.classes_), 1):
            raise AtoError("The labels name no class, or two columns have one name. Give each class its own name.")
        labels: list[Label] = [tuple(sorted(names[name] for name in answer)) for answer in answers]
        return labels, Scale(Kind.MULTI, tuple(names.values()))

    def _encode_by_codebook(self, known: list[Any]) -> tuple[list[Label], Scale]:
        """Every class of the codebook, spelled as the labels spell theirs."""
        is_multi = any(isinstance(label, COLLECTIONS) for label in known)
        table = as_column([_classes_of(label) for label in known] if is_multi else known, "y", len(known))
        try:
            read = read_labels(table, "y", Kind.MULTI if is_multi else Kind.CLASS, codebook=self.codebook_)
        except AtoError as error:
            raise AtoError(str(error).replace("name it with --unlabelled", "give None")) from None
        spelled = {name: read.write((name,))[0] if is_multi else read.write(name) for name in read.scale.choices}
        classes = np.array(list(spelled.values()))
        rising = np.argsort(classes, kind="stable")
        self.layout_, self.classes_ = "lists" if is_multi else "single", classes[rising]
        labels = [label for label in read.values if label is not None]
        if len(labels) < len(known):
            raise AtoError(
                f"The label {known[read.values.index(None)]!r} is not in the codebook. For no label, give None."
            )
        choices: Any = tuple(read.scale.choices[place] for place in rising)
        return labels, replace(read.scale, choices=choices)

    def _read_codebook(self) -> Codebook | None:
        if self.codebook is None or isinstance(self.codebook, Codebook):
            return self.codebook
        if isinstance(self.codebook, str | PathLike):
            return read_codebook(Path(self.codebook).expanduser())
        if isinstance(self.codebook, Mapping) or hasattr(self.codebook, "columns"):
            return read_codebook(_codebook_table(self.codebook))
        return Codebook.from_names(map(str, self.codebook))

    def _answers(self, prelabels: Any, n_texts: int) -> list[Label | None] | None:
        if prelabels is not None and self.layout_ == "matrix":
            rows = dict(zip(*_labelled(prelabels, n_texts, may_be_none=True), strict=True))
            prelabels = [
                list(compress(self.scale_.choices, rows[row])) if row in rows else None for row in range(n_texts)
            ]
        return super()._answers(prelabels, n_texts)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _codebook_table(codebook: Any) -> Table:
    """A DataFrame, or a dict of names and descriptions, as the table that a file would give."""
    if isinstance(codebook, Mapping):
        if any(isinstance(value, (*COLLECTIONS, Mapping)) for value in codebook.values()):
            raise AtoError("A dict as a codebook gives each name its description. For more, give a DataFrame.")
        columns, rows = ["name", "description"], list(codebook.items())
    else:
        # After `set_index("name")` the index is a column too.
        frame = codebook.reset_index() if getattr(getattr(codebook, "index", None), "name", None) else codebook
        columns, rows = list(map(str, frame.columns)), np.asarray(frame, dtype=object).tolist()
    cells = [[None if is_missing(cell) else cell for cell in row] for row in rows]
    return Table(Path("codebook"), columns, [dict(zip(columns, row, strict=True)) for row in cells])


def _labelled(y: Any, n_texts: int, may_be_none: bool = False) -> tuple[list[int], list[Any]]:
    """The rows that have a label, and their labels. An empty list is a label: no class applies."""

    def is_label(label: Any) -> bool:
        return not (len(label) and all(map(is_missing, label)) if isinstance(label, COLLECTIONS) else is_missing(label))

    labels = one_each(y, "labels", n_texts)
    rows = [row for row, label in enumerate(labels) if is_label(label)]
    if not rows and not may_be_none:
        raise AtoError("Every label is missing. Label some rows first.")
    return rows, [labels[row] for row in rows]


def _is_matrix(known: list[Any], y: Any) -> bool:
    """Rows of equal length that hold only zeros and ones."""
    if not known or not all(
        isinstance(row, list | tuple | np.ndarray) and len(row) == len(known[0]) > 1 for row in known
    ):
        return False
    cells = [cell for row in known for cell in row]
    if not all(is_missing(cell) or cell in (0, 1) for cell in cells):
        if hasattr(y, "columns") and not any(isinstance(cell, str) for cell in cells):
            raise AtoError("A table of labels needs 0 or 1 in each cell, and a column for each class.")
        return False
    if any(map(is_missing, cells)):
        raise AtoError("A row of the labels is partly missing. Fill it with zeros, or leave all of it empty.")
    return True


def _classes_of(label: Any) -> set[Any]:
    return {name for name in label if not is_missing(name)} if isinstance(label, COLLECTIONS) else {label}


def _distinct(classes: list[Any]) -> np.ndarray:
    if all(isinstance(name, str) for name in classes):
        return np.array(sorted(map(str, set(classes))))
    if not all(isinstance(name, Number | np.bool_) for name in classes):
        raise AtoError("Give the classes all as strings or all as numbers.")
    if (_numbers(classes) * 4 % 1).any():
        raise AtoError("These labels are quantities, not classes. Use TextRegressor.")
    return np.unique(classes)


def _numbers(labels: list[Any]) -> np.ndarray:
    try:
        numbers = np.array([float(label) for label in labels])
    except (TypeError, ValueError) as error:
        raise AtoError(f"A label is not a number ({error}). For classes, use TextClassifier.") from error
    if np.abs(numbers).max() > limits.LABEL:
        raise AtoError(f"A label is beyond {limits.LABEL:g}. Correct it, or use a larger unit.")
    return numbers
