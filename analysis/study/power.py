"""How many labels a study needs before it can show a saving of the size that the thesis found."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ato.analysis.sequence import robust_spread
from ato.analysis.study.design import Groups, Paired
from ato.corpus.intervals import LEVEL

SAVING = 0.13
WANTED_POWER = 0.8
ASSUMED_SPREAD = 0.6
FEWEST_TIMES = 30
EFFICIENCY = 0.95
"""Huber's estimator against least squares, on normal errors."""


@dataclass(frozen=True)
class Needs:
    """What a design can show.

    Attributes:
        spread: The standard deviation of one annotator's log seconds; `spread_measured` if it is the team's own.
        power: The chance that the 95% interval lies above zero when SAVING is the truth.
        annotators_needed, labels_needed: For WANTED_POWER at these sizes; the labels include practice.
        size_needed: The `size` that gives WANTED_POWER to this team, in a paired study.
    """

    spread: float
    spread_measured: bool
    labels: int
    power: float
    annotators_needed: int
    labels_needed: int
    size_needed: int | None


def needs(design: Paired | Groups, lead_times: Iterable[Sequence[float]] = ()) -> Needs:
    """`lead_times` holds the earlier times of each annotator."""
    residuals = np.concatenate([[], *(np.log(own) - np.median(np.log(own)) for own in lead_times if len(own) > 4)])
    measured = robust_spread(residuals) if len(residuals) >= FEWEST_TIMES else 0.0
    spread = measured or ASSUMED_SPREAD

    def least(resized: Callable[[int], Paired | Groups]) -> int:
        return bisect_left(range(10**6), WANTED_POWER, 2, key=lambda n: _power(resized(n), spread))

    each = 2 * (design.size + design.practice) if isinstance(design, Paired) else design.groups * design.size
    annotators = least(lambda n: replace(design, annotators=n))
    size = least(lambda n: replace(design, size=n)) if isinstance(design, Paired) else None
    power = _power(design, spread)
    return Needs(spread, bool(measured), each * design.annotators, power, annotators, each * annotators, size)


def _power(design: Paired | Groups, spread: float) -> float:
    """A t test on independent comparisons: one for each annotator, or for each group but an annotator's first."""
    if isinstance(design, Paired):
        comparisons, variance = design.annotators, 2 / design.size
    else:
        comparisons, variance = design.annotators * (design.groups - 1), 1 + 1 / (design.size - 1)
    if comparisons < 2:
        return 0.0
    error = spread * math.sqrt(variance / comparisons / EFFICIENCY)
    critical = special.stdtrit(comparisons - 1, (1 + LEVEL) / 2)
    missed = special.nctdtr(comparisons - 1, -math.log(1 - SAVING) / error, critical)
    return 1.0 if math.isnan(missed) else float(1 - missed)  # scipy gives NaN far out in the tail.
