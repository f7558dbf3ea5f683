"""The models `auto` and `ridge`, as the backend fits them. Their topics are the corpus's, found without labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from ato.corpus.scale import Kind, Label, Scale
from ato.models.calibration.numbers import COVERAGE
from ato.models.features import CorpusFeatures, Features
from ato.models.learning import Learner, learn
from ato.models.selection.corpora import N_DRAWS, Prediction, TextCorpus
from ato.models.topics.mixtures import mixtures


class Featured:
    """A corpus as features, to which the stack is fitted."""

    def __init__(self, given: TextCorpus) -> None:
        self._given, self.corpus = given, CorpusFeatures.fit(given.texts, given.encoder, given.n_topics, given.seed)
        self.features = self.corpus.transform(given.texts).with_prelabels(given.prelabels)

    def fit(self, rows: np.ndarray, labels: Sequence[Label], seed: int) -> "FittedLearner":
        given, features = self._given, self.features[rows]
        learner = learn(
            self.corpus,
            features,
            labels,
            given.scale,
            model=given.model,
            codebook=given.codebook,
            with_intervals=False,
            seed=seed,
        )
        return FittedLearner(learner, self.features, self.corpus.topics, given.scale)


@dataclass(frozen=True)
class FittedLearner:
    learner: Learner
    features: Features
    topics: np.ndarray
    scale: Scale

    def mixtures(self, rows: np.ndarray) -> np.ndarray:
        return mixtures(self.features[rows].views["counts"], self.topics)

    def predict(self, rows: np.ndarray) -> Prediction:
        forecast = self.learner.forecast(self.features[rows])
        chances = forecast.probabilities
        if self.scale.kind is Kind.SPANS:
            chances = forecast.confidence[:, None]
        elif chances is not None:
            chances = chances[:, : len(self.scale.choices)]
            chances = np.stack([chances, 1 - chances], axis=-1) if self.scale.kind is Kind.MULTI else chances
        return Prediction(forecast.labels, forecast.estimates, chances)

    def draws(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Evenly spaced quantiles of a normal with the forecast's mean and spread."""
        forecast = self.learner.forecast(self.features[rows])
        means = np.asarray(forecast.estimates)[:, None]
        if forecast.probabilities is None:
            spreads = np.diff(np.asarray(forecast.intervals)) / (2 * ndtri((1 + COVERAGE) / 2))
        else:
            spreads = np.sqrt((forecast.probabilities * (forecast.choices - means) ** 2).sum(axis=1, keepdims=True))
        return means + spreads * ndtri((np.arange(N_DRAWS) + 0.5) / N_DRAWS)
