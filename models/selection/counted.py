"""The papers' models as the papers used them: bare estimators on word counts, with no calibration."""

from collections.abc import Callable, Sequence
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
from ato.models.selection.context import N_DRAWS, Prediction
from ato.models.slda.phrases import BestFeatures, PhraseCounts
from ato.models.topics.cooccurrence import WordSpace
from ato.models.topics.mixtures import PRIOR

Counts = Callable[[np.ndarray], sparse.csr_array]


class Counted:
    def __init__(self, texts: Sequence[str], scale: Scale, model: str, n_topics: int | None, seed: int) -> None:
        tokens = tokenise(texts)
        self._counts = Vocabulary.fit(tokens).counts(tokens)
        if not self._counts.nnz:
            raise AtoError(f"The texts share no words that the model {model} can use. Give --model auto.")
        self._texts = np.array(texts, dtype=object) if MODELS[model].phrases else None
        self._choices = np.array(scale.choices)
        self._recipe = model, scale.is_numeric, n_topics
        self._extras: dict[str, Any] = {}
        if MODELS[model].uses_corpus:
            large = self._counts[large_documents(self._counts)]
            self._extras["unlabelled"] = WordSpace.fit(large, seed=seed) if MODELS[model].family == "anchor" else large

    def fit(self, rows: np.ndarray, labels: Sequence[Label], seed: int) -> "FittedEstimator":
        y = np.array(labels)
        counts = self._count_by(rows, y)
        estimator = make_estimator(*self._recipe, seed).fit(counts(rows), y, **self._extras)
        return FittedEstimator(estimator, counts, self._choices)

    def _count_by(self, labelled: np.ndarray, labels: np.ndarray) -> Counts:
        """The corpus's words or, where the model asks for them and there are any, the labelled texts' best phrases."""
        texts, phrases = self._texts, PhraseCounts()
        if texts is None or not (found := phrases.fit_transform(texts[labelled])).nnz:
            return lambda rows: self._counts[rows]
        best = BestFeatures().fit(found, labels)
        return lambda rows: best.transform(phrases.transform(texts[rows]))


@dataclass(frozen=True)
class FittedEstimator:
    estimator: Any
    counts: Counts
    choices: np.ndarray

    @property
    def topics(self) -> np.ndarray:
        return self.estimator.components_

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
