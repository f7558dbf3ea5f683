"""The most probable weights of a blend, under lower bounds and a normal prior."""

from dataclasses import dataclass
from typing import Self

import numpy as np

FREE = -30.0
MOST_STEPS = 25
ENOUGH_GAIN = 0.02
NEAR_THE_PEAK = 3.0
"""After a step that promised less, the curvature has hardly changed, and it costs more than all the rest."""
ROUNDING = 1e-5
"""Keeps a curvature that was summed in single precision positive. It does not move the peak."""
MEMBER_SPREAD = 0.5


@dataclass(frozen=True)
class Prior:
    """For each weight, its mean, standard deviation and lower bound."""

    mean: np.ndarray
    spread: np.ndarray
    least: np.ndarray

    @classmethod
    def from_rows(cls, *rows: tuple[float, float, float]) -> Self:
        """A row has one weight's mean, standard deviation and lower bound."""
        return cls(*np.array(rows).T)

    @classmethod
    def of(cls, shares: np.ndarray, usual: float, *others: tuple[float, float, float]) -> Self:
        """Members' weights, which are never negative and tend to split `usual` by `shares`, and then the others."""
        members = [(usual * share, usual * MEMBER_SPREAD, 0.0) for share in shares]
        return cls.from_rows(*members, *others)

    def peak(self, curvature: np.ndarray, pull: np.ndarray) -> np.ndarray:
        """The weights that minimise w·curvature·w / 2 − pull·w less the log prior."""
        from scipy import linalg, optimize  # slow to import, and a saved model does without

        precision = self.spread**-2
        curvature = curvature + np.diag(precision)
        factor = np.linalg.cholesky(curvature)
        right = linalg.solve_triangular(factor, pull + precision * self.mean - curvature @ self.least, lower=True)
        return self.least + optimize.nnls(factor.T, right, maxiter=50 * len(right))[0]


def least_squares_weights(design: np.ndarray, targets: np.ndarray, prior: Prior) -> np.ndarray:
    """Fit `weights @ design`, of shape (weights, n), to targets that are as noisy as the prior's own blend finds."""
    design = design.astype(float)
    noise = (np.sum((targets - prior.mean @ design) ** 2) + 1) / max(len(targets), 1)
    return prior.peak(design @ design.T / noise, design @ targets / noise)


def softmax_weights(design: np.ndarray, codes: np.ndarray, prior: Prior, start: np.ndarray | None = None) -> np.ndarray:
    """Fit logits `weights @ design` by Newton's method.

    Args:
        design: Shape (weights, choices, n).
        codes: Shape (n,): the true choices.
        start: Weights near the answer, which save steps.
    """
    flat = design.reshape(len(design), -1)
    observed = design[:, codes, np.arange(len(codes))].sum(axis=1, dtype=float)

    def evaluate(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (weights.astype(flat.dtype) @ flat).reshape(design.shape[1:])
        top = logits.max(axis=0)
        odds = np.exp(logits - top)
        total = odds.sum(axis=0)
        cost = (np.log(total) + top).sum(dtype=float) - weights @ observed
        return cost + (((weights - prior.mean) / prior.spread) ** 2).sum() / 2, odds / total

    weights = prior.mean if start is None else start
    cost, chances = evaluate(weights)
    promised = np.inf
    for _ in range(MOST_STEPS):
        expected = np.einsum("wcn,cn->wn", design, chances)
        if promised > NEAR_THE_PEAK:
            deviations = design - expected[:, None]
            deviations *= np.sqrt(chances)
            curvature = (deviations.reshape(flat.shape) @ deviations.reshape(flat.shape).T).astype(float)
            curvature += ROUNDING * np.diag(curvature.diagonal())
        pull = observed - expected.sum(axis=1, dtype=float)
        step = prior.peak(curvature, curvature @ weights + pull) - weights
        promised = step @ (pull - (weights - prior.mean) / prior.spread**2) / 2
        if promised < ENOUGH_GAIN:
            return weights + step
        # A step that jumps across the peak gains next to nothing, and must not pass for the last one.
        for size in 0.5 ** np.arange(8):
            new_cost, chances = evaluate(weights + size * step)
            if cost - new_cost > size * promised / 2:
                break
        weights, cost = weights + size * step, new_cost
    return weights
