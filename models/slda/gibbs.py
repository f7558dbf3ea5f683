"""sLDA by tomotopy's collapsed Gibbs sampler, the baseline of both papers. It needs the `gibbs` extra.

Only the sampler's counts and weights are kept, so a fitted model predicts, and is stored, without tomotopy.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import log_expit, softmax

from ato.corpus.errors import import_extra
from ato.models.slda.base import PredictsClasses, PredictsNumbers, SupervisedTopics


def spell_out(counts: sparse.csr_array) -> list[list[str]]:
    """Each document as tomotopy takes it: its column numbers as words, repeated by their counts rounded up."""
    repeats = np.ceil(counts.data).astype(np.intp)
    words = list(map(str, np.repeat(counts.indices, repeats).tolist()))
    starts = np.append(0, repeats.cumsum())[counts.indptr]
    return [words[first:last] for first, last in pairwise(starts)]


class _Sampled(SupervisedTopics):
    """Gibbs-sampled sLDA.

    Args:
        n_topics: K. By default 20, or two for each class where that is more.
        alpha, eta: The Dirichlet priors of a document's mixture and of a topic.
        weight_variance: The variance of the normal prior on the response's weights.
        n_sweeps: How often each word's topic is drawn.
    """

    _RESPONSE: str
    _responses: Callable[..., np.ndarray]

    def __init__(
        self,
        n_topics: int | None = None,
        *,
        alpha: float = 0.1,
        eta: float = 0.01,
        weight_variance: float = 100.0,
        n_sweeps: int = 200,
        random_state: int | None = 0,
    ) -> None:
        self.n_topics = n_topics
        self.alpha = alpha
        self.eta = eta
        self.weight_variance = weight_variance
        self.n_sweeps = n_sweeps
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        tomotopy = import_extra("tomotopy", "gibbs")
        X, y = self._labelled(X, y)
        self._learn_scale(y)
        responses = self._responses(y)
        n_topics = self._default_topics() if self.n_topics is None else self.n_topics
        sampler = tomotopy.SLDAModel(
            k=n_topics,
            vars=[self._RESPONSE] * responses.shape[1],
            alpha=self.alpha,
            eta=self.eta,
            nu_sq=self.weight_variance,
            seed=int(np.random.default_rng(self.random_state).integers(2**31)),
        )
        sampler.optim_interval = 0
        for words, response in zip(spell_out(X), responses.tolist(), strict=True):
            if words:
                sampler.add_doc(words, response)
        self.alpha_ = float(self.alpha)
        self.topics_ = np.full((X.shape[1], n_topics), float(self.eta))
        weights = np.zeros((responses.shape[1], n_topics))
        if len(sampler.docs):
            # With more workers the draws are not repeatable.
            sampler.train(self.n_sweeps, workers=1)
            seen = [sampler.get_topic_word_dist(topic, normalize=False) for topic in range(n_topics)]
            self.topics_[list(map(int, sampler.used_vocabs))] = np.transpose(seen)
            weights[:] = sampler.get_regression_coef()
        self.coef_ = weights[0] if isinstance(self, PredictsNumbers) else weights
        return self


class GibbsSLDARegressor(PredictsNumbers, _Sampled):
    """Gibbs-sampled sLDA with a Gaussian response."""

    _RESPONSE = "l"

    def _responses(self, y: np.ndarray) -> np.ndarray:
        return self._targets(y)[:, None]


class GibbsSLDAClassifier(PredictsClasses, _Sampled):
    """Gibbs-sampled sLDA with one logistic response for each class: tomotopy has no softmax."""

    _RESPONSE = "b"

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(log_expit(self.transform(X) @ self.coef_.T), axis=1)

    def _responses(self, y: np.ndarray) -> np.ndarray:
        return (self._targets(y)[:, None] == np.arange(len(self.classes_))).astype(float)
