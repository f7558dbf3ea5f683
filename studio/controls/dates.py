"""`DateTime`."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, Self, cast
from xml.etree.ElementTree import Element

from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spellings.dates import (
    UNITS,
    day_comes_first,
    format_days,
    nearest_period,
    parse_days,
    period,
    to_days,
)
from ato.studio.controls.control import finite, tag_fields
from ato.studio.controls.numbers import Number

MINUTE_IN_DAYS = 1 / 1440
PROBE = datetime(2003, 11, 25, 17, 43)


@dataclass(frozen=True)
class DateTime(Number):
    """A label is the start of a year, a month, or whichever `unit` is the finest that the page shows and stores.

    Attributes:
        pattern: How answers are spelled, for `strftime`; None for ISO 8601.
        day_first: Settles 01/02/2024 in an answer that does not follow the pattern.
    """

    tag = "datetime"
    pattern: str | None = None
    unit: str = "minute"
    day_first: bool = False

    @classmethod
    def parse(cls, element: Element) -> Self | None:
        only = element.get("only") or "date,time"
        pattern = element.get("format") or ("%Y-%m-%dT%H:%M" if "time" in only else "%Y-%m-%d")
        shown = 5 if "time" in only else 3 if "date" in only else 2 if "month" in only else 1
        if only == "time" or not (depth := min(shown, _stored_units(pattern))):
            return None
        unit, read = UNITS[depth - 1], partial(_days, pattern=pattern)
        low, high = (finite(element.get(name), read) for name in ("min", "max"))
        step = MINUTE_IN_DAYS if depth > 3 else 1.0
        if high is not None and high.is_integer():
            # A bound includes the whole of the year or day that it names.
            high = period(high, "year" if len(element.attrib["max"]) == 4 else "day")[1] - step
        scale = Scale(Kind.DATE, low=low and period(low, unit)[0], high=high, step=step)
        return cls(scale=scale, pattern=pattern, unit=unit, **tag_fields(element))

    @classmethod
    def infer(cls, name: str, answers: Collection[Sequence[Any]]) -> Self:
        texts = [str(parts[0]) for parts in answers]
        pattern, unit = ("%Y", "year") if all(len(text) == 4 for text in texts) else (None, "minute")
        day_first = any(map(day_comes_first, texts))
        return cls(name, "", Scale(Kind.DATE, step=1.0), pattern=pattern, unit=unit, day_first=day_first)

    def value(self, label: Label) -> Any:
        """The nearest date that the control allows."""
        return format_days(nearest_period(cast(float, label), self.unit, self.scale.high), self.pattern)

    def _number(self, part: Any) -> float | None:
        return finite(str(part), lambda text: period(_days(text, self.pattern, self.day_first), self.unit)[0])


def _days(text: str, pattern: str | None, day_first: bool = False) -> float:
    """Days since 1970 of a date in the control's own spelling, or in a usual one."""
    with suppress(ValueError):
        return to_days(datetime.strptime(text, pattern or ""))
    if (days := parse_days(text, day_first)) is None:
        raise ValueError(text)
    return days


def _stored_units(pattern: str) -> int:
    """How many of UNITS a date keeps when it is written in this pattern and read back."""
    try:
        read = datetime.strptime(PROBE.strftime(pattern), pattern)
    except (ValueError, re.error):
        return 0
    return next((depth for depth, unit in enumerate(UNITS) if getattr(read, unit) != getattr(PROBE, unit)), len(UNITS))
