"""The words that weighed most in a prediction, for any model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ato.models.calibration.forecast import Forecast
from ato.models.encoder import Encoder
from ato.models.features import CHUNK_DOCUMENTS, Features, Reader
from ato.models.learning import Forecaster


@dataclass(frozen=True, kw_only=True)
class _BlankEncoder(Encoder):
    """A sentence encoder would take minutes over a vocabulary, so every word gets the empty text's vector."""

    vector: np.ndarray

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        return np.repeat(self.vector, len(texts), axis=0)


class Explainer:
    """Scores every word as if it were a whole text. Its weight in a text is that score times its TF-IDF there."""

    def __init__(self, corpus: Reader, learner: Forecaster) -> None:
        self._words, self._learner = corpus.words.words, learner
        empty, plain = corpus.transform([""]), corpus
        if corpus.encoder:
            plain = replace(corpus, encoder=_BlankEncoder(corpus.encoder.name, vector=empty.views["encoder"]))
        parts = [np.zeros((0, learner.blend.width))]
        for start in range(0, len(self._words), CHUNK_DOCUMENTS):
            alone = plain.transform(self._words[start : start + CHUNK_DOCUMENTS])
            parts.append(learner.blend.scores(alone))
        self._scores = np.concatenate(parts) - learner.blend.scores(empty)

    def words(self, features: Features, forecast: Forecast, count: int) -> list[list[str]]:
        """For each text, up to `count` of its words that speak for the predicted label, the weightiest first."""
        view = features.views["words"][:, : len(self._words)]
        directions = self._learner.response.targets(forecast.labels)
        if forecast.estimates is not None:
            directions[:, 1:] = 0
        found = []
        for direction, (start, end) in zip(directions, pairwise(view.indptr.tolist()), strict=True):
            columns = view.indices[start:end]
            weights = view.data[start:end] * (self._scores[columns] @ direction)
            best = np.argsort(-weights, kind="stable")[:count]
            found.append([self._words[column] for column in columns[best[weights[best] > 0]].tolist()])
        return found
