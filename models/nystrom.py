"""Features whose inner products are a Gaussian kernel, by Nyström's method."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Nystrom:
    """A linear model on these features is the kernel's own model if every point is a landmark, and else its
    projected-process approximation, whose cost is linear in the points.

    Attributes:
        landmarks: Shape (l, r).
        whitening: Shape (l, l): turns the kernel between a point and the landmarks into its features.
    """

    landmarks: np.ndarray
    width: float
    whitening: np.ndarray

    @classmethod
    def fit(cls, landmarks: np.ndarray, width: float, jitter: float) -> Self:
        kernel = gaussian_kernel(landmarks.astype(float), landmarks.astype(float), width)
        factor = np.linalg.cholesky(kernel + jitter * np.eye(len(landmarks)))
        return cls(landmarks, width, np.linalg.inv(factor).T.astype(landmarks.dtype))

    def transform(self, points: np.ndarray) -> np.ndarray:
        return gaussian_kernel(points, self.landmarks, self.width) @ self.whitening


def gaussian_kernel(points: np.ndarray, landmarks: np.ndarray, width: float) -> np.ndarray:
    """exp(-distance² / width) between each point and each landmark, in the landmarks' precision."""
    points = points.astype(landmarks.dtype, copy=False)
    squares = np.einsum("ij,ij->i", points, points)[:, None] + np.einsum("ij,ij->i", landmarks, landmarks)
    return np.exp(np.minimum(2 * (points @ landmarks.T) - squares, 0) / width)
