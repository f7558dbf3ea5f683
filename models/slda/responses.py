"""The two responses of sLDA. Each pulls a batch's φ towards its labels, then takes a step in its own weights."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ato.models.slda import documents

PASSES = 2
PRIOR_VARIANCE = 1000.0
WEIGHT_RATE = 100.0
RIDGE = 0.1
LEAST_VARIANCE = 0.05

Array = np.ndarray


@dataclass
class Batch:
    """The documents of one step.

    Attributes:
        counts: (documents, the words that they use).
        beta: exp E[log β] of those words, (words, topics).
        phi: A row for each entry of `counts`, (entries, topics).
        targets: Each document's label, NaN for none.
    """

    counts: sparse.csr_array
    lengths: np.ndarray
    beta: np.ndarray
    alpha: float
    phi: np.ndarray
    targets: np.ndarray

    def arrays(self) -> tuple[Array, Array, Array, Array, float, Array, Array, Array]:
        """The leading arguments of the kernels."""
        rows = self.counts
        return rows.indptr, rows.indices, rows.data, self.beta, self.alpha, self.phi, self.lengths, self.targets


@dataclass
class Softmax:
    """c ~ softmax(μ z̄), with a normal prior on μ. `weights` is μ, (classes, topics)."""

    weights: np.ndarray

    def gradient(self, batch: Batch, passes: int = PASSES) -> np.ndarray:
        """Pull the batch's φ, and give the gradient in μ of its documents' bounds, summed."""
        gradient = np.zeros_like(self.weights)
        documents.pull_to_classes(*batch.arrays(), self.weights, gradient, passes)
        return gradient

    def learn(self, batch: Batch, rate: float, n_labelled: float) -> None:
        mean = self.gradient(batch) / np.isfinite(batch.targets).sum()
        step = rate * WEIGHT_RATE * self.weights.shape[1]
        # The prior's part of the step is implicit, so that it cannot overshoot when labels are few.
        self.weights = (self.weights + step * mean) / (1 + step / (PRIOR_VARIANCE * n_labelled))


@dataclass
class Gaussian:
    """y ~ N(weights · z̄, variance), for labels of mean 0 and variance 1.

    The optimum has a closed form in `moments`, the mean of E[v vᵀ] for v = (z̄, y), so a natural-gradient step is a
    running mean of them.
    """

    weights: np.ndarray
    variance: float = 1.0
    moments: np.ndarray | None = None

    def measure(self, batch: Batch, passes: int = PASSES) -> np.ndarray:
        """Pull the batch's φ, and give the moments of its labelled documents."""
        documents.pull_to_numbers(*batch.arrays(), self.weights, self.variance, passes)
        rows, known = batch.counts, np.isfinite(batch.targets)
        scale = np.repeat(known / np.maximum(batch.lengths, 1e-300), np.diff(rows.indptr))
        shares = sparse.csr_array((rows.data * scale, np.arange(rows.nnz), rows.indptr), (len(known), rows.nnz))
        means = np.column_stack([shares @ batch.phi, batch.targets])[known]
        spread = batch.phi * (rows.data * scale**2)[:, None]
        moments = means.T @ means
        moments[:-1, :-1] += np.diag(spread.sum(axis=0)) - spread.T @ batch.phi
        return moments / known.sum()

    def learn(self, batch: Batch, rate: float, n_labelled: float) -> None:
        moments = self.measure(batch)
        self.moments = moments if self.moments is None else (1 - rate) * self.moments + rate * moments
        square, cross = self.moments[:-1, :-1], self.moments[:-1, -1]
        self.weights = np.linalg.solve(square + RIDGE / n_labelled * np.eye(len(cross)), cross)
        self.variance = max(float(self.moments[-1, -1] - self.weights @ cross), LEAST_VARIANCE)
