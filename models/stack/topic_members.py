"""Members that fit supervised topics. Their features have seen the labels, so they are refitted for every fold."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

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
    def fit(cls, features: Features, targets: np.ndarray, *, numeric: bool, n_topics: int | None) -> Self:
        stride = 1 + len(targets) // MOST_LABELS
        counts, targets = features.views["counts"][::stride], targets[::stride]
        columns = (targets - targets.min(axis=0)) / (np.ptp(targets, axis=0) + 1e-9)
        if numeric:
            columns = np.column_stack([columns[:, 0], 1 - columns[:, 0]])
        topics = supervised_topics(counts, columns, n_topics or DEFAULT_TOPICS, smoothing=SMOOTHING)[0]
        shares = mixtures(counts, topics)
        design = shares - shares.mean(axis=0)
        coefficients = np.linalg.solve(design.T @ design + PENALTY * np.eye(len(topics)), design.T @ targets)
        return cls(topics, shares.mean(axis=0), coefficients)

    def scores(self, features: Features) -> np.ndarray:
        return (mixtures(features.views["counts"], self.topics) - self.centre) @ self.coefficients


@dataclass(frozen=True)
class PapersModel:
    """One of the papers' estimators. A regressor scores the first target only.

    Attributes:
        steps: The transformers from texts to the report's features; none for the thesis's word counts.
        centre: The mean target, which a score is measured from.
    """

    steps: list[Any]
    estimator: Any
    centre: np.ndarray

    @classmethod
    def fit(
        cls, features: Features, targets: np.ndarray, *, name: str, numeric: bool, corpus: CorpusFeatures, seed: int
    ) -> Self:
        from ato.models.estimators import make_estimator
        from ato.models.slda.phrases import BestFeatures, PhraseCounts

        model = MODELS[name]
        labels = targets[:, 0] if numeric else targets.argmax(axis=1)
        steps, counts = [], features.views["counts"]
        if model.phrases:
            phrases = PhraseCounts()
            if (found := phrases.fit_transform(features.views["texts"])).nnz:
                best = BestFeatures().fit(found, labels)
                steps, counts = [phrases, best], best.transform(found)
        unlabelled = corpus.word_space if model.family == "anchor" else corpus.counts
        extras = {"unlabelled": unlabelled} if model.uses_corpus else {}
        estimator = make_estimator(name, numeric, corpus.n_topics, seed).fit(counts, labels, **extras)
        return cls(steps, estimator, targets.mean(axis=0))

    def scores(self, features: Features) -> np.ndarray:
        counts = features.views["texts" if self.steps else "counts"]
        for step in self.steps:
            counts = step.transform(counts)
        scores = np.zeros((len(features), len(self.centre)))
        if hasattr(self.estimator, "classes_"):
            scores[:, self.estimator.classes_] = self.estimator.predict_proba(counts)
            return scores - self.centre
        scores[:, 0] = self.estimator.predict(counts) - self.centre[0]
        return scores
