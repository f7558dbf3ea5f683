"""Supervised LDA as scikit-learn estimators on count matrices, trained by stochastic variational inference."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse

from ato.models.slda import inference
from ato.models.slda.base import PredictsClasses, PredictsNumbers, SupervisedTopics
from ato.models.slda.responses import Gaussian, Softmax

LEAST_STEPS = 40
FIRST_WEIGHT = 5.0


class _Stochastic(SupervisedTopics):
    """Algorithm 1 of the sLDA report.

    Args:
        n_topics: K. By default 20, or two for each class where that is more.
        alpha: The Dirichlet prior of a document's mixture. By default 1 for numbers and 10 for classes.
        eta: The Dirichlet prior of a topic.
        batch_size, tau, kappa: Step t takes M = `batch_size` labelled documents, at the rate ρ = (τ + t)^-κ.
        n_passes: Passes of `fit` over the labelled documents. It makes more where these come to under 40 steps.
        n_documents: D for `partial_fit`; by default, the documents given so far.
    """

    _ALPHA: float
    _seed: Callable[..., tuple[np.ndarray, np.ndarray, Any]]

    def __init__(
        self,
        n_topics: int | None = None,
        *,
        alpha: float | None = None,
        eta: float = 0.05,
        batch_size: int = 50,
        tau: float = 10.0,
        kappa: float = 0.9,
        n_passes: int = 3,
        n_documents: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_topics = n_topics
        self.alpha = alpha
        self.eta = eta
        self.batch_size = batch_size
        self.tau = tau
        self.kappa = kappa
        self.n_passes = n_passes
        self.n_documents = n_documents
        self.random_state = random_state

    def fit(self, X: Any, y: Any, unlabelled: Any = None) -> Self:
        """Learn from counts and their labels. The counts of `unlabelled` documents shape the topics too (ssLDA)."""
        X, y = self._labelled(X, y)
        self._learn_scale(y)
        targets = self._targets(y)
        self._start(X, targets)
        passes = max(self.n_passes, -(-LEAST_STEPS // self._n_batches(len(y))))
        others = self._others(unlabelled)
        for _ in range(passes):
            self._pass(X, targets, others, len(y))
        self.n_seen_ = len(y)
        return self

    def _continue(self, X: Any, y: Any, classes: Any, unlabelled: Any) -> Self:
        first = not hasattr(self, "topics_")
        X, y = self._labelled(X, y, reset=first)
        if first:
            self._learn_scale(y if classes is None else np.asarray(classes))
            self._start(X, self._targets(y))
        self._seed_new_classes(X, self._targets(y))
        self._pass(X, self._targets(y), self._others(unlabelled), self.n_documents or self.n_seen_ + len(y))
        self.n_seen_ += len(y)
        return self

    def _start(self, counts: sparse.csr_array, targets: np.ndarray) -> None:
        self.alpha_ = self._ALPHA if self.alpha is None else float(self.alpha)
        n_topics = self._default_topics() if self.n_topics is None else self.n_topics
        if min(n_topics, self.batch_size, self.alpha_, self.eta) <= 0 or self.tau < 0 or not 0.5 <= self.kappa <= 1:
            raise ValueError("n_topics, batch_size, alpha and eta must be over 0, tau at least 0, kappa 0.5 to 1.")
        self.n_steps_ = self.n_seen_ = 0
        groups, self.owners_, self.response_ = self._seed(targets, n_topics)
        self.topics_ = self.eta + inference.seed_topics(counts, groups, self.owners_, self._rng())
        self.seeded_ = np.unique(groups)

    def _seed_new_classes(self, counts: sparse.csr_array, targets: np.ndarray) -> None:
        """Only a classifier has any."""

    def _pass(
        self, counts: sparse.csr_array, targets: np.ndarray, others: sparse.csr_array | None, n_labelled: int
    ) -> None:
        """Step through the labelled documents once. Each batch also takes as many unlabelled ones, at random."""
        rng = self._rng()
        for rows in np.array_split(rng.permutation(len(targets)), self._n_batches(len(targets))):
            batch, labels = counts[rows], targets[rows]
            stands_for: np.ndarray = np.full(len(rows), n_labelled / len(rows))
            if others is not None:
                batch = sparse.vstack([batch, others[rng.choice(others.shape[0], self.batch_size)]], format="csr")
                labels = np.append(labels, np.full(self.batch_size, np.nan))
                stands_for = np.append(stands_for, np.full(self.batch_size, others.shape[0] / self.batch_size))
            self.n_steps_ += 1
            rate = float(self.tau + self.n_steps_) ** -self.kappa
            inference.step(
                self.topics_, self.response_, batch, labels, stands_for, alpha=self.alpha_, eta=self.eta, rate=rate
            )
        self.coef_ = self.response_.weights

    def _others(self, unlabelled: Any) -> sparse.csr_array | None:
        return self._counts(unlabelled) if unlabelled is not None and np.shape(unlabelled)[0] else None

    def _n_batches(self, n_documents: int) -> int:
        return -(-n_documents // self.batch_size)

    def _rng(self) -> np.random.Generator:
        """Seeded by the step, so that a stored model goes on as the original would."""
        return np.random.default_rng(None if self.random_state is None else [self.random_state, self.n_steps_])


class SLDARegressor(PredictsNumbers, _Stochastic):
    """sLDA with a Gaussian response."""

    _ALPHA = 1.0

    def partial_fit(self, X: Any, y: Any, unlabelled: Any = None) -> Self:
        """Make one pass over more documents. The first call's labels set the scale."""
        return self._continue(X, y, None, unlabelled)

    def _seed(self, targets: np.ndarray, n_topics: int) -> tuple[np.ndarray, np.ndarray, Gaussian]:
        """Each document's group, a quantile of the labels; each topic's group; and weights to match."""
        edges = np.quantile(targets, np.arange(1, n_topics) / n_topics)
        ranks = np.searchsorted(edges, targets) + np.searchsorted(edges, targets, side="right")
        groups = np.unique(ranks, return_inverse=True)[1]
        sizes = np.bincount(groups)
        owners = inference.share_topics(sizes, n_topics)
        return groups, owners, Gaussian((np.bincount(groups, targets) / sizes)[owners])


class SLDAClassifier(PredictsClasses, _Stochastic):
    """sLDA with a softmax response."""

    _ALPHA = 10.0

    def partial_fit(self, X: Any, y: Any, classes: Any = None, unlabelled: Any = None) -> Self:
        """Make one pass over more documents. Give `classes` in the first call unless its `y` has them all."""
        return self._continue(X, y, classes, unlabelled)

    def _seed(self, targets: np.ndarray, n_topics: int) -> tuple[np.ndarray, np.ndarray, Softmax]:
        """Each document's class, each topic's class, and weights to match."""
        groups, n_classes = targets.astype(np.intp), len(self.classes_)
        owners = inference.share_topics(np.bincount(groups, minlength=n_classes), n_topics)
        return groups, owners, Softmax(FIRST_WEIGHT * (np.arange(n_classes)[:, None] == owners))

    def _seed_new_classes(self, counts: sparse.csr_array, targets: np.ndarray) -> None:
        """Start the topics of a class at its first documents: an empty topic would never win a word."""
        new = np.flatnonzero(~np.isin(targets, self.seeded_))
        groups = targets[new].astype(np.intp)
        self.topics_ += inference.seed_topics(counts[new], groups, self.owners_, self._rng())
        self.seeded_ = np.union1d(self.seeded_, groups)
