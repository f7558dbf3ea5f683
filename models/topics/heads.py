"""Ridge and Gaussian-process regression on topic mixtures, as Bayesian linear models on two kinds of feature."""

from dataclasses import dataclass
from typing import Self

import numpy as np

MOST_LANDMARKS = 300
PENALTIES = np.logspace(-4, 3, 29)


@dataclass(frozen=True)
class KernelFeatures:
    """Features whose inner products are a squared-exponential kernel (Nyström's method).

    A linear model on them is the exact Gaussian process up to `MOST_LANDMARKS` training points, and beyond that
    its projected-process approximation, whose cost is linear in the points.
    """

    landmarks: np.ndarray
    width: float
    whitening: np.ndarray

    @classmethod
    def fit(cls, points: np.ndarray, rng: np.random.Generator) -> Self:
        landmarks = points[rng.permutation(len(points))[:MOST_LANDMARKS]].astype(float)
        distances = _squared_distances(landmarks, landmarks)
        width = max(4 * float(distances.mean()), 1e-6)
        factor = np.linalg.cholesky(np.exp(-distances / width) + 1e-6 * np.eye(len(landmarks)))
        return cls(landmarks, width, np.linalg.inv(factor).T)

    def transform(self, points: np.ndarray) -> np.ndarray:
        return np.exp(-_squared_distances(points.astype(float), self.landmarks) / self.width) @ self.whitening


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


def _squared_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.maximum((points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * points @ others.T, 0)
