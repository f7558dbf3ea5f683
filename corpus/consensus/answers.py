"""For each kind of answer: when two are alike, which wrong ones people tend to give, and what a model expects."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ato.corpus.consensus.spans import OVERLOOKED
from ato.corpus.scale import Kind, Scale

LEAST_CHANCE = 1e-6
NEAR = 0.1
"""Two numbers or dates are alike within this share of the middle nine tenths of all that were given."""
MOST_STEPS_TRIED = 11
INTERVAL_DEVIATIONS = 2 * 1.645
"""The width of a 90% interval."""


class Opinion(NamedTuple):
    """What a model that had not learnt a document's label says of it: a row of a `Forecast`.

    `columns` gives the place of each of the `choices`.
    """

    label: Any
    probabilities: np.ndarray | None
    interval: tuple[float, float] | None
    choices: tuple[Any, ...]
    columns: dict[Any, int]


class Classes:
    """Wrong answers are as common as they are among all answers. The others build on this."""

    tie = 1.0
    """Answers whose chances are within this factor of the best one's are merged with it."""
    is_one_of_a_list = True

    def __init__(self, given: Sequence[Any]) -> None:
        self.counts = Counter(given)
        self.total = len(given)

    def alike(self, one: Any, other: Any) -> bool:
        return one == other

    def share(self, label: Any) -> float:
        return (self.counts[label] + 1) / (self.total + len(self.counts))

    def slip(self, given: Any, truth: Any) -> float:
        """The chance of this answer, if the answer is wrong. A `truth` of None is one that nobody named."""
        return self.share(given) / max(1 - self.share(given if truth is None else truth), self.share(given))

    def chance(self, label: Any, opinion: Opinion | None) -> float:
        """That it is the truth, before anyone has answered."""
        if opinion is None or opinion.probabilities is None:
            return self.share(label)
        column = opinion.columns.get(label)
        return 1 / self.total if column is None else max(float(opinion.probabilities[column]), LEAST_CHANCE)

    def favourites(self, opinion: Opinion) -> list[Any]:
        """The model's first and second choice."""
        if opinion.probabilities is None:
            return [opinion.label]
        return [opinion.choices[column] for column in (-opinion.probabilities).argsort(kind="stable")[:2].tolist()]

    def others(self) -> list[Any]:
        """Answers that are tried as the truth even if nobody gave them."""
        return []


class Ratings(Classes):
    """A wrong rating is likelier the nearer it is."""

    def __init__(self, given: Sequence[Any], scale: Scale) -> None:
        super().__init__(given)
        used = [label for label in self.counts if not isinstance(label, str)]
        self._steps = [step for step in scale.choices if used and min(used) <= step <= max(used)]
        places = np.arange(len(self._steps))
        nearness = np.exp(-np.abs(places[:, None] - places) / max(1, len(places) / 7)) * (places[:, None] != places)
        slips = nearness / nearness.sum(axis=1, keepdims=True).clip(LEAST_CHANCE)
        self._slips = {(self._steps[to], self._steps[of]): float(slips[of, to]) for of in places for to in places}

    def slip(self, given: Any, truth: Any) -> float:
        return self._slips.get((given, truth)) or super().slip(given, truth)

    def others(self) -> list[Any]:
        return self._steps if len(self._steps) <= MOST_STEPS_TRIED else []


class Numbers(Classes):
    """Numbers and dates. An answer stands for all that are near it."""

    tie, is_one_of_a_list = 2.0, False

    def __init__(self, given: Sequence[Any]) -> None:
        super().__init__(given)
        rising = np.sort([label for label in given if not isinstance(label, str)])
        self.near = NEAR * float(np.ptp(np.quantile(rising, [0.05, 0.95]))) if len(rising) else 0.0
        values = np.unique(rising)
        around = np.searchsorted(rising, values + self.near, "right") - np.searchsorted(rising, values - self.near)
        self._around = dict(zip(values.tolist(), around.tolist(), strict=True))

    def alike(self, one: Any, other: Any) -> bool:
        return one == other if isinstance(one, str) or isinstance(other, str) else abs(one - other) <= self.near

    def share(self, label: Any) -> float:
        return (self._around.get(label, self.counts[label]) + 1) / (self.total + 1 / NEAR)

    def chance(self, label: Any, opinion: Opinion | None) -> float:
        if opinion is None or opinion.interval is None or isinstance(label, str):
            return self.share(label)
        spread = math.sqrt(2) * max(opinion.interval[1] - opinion.interval[0], LEAST_CHANCE) / INTERVAL_DEVIATIONS
        low, high = (math.erf((label + side - opinion.label) / spread) for side in (-self.near, self.near))
        # Real misses have longer tails than the bell curve.
        return 0.95 * (high - low) / 2 + 0.05 * self.share(label)


class Sets(Classes):
    """Several choices, or spans. A wrong answer is the right one with parts dropped or added, or any other."""

    is_one_of_a_list = False

    def __init__(self, given: Sequence[Any], dropping: float) -> None:
        """`dropping` is the share of slips that drop a part."""
        super().__init__(given)
        self._dropping = dropping

    @cached_property
    def _parts(self) -> Counter[Any]:
        return Counter(part for label in self.counts.elements() for part in label)

    @cached_property
    def _all_parts(self) -> int:
        return self._parts.total() + 1

    @cached_property
    def _empty(self) -> float:
        return math.prod(1 - count / (self.total + 1) for count in self._parts.values())

    def share(self, label: Any) -> float:
        """Many whole answers are given only once, so it also comes from how common their parts are."""
        counts = [self._parts[part] for part in label]
        by_parts = self._empty * math.prod(count / (self.total + 1 - count) for count in counts)
        return (max(self.counts[label] - 1, 0) + len(self.counts) * by_parts) / self.total

    def slip(self, given: Any, truth: Any) -> float:
        if truth is None:
            return self.share(given)
        adding = (1 - self._dropping) / self._all_parts
        added = math.prod(adding * self._parts[part] for part in set(given).difference(truth))
        dropped = (self._dropping / max(len(truth), 1)) ** len(set(truth).difference(given))
        return (added * dropped + self.share(given)) / 2

    def chance(self, label: Any, opinion: Opinion | None) -> float:
        if opinion is None or opinion.probabilities is None:
            return self.share(label)
        chances = 1 - opinion.probabilities
        ticked = [opinion.columns[part] for part in label if part in opinion.columns]
        chances[ticked] = opinion.probabilities[ticked]
        return float(chances.prod()) / self.total ** (len(label) - len(ticked))

    def favourites(self, opinion: Opinion) -> list[Any]:
        return [opinion.label]


def answers_on(scale: Scale, given: Sequence[Any]) -> Classes:
    """`given` holds every answer of every document. A number that was left empty is a string."""
    if scale.kind is Kind.RATING:
        return Ratings(given, scale)
    if scale.is_numeric:
        return Numbers(given)
    if scale.kind is Kind.CLASS:
        return Classes(given)
    return Sets(given, dropping=OVERLOOKED if scale.kind is Kind.SPANS else 1 / 2)
