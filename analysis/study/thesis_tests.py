"""The statistical tests of the thesis's sections 4.2, 4.4 and 5.2. Each gives None where it has too little data."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import stats

from ato.analysis.annotations import Annotation, group_by
from ato.analysis.cost_model import LAST_PLACE, fit_cost_model
from ato.analysis.intervals import mean_interval
from ato.corpus.errors import AtoError
from ato.runtime.json_types import Json

ALPHA = 0.05
FEWEST = 5
TREATMENTS = ("random", "ordered")


def thesis_tests(rows: Sequence[Annotation]) -> Json:
    timed = [row for row in rows if row.is_timed]
    tests = {
        "mann_whitney": _mann_whitney(timed),
        "shapiro_wilk": _shapiro_wilk(timed),
        "accuracy": _accuracy(rows),
        "time_by_position": _position_matrix(timed, lambda row: row.lead_time),
        "length_by_position": _position_matrix(timed, lambda row: row.length),
        "time_against_length": _time_against_length(timed),
        "cost_model": _cost_model(timed),
    }
    return {name: figures for name, figures in tests.items() if figures}


def _greater(first: Any, second: Any) -> float:
    """The one-sided Wilcoxon-Mann-Whitney p-value for `first` tending to be the greater."""
    p = float(stats.mannwhitneyu(first, second, alternative="greater", method="asymptotic").pvalue)
    return 1.0 if math.isnan(p) else p


def _mann_whitney(timed: Sequence[Annotation]) -> Json | None:
    random, ordered = ([row.lead_time for row in timed if row.treatment == name] for name in TREATMENTS)
    return {"p": _greater(random, ordered)} if min(len(random), len(ordered)) >= FEWEST else None


def _paired_means(rows: Sequence[Annotation], value: Callable[[Annotation], Any]) -> np.ndarray:
    """A row for each annotator who had both treatments: the mean under each."""
    blocks = [group_by(own, lambda row: row.treatment) for own in group_by(rows, lambda row: row.who).values()]
    both = [block for block in blocks if block.keys() >= set(TREATMENTS)]
    return np.array([[np.mean([value(row) for row in block[name]]) for name in TREATMENTS] for block in both])


def _shapiro_wilk(timed: Sequence[Annotation]) -> Json | None:
    """The thesis tests each person's sum of times. Means give the same p-value, and stay fair with a label missing."""
    means = _paired_means(timed, lambda row: row.lead_time)
    if len(means) < 3 or not np.ptp(means, axis=0).all():
        return None
    return {name: float(stats.shapiro(column).pvalue) for name, column in zip(TREATMENTS, means.T, strict=True)}


def _accuracy(rows: Sequence[Annotation]) -> Json | None:
    graded = [row for row in rows if row.gold is not None and row.label is not None and not row.skipped]
    means = _paired_means(graded, lambda row: row.label == row.gold)
    if len(means) < 2:
        return None
    varies = np.ptp(means[:, 0] - means[:, 1]) > 1e-12
    p = float(stats.ttest_rel(*means.T).pvalue) if varies else None
    intervals = {name: mean_interval(own, least=0, most=1) for name, own in zip(TREATMENTS, means.T, strict=True)}
    return {name: interval["mean"] for name, interval in intervals.items()} | {"intervals": intervals, "p": p}


def _position_matrix(timed: Sequence[Annotation], value: Callable[[Annotation], Any]) -> Json | None:
    """p[i][j] tests whether the value at place i + 1 of a run tends to exceed that at place j + 1."""
    by_place = group_by(timed, lambda row: row.run_position)
    samples = []
    for place in range(1, LAST_PLACE + 1):
        sample = [value(row) for row in by_place.get(place, ()) if value(row) is not None]
        if len(sample) < FEWEST:
            break
        samples.append(np.array(sample, dtype=float))
    if len(samples) < 2:
        return None
    threshold = ALPHA / len(samples) ** 2
    p = [[_greater(first, second) for second in samples] for first in samples]
    return {"p": p, "threshold": threshold, "significant": int(np.sum(np.array(p) < threshold))}


def _time_against_length(timed: Sequence[Annotation]) -> Json | None:
    pairs = np.array([(row.length, row.lead_time) for row in timed if row.length is not None], dtype=float)
    if len(pairs) < FEWEST or not np.ptp(pairs, axis=0).all():
        return None
    line = stats.linregress(*pairs.T)
    return {"intercept": float(line.intercept), "per_word": float(line.slope), "r2": float(line.rvalue**2)}


def _cost_model(timed: Sequence[Annotation]) -> Json | None:
    try:
        return asdict(fit_cost_model(timed))
    except AtoError:
        return None
