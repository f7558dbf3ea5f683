"""The papers' models as the papers used them: bare estimators on word counts, with no calibration."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ato.corpus.counts import Vocabulary, large_documents
from ato.corpus.errors import AtoError
from ato.corpus.scale import Label
from ato.corpus.tokens import tokenise
from ato.models.features import Features
from ato.models.papers import PapersModel
from ato.models.selection.corpora import N_DRAWS, Prediction, TextCorpus
from ato.models.topics.algebra import distributions
from ato.models.topics.cooccurrence import WordSpace
from ato.models.topics.mixtures import PRIOR


class Counted:
    """A corpus as word counts, to which the papers' models are fitted."""

    def __init__(self, given: TextCorpus) -> None:
        tokens = tokenise(given.texts)
        counts = Vocabulary.fit(tokens).counts(tokens)
        if not counts.nnz:
            raise AtoError(f"The texts share no words that the model {given.model} can use. Give --model auto.")
        self._given, self.counts = given, counts[large_documents(counts)]
        self._features = Features({"counts": counts, "texts": np.array(given.texts, dtype=object)})

    @cached_property
    def word_space(self) -> WordSpace:
        return WordSpace.fit(self.counts, seed=self._given.seed)

    def fit(self, rows: np.ndarray, labels: Sequence[Label], seed: int) -> "FittedEstimator":
        given, views, numeric = self._given, self._features[rows].views, self._given.scale.is_numeric
        model = PapersModel.fit(given.model, views, np.array(labels), self, numeric, given.n_topics, seed)
        return FittedEstimator(model, self._features, np.array(given.scale.choices))


@dataclass(frozen=True)
class FittedEstimator:
    model: PapersModel
    features: Features
    choices: np.ndarray

    @property
    def topics(self) -> np.ndarray:
        return self.model.estimator.components_

    def counts(self, rows: np.ndarray) -> sparse.csr_array:
        return self.model.counts(self.features[rows].views)

    def mixtures(self, rows: np.ndarray) -> np.ndarray:
        return self.model.estimator.transform(self.counts(rows))

    def predict(self, rows: np.ndarray) -> Prediction:
        estimator, counts = self.model.estimator, self.counts(rows)
        if not hasattr(estimator, "classes_"):
            return Prediction(estimates=estimator.predict(counts))
        seen, chances = estimator.classes_, estimator.predict_proba(counts)
        every = chances @ (seen[:, None] == self.choices)
        return Prediction(seen[chances.argmax(axis=1)].tolist(), probabilities=every)

    def draws(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Predictions from mixtures drawn from each document's Dirichlet posterior, as a Gibbs chain would give."""
        evidence = self.mixtures(rows) * self.counts(rows).sum(axis=1)[:, None] + PRIOR
        drawn = rng.gamma(evidence.repeat(N_DRAWS, axis=0)) + 1e-30
        return self.model.estimator.predict_mixtures(distributions(drawn)).reshape(len(rows), N_DRAWS)
