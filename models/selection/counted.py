"""The papers' models as the papers used them: bare estimators on word counts, with no calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ato.corpus.counts import Vocabulary, large_documents
from ato.corpus.errors import AtoError
from ato.corpus.scale import Label, Scale
from ato.corpus.tokens import tokenise
from ato.models.estimators import make_estimator
from ato.models.registry import MODELS
from ato.models.selection.situation import N_DRAWS, Prediction
from ato.models.topics.cooccurrence import WordSpace
from ato.models.topics.mixtures import PRIOR


class Counted:
    def __init__(self, texts: Sequence[str], scale: Scale, model: str, n_topics: int | None, seed: int) -> None:
        tokens = tokenise(texts)
        self._counts = Vocabulary.fit(tokens).counts(tokens)
        if not self._counts.nnz:
            raise AtoError(f"The texts share no words that the model {model} can use. Give --model auto.")
        self._recipe = model, scale.is_numeric, n_topics
        self._extras: dict[str, Any] = {}
        if MODELS[model].uses_corpus:
            large = self._counts[large_documents(self._counts)]
            self._extras["unlabelled"] = WordSpace.fit(large, seed=seed) if MODELS[model].family == "anchor" else large

    def fit(self, rows: np.ndarray, labels: Sequence[Label], seed: int) -> "FittedEstimator":
        estimator = make_estimator(*self._recipe, seed).fit(self._counts[rows], np.array(labels), **self._extras)
        return FittedEstimator(estimator, self._counts)


@dataclass(frozen=True)
class FittedEstimator:
    estimator: Any
    counts: sparse.csr_array

    @property
    def topics(self) -> np.ndarray:
        return self.estimator.components_

    def mixtures(self, rows: np.ndarray) -> np.ndarray:
        return self.estimator.transform(self.counts[rows])

    def predict(self, rows: np.ndarray) -> Prediction:
        if not hasattr(self.estimator, "classes_"):
            return Prediction(estimates=self.estimator.predict(self.counts[rows]))
        probabilities = self.estimator.predict_proba(self.counts[rows])
        return Prediction(self.estimator.classes_[probabilities.argmax(axis=1)].tolist(), probabilities=probabilities)

    def draws(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Predictions from mixtures drawn from each document's Dirichlet posterior, as a Gibbs chain would give."""
        evidence = self.mixtures(rows) * self.counts[rows].sum(axis=1)[:, None] + PRIOR
        drawn = rng.gamma(evidence.repeat(N_DRAWS, axis=0)) + 1e-30
        return self.estimator.predict_mixtures(drawn / drawn.sum(axis=1, keepdims=True)).reshape(len(rows), N_DRAWS)
