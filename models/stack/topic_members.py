"""Members that fit supervised topics. Their features have seen the labels, so they are refitted for every fold."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ato.corpus.scale import Kind
from ato.models.features import CorpusFeatures, Features
from ato.models.registry import MODELS
from ato.models.topics.anchors import supervised_topics
from ato.models.topics.mixtures import mixtures

DEFAULT_TOPICS = 16
SMOOTHING = 3.0
PENALTY = 1.0
MOST_LABELS = 5_000


@dataclass(frozen=True)
class Anchors:
    """Supervised anchor words under a ridge, for targets of any kind."""

    topics: np.ndarray
    centre: np.ndarray
    coefficients: np.ndarray

    @classmethod
    def fit(cls, features: Features, targets: np.ndarray, n_topics: int | None) -> Self:
        stride = 1 + len(targets) // MOST_LABELS
        counts, targets = features.views["counts"][::stride], targets[::stride]
        columns = (targets - targets.min(axis=0)) / (np.ptp(targets, axis=0) + 1e-9)
        if columns.shape[1] == 1:
            columns = np.hstack([columns, 1 - columns])
        topics = supervised_topics(counts, columns, n_topics or DEFAULT_TOPICS, smoothing=SMOOTHING)[0]
        shares = mixtures(counts, topics)
        design = shares - shares.mean(axis=0)
        coefficients = np.linalg.solve(design.T @ design + PENALTY * np.eye(len(topics)), design.T @ targets)
        return cls(topics, shares.mean(axis=0), coefficients)

    def scores(self, features: Features) -> np.ndarray:
        return (mixtures(features.views["counts"], self.topics) - self.centre) @ self.coefficients


@dataclass(frozen=True)
class PapersModel:
    """One of the papers' estimators.

    Attributes:
        centre: The mean target, which a score is measured from.
        columns: The target column of each class that the estimator has seen; None for a regressor.
    """

    estimator: Any
    centre: np.ndarray
    columns: np.ndarray | None

    @classmethod
    def fit(
        cls, features: Features, targets: np.ndarray, *, name: str, kind: Kind, corpus: CorpusFeatures, seed: int
    ) -> Self:
        from ato.models.estimators import make_estimator

        numeric = kind is not Kind.CLASS
        estimator = make_estimator(name, numeric, corpus.n_topics, seed)
        unlabelled = corpus.word_space if MODELS[name].family == "anchor" else corpus.counts
        estimator.fit(
            features.views["counts"],
            targets[:, 0] if numeric else targets.argmax(axis=1),
            **({"unlabelled": unlabelled} if MODELS[name].uses_corpus else {}),
        )
        return cls(estimator, targets.mean(axis=0), None if numeric else estimator.classes_)

    def scores(self, features: Features) -> np.ndarray:
        counts = features.views["counts"]
        if self.columns is None:
            return self.estimator.predict(counts)[:, None] - self.centre
        chances = np.zeros((len(features), len(self.centre)))
        chances[:, self.columns] = self.estimator.predict_proba(counts)
        return chances - self.centre
