"""Ratings, numbers and dates."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import islice
from typing import Any

from ato.corpus.scale import Kind, Scale, tame_range
from ato.corpus.spellings import dates, numerals
from ato.corpus.spellings.column import Column, Reading, Spelling
from ato.runtime import limits

MOST_RATINGS = 11
_MOST_NAMED_RATINGS = 101
_HIGHEST_RATING = 100
_FINEST_PLACES = 6
_VALUES_TO_SHOW_A_STEP = 10
_SERIAL_OF_1970 = 25_569
_FIX = "Correct it, name it with --unlabelled if it means no label, or use --kind class."


@dataclass(frozen=True)
class NumberSpelling(Spelling):
    """Numbers, as text or as the file's own type.

    Attributes:
        before, after: The unit.
        usual: For a number as the other fields spell it, the column's own text, where that differs.
    """

    places: int
    mark: str
    before: str
    after: str
    is_text: bool
    is_whole: bool
    usual: dict[str, str] = field(default_factory=dict)

    def write(self, label: float) -> Any:
        if not self.is_text:
            return round(label) if self.is_whole else round(float(label), self.places)
        text = self.before + self._digits(label, self.places) + self.after
        return self.usual.get(text, text)

    def write_estimate(self, estimate: float) -> Any:
        places = self.places + 4
        return self._digits(estimate, places) if self.mark == "," else round(float(estimate), places)

    def _digits(self, number: float, places: int) -> str:
        return f"{number:z.{places}f}".replace(".", self.mark)


@dataclass(frozen=True)
class DateSpelling(Spelling):
    """Dates by a `strftime` pattern, in ISO 8601 if there is none, or as a spreadsheet's serial numbers."""

    pattern: str | None
    whole_days: bool
    is_text: bool
    is_serial: bool

    def write(self, label: float) -> str | float:
        day = round(label) if self.whole_days else float(label)
        # A pattern with no day cuts a date short; half a month or year later, it gives the nearest instead.
        shift = 0 if not self.pattern or "%d" in self.pattern else 182 if self.pattern == "%Y" else 15
        text = str(day + _SERIAL_OF_1970) if self.is_serial else dates.format_days(day + shift, self.pattern)
        if self.is_text:
            return text
        return int(text) if text.isdecimal() else float(text) if self.is_serial else text


def read_numbers(column: Column, kind: Kind | None) -> Reading:
    numbers, mark = _numbers(column)
    labels = {text: float(number) for text, number in numbers.items()}
    low, high = tame_range(labels[text] for text in column.counts.elements())
    distinct = sorted({number for text, number in numbers.items() if low <= labels[text] <= high}, key=float)
    places = max(0, *(-int(number.normalize().as_tuple().exponent) for number in distinct))
    scale = _scale(distinct, places, kind)
    if len(scale.choices) > _MOST_NAMED_RATINGS:
        raise column.fault(next(iter(numbers)), f"is one of {len(distinct):,} ratings, too many. Use --kind number.")
    before, _, after = numerals.split_unit(column.counts.most_common(1)[0][0])
    is_whole = places == 0 and column.share(lambda text: isinstance(column.originals[text], float)) <= 0.5
    spelling = NumberSpelling(places, mark, before, after, column.is_text, is_whole)
    if spelling.is_text:
        usual = {spelling.write(labels[text]): text for text, _ in reversed(column.counts.most_common())}
        spelling = replace(spelling, usual={plain: text for plain, text in usual.items() if plain != text})
    return Reading(scale, dict(labels), spelling)


def without_unit(texts: Iterable[str]) -> dict[str, str]:
    """Each spelling without the unit that all share. Where they differ, as in 5 kg and 300 g, none is dropped."""
    parts = {text: numerals.split_unit(text) for text in texts}
    units = {numerals.unit_name(before, after) for before, _, after in parts.values()}
    return {text: number if len(units) == 1 else text for text, (_, number, _) in parts.items()}


def _numbers(column: Column) -> tuple[dict[str, Decimal], str]:
    """Each spelling's number, and the column's decimal mark, which also settles what 1,234 means."""
    readings = {text: numerals.readings(bare) for text, bare in without_unit(column.counts).items()}
    shown = {next(iter(found)) for found in readings.values() if len(found) == 1}
    mark = "," if shown == {","} else "."
    numbers = {}
    for text, found in readings.items():
        if not found:
            raise column.fault(text, f"is not a number. {_FIX}")
        if not isinstance(column.originals[text], str):
            found = {".": found["."]}
        # With nothing to say otherwise, 1.234 is what a program wrote; 1,234 could be either.
        if len(set(found.values())) > 1 and len(shown) != 1 and (shown or "," in text):
            either = " or ".join(map(str, sorted(found.values())))
            raise column.fault(text, f"could be {either}. Write numbers with a decimal point and no thousands mark.")
        numbers[text] = found.get(mark, next(iter(found.values())))
        if abs(numbers[text]) > limits.LABEL:
            raise column.fault(text, f"is beyond {limits.LABEL:g}. Correct it, or use a larger unit.")
    return numbers, mark


def _scale(distinct: Sequence[Decimal], places: int, kind: Kind | None) -> Scale:
    """A few small values on an even grid are ratings, those that no row has used yet among them."""
    low, high = distinct[0], distinct[-1]
    unit = Decimal(10) ** -places
    step = unit * (math.gcd(*(int((number - low) / unit) for number in distinct)) or 1)
    points = int((high - low) / step) + 1
    is_small = max(abs(low), abs(high)) <= _HIGHEST_RATING and places <= 2
    if kind is Kind.RATING or (kind is None and points <= MOST_RATINGS and is_small):
        grid = [low + step * index for index in range(points)] if points <= _MOST_NAMED_RATINGS else distinct
        return Scale(Kind.RATING, tuple(map(float, grid)), open=True)
    if len(distinct) < _VALUES_TO_SHOW_A_STEP:
        step = unit
    return Scale(Kind.NUMBER, low=float(low), high=float(high), step=float(step) if places <= _FINEST_PLACES else None)


def is_serial_date(text: str) -> bool:
    """Whether a text could be a date that a spreadsheet shows as its count of days, from 1927 to 2118."""
    return re.fullmatch(r"[1-7]\d{4}(\.\d+)?", text) is not None


def read_dates(column: Column) -> Reading:
    day_first = _day_comes_first(column)
    days = {}
    for text in column.counts:
        day = float(text) - _SERIAL_OF_1970 if is_serial_date(text) else dates.parse_days(text, day_first)
        if day is None:
            raise column.fault(text, f"is not a date like 2024-01-31. {_FIX}")
        days[text] = day
    low, high = tame_range(days[text] for text in column.counts.elements())
    whole_days = all(day.is_integer() for day in days.values())
    pattern = dates.pattern_of(islice(days, 50), day_first)
    spelling = DateSpelling(pattern, whole_days, column.is_text, all(map(is_serial_date, days)))
    return Reading(Scale(Kind.DATE, low=low, high=high, step=1.0 if whole_days else None), dict(days), spelling)


def _day_comes_first(column: Column) -> bool:
    shown = {order: text for text in column.counts if (order := dates.day_comes_first(text)) is not None}
    if len(shown) == 1:
        return True in shown
    fix = "Write the dates year first, like 2024-01-31."
    if shown:
        raise column.fault(shown[False], f"has the month first, but {shown[True]} has the day first. {fix}")
    for text in column.counts:
        # Those who write dates with dots put the day first.
        if "." not in text[:3] and dates.parse_days(text, True) != dates.parse_days(text, False):
            raise column.fault(text, f"is ambiguous: either the day or the month could come first. {fix}")
    return True
