"""Precision and recall of spans. A span is right only with both of its ends and its label."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ato.corpus.intervals import Interval, share_interval
from ato.runtime.json_types import Json

RIGHT, PREDICTED, MARKED = range(3)
LIKELY = 0.5
"""Removing a wrong span costs more than adding one, so people are shown only spans likelier right than wrong."""


def tally(truth: Sequence[Any], guesses: Sequence[Any]) -> np.ndarray:
    """Shape (texts, 3): how many spans are right, predicted and marked."""
    pairs = zip(truth, guesses, strict=True)
    return np.array([(len({*true} & {*guess}), len(guess), len(true)) for true, guess in pairs], int).reshape(-1, 3)


def scores(counts: np.ndarray) -> dict[str, float]:
    """From the sum of a tally. A share of no spans is 0."""
    right, predicted, marked = counts.tolist()
    return {
        "f1": 2 * right / max(predicted + marked, 1),
        "precision": right / max(predicted, 1),
        "recall": right / max(marked, 1),
    }


def intervals(counts: np.ndarray, clusters: np.ndarray, widening: float) -> dict[str, Interval]:
    """For a tally. Each figure is a share of spans, and those of one cluster of texts go together."""
    right, predicted, marked = counts.T
    parts = {"f1": (2 * right, predicted + marked), "precision": (right, predicted), "recall": (right, marked)}
    found = {}
    for name, (hits, total) in parts.items():
        owners = np.r_[np.repeat(clusters, hits), np.repeat(clusters, total - hits)]
        is_hit = np.arange(len(owners)) < hits.sum()
        found[name] = share_interval(is_hit, owners, widening) if len(owners) else [0.0, 1.0]
    return found


def by_label(truth: Sequence[Any], guesses: Sequence[Any], clusters: np.ndarray, widening: float) -> dict[str, Json]:
    """Each label's counts, scores and their intervals, the most marked first."""
    counts: dict[str, dict[int, list[int]]] = {}
    for cluster, true, guess in zip(clusters.tolist(), truth, guesses, strict=True):
        for place, spans in ((RIGHT, set(true) & set(guess)), (PREDICTED, guess), (MARKED, true)):
            for span in spans:
                counts.setdefault(span.label, {}).setdefault(cluster, [0, 0, 0])[place] += 1
    found: dict[str, Json] = {}
    for name, rows in sorted(counts.items()):
        own = np.array(list(rows.values()))
        total, ends = own.sum(axis=0), intervals(own, np.arange(len(own)), widening)
        sizes = {"marked": int(total[MARKED]), "predicted": int(total[PREDICTED])}
        found[name] = sizes | scores(total) | {"intervals": ends}
    return dict(sorted(found.items(), key=lambda pair: -pair[1]["marked"]))
