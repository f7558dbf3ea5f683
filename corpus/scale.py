"""What a valid label is."""

from dataclasses import dataclass
from enum import StrEnum

Label = float | str | tuple[str, ...]
"""A number for ratings, numbers and dates; a name for a class; sorted names for a multi-label answer."""


class Kind(StrEnum):
    RATING = "rating"
    NUMBER = "number"
    DATE = "date"
    CLASS = "class"
    MULTI = "multi"


@dataclass(frozen=True)
class Scale:
    """The answers that one question allows.

    Attributes:
        kind: Dates are counted in days since 1970-01-01, with the time of day as a fraction.
        choices: Every valid rating, rising, or every class name, whether or not a label has used it yet.
        low, high: The bounds of a number or date, where there are any.
        step: The spacing of valid numbers or dates, counted from `low` or else from zero.
    """

    kind: Kind
    choices: tuple[float, ...] | tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None
    step: float | None = None

    @property
    def is_numeric(self) -> bool:
        return self.kind in (Kind.RATING, Kind.NUMBER, Kind.DATE)
