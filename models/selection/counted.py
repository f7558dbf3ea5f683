"""The papers' models as the papers used them: bare estimators on word counts, with no calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ato.corpus.counts import Vocabulary, large_documents
from ato.corpus.errors import AtoError
from ato.corpus.scale import Label, Scale
from ato.corpus.tokens import tokenise
from ato.models.features import Features
from ato.models.papers import PapersModel
from ato.models.selection.context import N_DRAWS, Prediction
from ato.models.topics.cooccurrence import WordSpace
from ato.models.topics.mixtures import PRIOR


class Counted:
    def __init__(self, texts: Sequence[str], scale: Scale, model: str, n_topics: int | None, seed: int) -> None:
        tokens = tokenise(texts)
        counts = Vocabulary.fit(tokens).counts(tokens)
        if not counts.nnz:
            raise AtoError(f"The texts share no words that the model {model} can use. Give --model auto.")
        self.counts = counts[large_documents(counts)]
        self._features = Features({"counts": counts, "texts": np.array(texts, dtype=object)})
        self._scale, self._model, self._n_topics, self._seed = scale, model, n_topics, seed

    @cached_property
    def word_space(self) -> WordSpace:
        return WordSpace.fit(self.counts, seed=self._seed)

    def fit(self, rows: np.ndarray, labels: Sequence[Label], seed: int) -> "FittedEstimator":
        views, numeric = self._features[rows].views, self._scale.is_numeric
        model = PapersModel.fit(self._model, views, np.array(labels), self, numeric, self._n_topics, seed)
        return FittedEstimator(model, self._features, np.array(self._scale.choices))


@dataclass(frozen=True)
class FittedEstimator:
    model: PapersModel
    features: Features
    choices: np.ndarray

    @property
    def estimator(self) -> Any:
        return self.model.estimator

    @property
    def topics(self) -> np.ndarray:
        return self.estimator.components_

    def counts(self, rows: np.ndarray) -> sparse.csr_array:
        return self.model.counts(self.features[rows].views)

    def mixtures(self, rows: np.ndarray) -> np.ndarray:
        return self.estimator.transform(self.counts(rows))

    def predict(self, rows: np.ndarray) -> Prediction:
        if not hasattr(self.estimator, "classes_"):
            return Prediction(estimates=self.estimator.predict(self.counts(rows)))
        seen, chances = self.estimator.classes_, self.estimator.predict_proba(self.counts(rows))
        every = chances @ (seen[:, None] == self.choices)
        return Prediction(seen[chances.argmax(axis=1)].tolist(), probabilities=every)

    def draws(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Predictions from mixtures drawn from each document's Dirichlet posterior, as a Gibbs chain would give."""
        evidence = self.mixtures(rows) * self.counts(rows).sum(axis=1)[:, None] + PRIOR
        drawn = rng.gamma(evidence.repeat(N_DRAWS, axis=0)) + 1e-30
        return self.estimator.predict_mixtures(drawn / drawn.sum(axis=1, keepdims=True)).reshape(len(rows), N_DRAWS)
