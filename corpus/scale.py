"""What a valid label is."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import pairwise
from typing import Any

Label = float | str | tuple[Any, ...]
"""A number for ratings, numbers and dates; a name for a class; sorted names for a multi-label answer; `Spans`."""

_WILD_GAP = 3
_ONE_WILD_IN = 20
_FEWEST_TO_SHOW_A_RANGE = 10


class Kind(StrEnum):
    RATING = "rating"
    NUMBER = "number"
    DATE = "date"
    CLASS = "class"
    MULTI = "multi"
    SPANS = "spans"


@dataclass(frozen=True)
class Scale:
    """The answers that one question allows.

    Attributes:
        kind: Dates are counted in days since 1970-01-01, with the time of day as a fraction.
        choices: Every valid rating, rising, or every name of a class or span, whether or not a label has used it yet.
        low, high: The bounds of a number or date, where there are any.
        step: The spacing of valid numbers or dates, counted from `low` or else from zero.
        open: Nothing declared the choices: they follow from the labels, and there may be more.
    """

    kind: Kind
    choices: tuple[float, ...] | tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None
    step: float | None = None
    open: bool = field(default=False, compare=False)

    @property
    def is_numeric(self) -> bool:
        return self.kind in (Kind.RATING, Kind.NUMBER, Kind.DATE)


def wild_places(labels: Sequence[Any], scale: Scale) -> list[int]:
    """The places of the numbers or dates that lie outside `tame_range`. A valid rating is never wild."""
    if not scale.is_numeric or not labels:
        return []
    low, high = tame_range(labels)
    return [place for place, label in enumerate(labels) if not low <= label <= high and label not in scale.choices]


def tame_range(numbers: Iterable[float]) -> tuple[float, float]:
    """The least and the greatest of some numbers, without wild ones such as a 9999 among ages.

    Wild numbers are at most one in twenty at either end, beyond a gap three times as wide as the range of the others.
    """
    rising = sorted(numbers)
    if len(rising) < _FEWEST_TO_SHOW_A_RANGE:
        return rising[0], rising[-1]
    return -_greatest_tame([-number for number in reversed(rising)]), _greatest_tame(rising)


def _greatest_tame(rising: list[float]) -> float:
    most = max(1, len(rising) // _ONE_WILD_IN)
    for inner, outer in pairwise(rising[-most - 1 :]):
        # With one value inside, the others are a rare answer and no slip.
        if 0 < _WILD_GAP * (inner - rising[most]) < outer - inner:
            return inner
    return rising[-1]


def parts_of(label: Any) -> tuple[Any, ...]:
    """The ticks or spans of an answer that has several, or else the one label."""
    return label if isinstance(label, tuple) else (label,)
