"""What a model says about some texts."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self, cast

import numpy as np

from ato.corpus.scale import Label
from ato.corpus.spans import Spans
from ato.models.spans.scoring import LIKELY


@dataclass(frozen=True)
class Suggestion:
    """What a model says about one text. The fields are those of `Forecast`."""

    label: Label
    confidence: float
    estimate: float | None
    interval: tuple[float, float] | None
    probabilities: dict[float | str, float] | None


@dataclass(frozen=True)
class Forecast:
    """A row for each text.

    Attributes:
        labels: The likeliest valid labels.
        confidence: The chance that the label is right; for a number or date, that it is off by less than Δ.
        estimates: Expected values, for ratings, numbers and dates.
        intervals: Shape (n, 2): bounds that hold the true rating, number or date nine times in ten.
        probabilities: Shape (n, choices), for ratings and classes; for multi-label, the chance that each is ticked.
            Those of classes sum to less than one where room is left for classes not yet seen.
        span_chances: For spans, a tuple a row: the chance that each span of the label is exactly right.
    """

    labels: list[Label]
    confidence: np.ndarray
    estimates: np.ndarray | None = None
    intervals: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    choices: tuple[Any, ...] = ()
    span_chances: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray) -> "Forecast":
        arrays = {name: getattr(self, name)[rows] for name in self._arrays()}
        return Forecast([self.labels[row] for row in np.arange(len(self))[rows]], **arrays, choices=self.choices)

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        """Join forecasts with the same choices."""
        arrays = {name: np.concatenate([getattr(part, name) for part in parts]) for name in parts[0]._arrays()}
        return cls([label for part in parts for label in part.labels], **arrays, choices=parts[0].choices)

    @classmethod
    def gather(cls, parts: list[Self], masks: list[np.ndarray]) -> "Forecast":
        """Join forecasts that were each made for the rows that its mask marks."""
        return cls.concatenate(parts)[np.argsort(np.concatenate([np.flatnonzero(mask) for mask in masks]))]

    def over(self, choices: tuple[Any, ...]) -> "Forecast":
        """With more classes, which get no probability."""
        chances = np.zeros((len(self), len(choices)))
        chances[:, [choices.index(choice) for choice in self.choices]] = self.probabilities
        return replace(self, probabilities=chances, choices=choices)

    def with_spans_from(self, least: float) -> "Forecast":
        """Without the spans whose chance is less. Any other kind of forecast stays as it is."""
        if self.span_chances is None:
            return self
        rows = zip(self.labels, self.span_chances, strict=True)
        kept = [[pair for pair in zip(cast(Spans, label), own, strict=True) if pair[1] >= least] for label, own in rows]
        chances = np.fromiter((tuple(chance for _, chance in row) for row in kept), object, len(kept))
        labels: list[Label] = [tuple(span for span, _ in row) for row in kept]
        # The whole answer is now right if each span that went was wrong.
        odds = [np.prod([(1 - chance) / chance for chance in own if chance < least]) for own in self.span_chances]
        return replace(self, labels=labels, confidence=(self.confidence * odds).clip(max=1), span_chances=chances)

    def offers(self) -> list[list[tuple[Label, float]]]:
        """What each row could put on a page, with its chance of being right: the answer, or each likely span."""
        if self.span_chances is None:
            return [[offer] for offer in zip(self.labels, self.confidence.tolist(), strict=True)]
        likely = self.with_spans_from(LIKELY)
        rows = zip(likely.labels, np.asarray(likely.span_chances), strict=True)
        return [list(zip(cast(Spans, spans), chances, strict=True)) for spans, chances in rows]

    def suggestions(self) -> list[Suggestion]:
        absent = [None] * len(self)
        estimates, intervals, probabilities = (
            absent if array is None else array.tolist()
            for array in (self.estimates, self.intervals, self.probabilities)
        )
        rows = zip(self.labels, self.confidence.tolist(), estimates, intervals, probabilities, strict=True)
        return [
            Suggestion(
                label,
                confidence,
                estimate,
                None if interval is None else (interval[0], interval[1]),
                None if chances is None else dict(zip(self.choices, chances, strict=True)),
            )
            for label, confidence, estimate, interval, chances in rows
        ]

    def _arrays(self) -> list[str]:
        return [field.name for field in fields(self) if isinstance(getattr(self, field.name), np.ndarray)]
