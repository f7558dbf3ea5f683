"""Ridge and Gaussian-process regression on topic mixtures, as Bayesian linear models on two kinds of feature."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ato.models.nystrom import Nystrom
from ato.models.topics.algebra import distributions

MOST_LANDMARKS = 300
BLENDED = 3
PENALTIES = np.logspace(-4, 3, 29)


def gaussian_process_features(points: np.ndarray, rng: np.random.Generator, *, exact: bool = True) -> Nystrom:
    """A linear model on these is the exact Gaussian process, up to `MOST_LANDMARKS` training points.

    If not `exact`, each landmark is a random blend of a few points, so that the model holds no one document's mixture.
    """
    landmarks = points[rng.permutation(len(points))[:MOST_LANDMARKS]].astype(float)
    width = max(8 * float(landmarks.var(axis=0).sum()), 1e-6)  # four times the mean squared distance
    if not exact:
        picks = rng.random((MOST_LANDMARKS, len(landmarks))).argsort(axis=1)[:, :BLENDED]
        shares = distributions(rng.uniform(1, 2, picks.shape))
        landmarks = np.einsum("lp,lpk->lk", shares, landmarks[picks])
    return Nystrom.fit(landmarks, width, jitter=1e-6)


@dataclass(frozen=True)
class BayesianRidge:
    """A ridge whose penalty and noise have the greatest marginal likelihood.

    Attributes:
        spread: Its product with its transpose is the weights' posterior covariance.
        noise: The variance of a label around the fitted function.
        prior_variance: The variance of each weight before any label.
    """

    centre: np.ndarray
    mean: float
    weights: np.ndarray
    spread: np.ndarray
    noise: float
    prior_variance: float

    @classmethod
    def fit(cls, features: np.ndarray, labels: np.ndarray) -> Self:
        centre, mean = features.mean(axis=0, dtype=float), float(labels.mean())
        features, labels = features - centre, labels - mean
        values, directions = np.linalg.eigh(features.T @ features)
        signal = directions.T @ (features.T @ labels)
        precisions = np.maximum(values, 0) + PENALTIES[:, None]
        freedom = max(len(labels) - 1, 1)
        noises = np.maximum(labels @ labels - (signal**2 / precisions).sum(axis=1), 1e-12) / freedom
        best = np.argmin(freedom * np.log(noises) + np.log(precisions / PENALTIES[:, None]).sum(axis=1))
        weights = directions @ (signal / precisions[best])
        spread = directions * np.sqrt(noises[best] / precisions[best])
        return cls(centre, mean, weights, spread, float(noises[best]), float(noises[best] / PENALTIES[best]))

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.mean + (features - self.centre) @ self.weights

    def variance(self, features: np.ndarray) -> np.ndarray:
        """The variance of a new label, noise included."""
        return self.noise + (((features - self.centre) @ self.spread) ** 2).sum(axis=1)
