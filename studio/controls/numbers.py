"""`Rating` and `Number`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from statistics import median, median_low
from typing import Any, Self, cast
from xml.etree.ElementTree import Element

from ato.corpus.scale import Kind, Label, Scale
from ato.runtime import limits
from ato.studio.controls.control import Control, finite, tag_fields

MOST_STARS = 100


@dataclass(frozen=True)
class Number(Control):
    tag = "number"

    @classmethod
    def parse(cls, element: Element) -> Self | None:
        low, high, step = (finite(element.get(name)) for name in ("min", "max", "step"))
        scale = Scale(Kind.NUMBER, low=low, high=high, step=step if step and step > 0 else None)
        return cls(scale=scale, **tag_fields(element))

    @classmethod
    def infer(cls, name: str, answers: Collection[Sequence[Any]]) -> Self:
        return cls(name, "", Scale(Kind.NUMBER))

    def label(self, parts: Sequence[Any]) -> Label | None:
        number, scale = self._number(parts[0]), self.scale
        if number is None or abs(number) > limits.LABEL:
            return None
        too_low = scale.low is not None and number < scale.low
        too_high = scale.high is not None and number > scale.high
        return None if too_low or too_high or (scale.choices and number not in scale.choices) else number

    def value(self, label: Label) -> Any:
        number = cast(float, label)
        return int(number) if float(number).is_integer() else round(float(number), 10)

    def merge(self, labels: Sequence[Label]) -> Label:
        middle = median_low if self.scale.choices else median
        return middle(cast(Sequence[float], labels))

    def scale_for(self, labels: Sequence[Label]) -> Scale:
        """Where all labels are whole, so are the suggestions."""
        is_free = self.scale.kind is Kind.NUMBER and self.scale.step is None
        is_whole = is_free and all(cast(float, label) % 1 == 0 for label in labels)
        return replace(self.scale, step=1.0) if is_whole else self.scale

    def _number(self, part: Any) -> float | None:
        return finite(part)


@dataclass(frozen=True)
class Rating(Number):
    tag = "rating"

    @classmethod
    def parse(cls, element: Element) -> Self | None:
        stars = int(finite(element.get("maxrating")) or 5)
        if not 1 <= stars <= MOST_STARS:
            return None
        return cls(scale=Scale(Kind.RATING, tuple(map(float, range(1, stars + 1)))), **tag_fields(element))

    @classmethod
    def infer(cls, name: str, answers: Collection[Sequence[Any]]) -> Self:
        given = {stars for parts in answers if (stars := finite(parts[0])) and 0 < stars <= MOST_STARS}
        between = map(float, range(1, int(max(given, default=1)) + 1))
        return cls(name, "", Scale(Kind.RATING, tuple(sorted({*given, *between}))))

    @staticmethod
    def parts(value: Any) -> list[Any]:
        """No stars is no rating."""
        return Number.parts(value or None)
