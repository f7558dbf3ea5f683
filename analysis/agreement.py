"""Krippendorff's alpha, at the level of measurement that the question has."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ato.corpus.scale import Kind, Label, parts_of

LEVELS = {Kind.RATING: "ordinal", Kind.NUMBER: "interval", Kind.DATE: "interval", Kind.CLASS: "nominal"}
FEWEST_TASKS = 5
RESAMPLES = 500
UNSEEN_LABELS = 3
RELIABLE, TENTATIVE = 0.8, 0.667
"""Krippendorff's customary bars."""


@dataclass(frozen=True)
class Agreement:
    """Alpha with a 95% interval from resampling the tasks."""

    alpha: float
    low: float
    high: float
    level: str
    n_tasks: int

    @property
    def verdict(self) -> str:
        """The whole interval must clear a bar, or miss it."""
        if self.low >= TENTATIVE:
            return "reliable" if self.low >= RELIABLE else "tentative"
        return "too_low" if self.high < TENTATIVE else "not_reliable" if self.high < RELIABLE else "uncertain"


def agreement(tasks: Sequence[Sequence[Label]], kind: Kind) -> Agreement | None:
    """Each task has a label from each of its annotators. None if too few overlap or all labels are the same."""
    tasks = sorted(sorted(labels) for labels in tasks if len(labels) > 1)  # The draws below must not depend on order.
    labels = [label for labels in tasks for label in labels]
    if len(tasks) < FEWEST_TASKS or len(set(labels)) < 2:
        return None
    points = _points(labels, kind)
    sizes = np.array([len(labels) for labels in tasks])
    task_of = np.repeat(np.arange(len(tasks)), sizes)
    members = sparse.csr_array((np.ones(len(labels)), (task_of, np.arange(len(labels)))))
    sums, squares = members @ points, members @ (points * points).sum(axis=1)
    within = (sizes * squares - (sums * sums).sum(axis=1)) / (sizes - 1)

    def alpha(weights: np.ndarray, at_chance: float = 0.0) -> float:
        """`at_chance` more labels disagree as chance would have it."""
        count = weights @ sizes
        between = (count * (weights @ squares) - np.sum((weights @ sums) ** 2)) / (count - 1)
        return float(1 - weights @ within / between) * count / (count + at_chance) if between > 0 else 1.0

    # A Bayesian bootstrap. The lower bound allows for one task more, or a few in accord would give "1 to 1".
    rng = np.random.default_rng(0)
    draws = (rng.dirichlet(np.ones(len(tasks) + 1)) * (len(tasks) + 1) for _ in range(RESAMPLES))
    bounds = np.array([(alpha(weights[1:], UNSEEN_LABELS * weights[0]), alpha(weights[1:])) for weights in draws])
    low, high = np.quantile(bounds.min(axis=1), 0.025), np.quantile(bounds.max(axis=1), 0.975)
    level = LEVELS.get(kind, "nominal, choice by choice")
    return Agreement(alpha(np.ones(len(tasks))), float(low), float(high), level, len(tasks))


def _points(labels: Sequence[Label], kind: Kind) -> sparse.csr_array:
    """A point for each label, such that squared distances are the level's own differences.

    The ordinal difference is the interval one between mid-ranks; the nominal one is that between indicator vectors.
    """
    if kind in (Kind.CLASS, Kind.MULTI):
        chosen = list(map(parts_of, labels))
        columns = np.unique([name for names in chosen for name in names], return_inverse=True)[1]
        starts = np.cumsum([0, *map(len, chosen)])
        return sparse.csr_array((np.ones(len(columns)), columns, starts))
    values = np.array(labels, dtype=float)
    if kind is Kind.RATING:
        _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        values = (np.cumsum(counts) - counts / 2)[codes]
    return sparse.csr_array((values - values.mean())[:, None])
