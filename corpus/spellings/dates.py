"""Dates as days since 1970-01-01, with the time of day as a fraction, and back."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import product
from typing import Any

UNITS = ("year", "month", "day", "hour", "minute")
_EPOCH = datetime(1970, 1, 1)
_SECONDS = 86_400
_LAST_SECOND = (datetime.max - _EPOCH) // timedelta(seconds=1)
_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
_YEAR_FIRST = re.compile(r"\d{4}[./-]\d{1,2}[./-]\d|\d{4}[/-]\d{2}$|\d{1,2}[/-]\d{4}$|\d{8}T\d")
_MONTH_NAME = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b", re.IGNORECASE)
_SPELLED_OUT = re.compile(r"\d{1,2}\.? (?:de )?[^\W\d]+\.? (?:de )?\d{4}")
_DAYS = (
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y", "%d-%b-%Y",
    "%d-%b-%y", "%Y年%m月%d日", "%Y-%m", "%m/%Y", "%B %Y", "%b %Y", "%Y",
)  # fmt: skip
_TIMES = ("", "T%H:%M:%S", "T%H:%M:%SZ", "T%H:%M", " %H:%M:%S", " %H:%M", " %I:%M %p", " %I:%M:%S %p")


def to_days(moment: datetime) -> float:
    """A time with a zone is taken in UTC."""
    if moment.tzinfo:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return (moment - _EPOCH) / timedelta(days=1)


def from_days(days: float) -> datetime:
    """To the nearest second that Python has. Databases write 9999-12-31 23:59:59.997 for "never"."""
    return _EPOCH + timedelta(seconds=min(round(days * _SECONDS), _LAST_SECOND))


def format_days(days: float, pattern: str | None = None) -> str:
    """Spell a date with a `strftime` pattern, by default in ISO 8601 with the time only if it has one."""
    moment = from_days(days)
    if pattern is None:
        return moment.isoformat().removesuffix("T00:00:00")
    return moment.strftime(pattern.replace("%Y", f"{moment.year:04}"))


def period(days: float, unit: str) -> tuple[float, float]:
    """Where the year, month or other unit around a date starts, and where the next one does."""
    from dateutil.relativedelta import relativedelta

    kept = from_days(days).timetuple()[: UNITS.index(unit) + 1]
    start = datetime(*kept, *(1, 1, 1, 0, 0)[len(kept) :])  # type: ignore[arg-type]
    length: dict[str, Any] = {f"{unit}s": 1}
    try:
        return to_days(start), to_days(start + relativedelta(**length))
    except (ValueError, OverflowError):
        return to_days(start), to_days(start)


def nearest_period(days: float, unit: str, latest: float | None) -> float:
    """The nearest start of a year, month or other unit that is not after `latest`."""
    start, end = period(days, unit)
    return end if end - days < days - start and (latest is None or end <= latest) else start


def parse_days(text: str, day_first: bool = False) -> float | None:
    """The date that a text spells, or None. `day_first` settles 01/02/2024; see `day_comes_first`."""
    text = re.sub(r"^(\d{4})年(\d+)月(\d+)日", r"\1-\2-\3", text.strip())
    if len(text) > 60:
        return None
    with suppress(ValueError, OverflowError):
        if match := _DAY_AND_MONTH.match(text):
            day, month = (match[1], match[3]) if day_first else (match[3], match[1])
            year = int(match[4]) if len(match[4]) == 4 else datetime.strptime(match[4], "%y").year
            text = f"{year:04}-{month:0>2}-{day:0>2}{text[match.end() :]}"
        with suppress(ValueError):
            return to_days(datetime.fromisoformat(f"{text}-01-01" if len(text) == 4 else text))
        if _YEAR_FIRST.match(text) or (_MONTH_NAME.search(text) and re.search(r"\d{4}|\d[ -]\w+[ -]\d\d", text)):
            return to_days(_parse_freely(text))
    return None


def looks_like_date(text: str) -> bool:
    """Whether a text is meant as a date, even one that does not exist or whose month is in another language."""
    return bool(_DAY_AND_MONTH.match(text) or _SPELLED_OUT.fullmatch(text)) or parse_days(text) is not None


def _parse_freely(text: str) -> datetime:
    from dateutil import parser

    class FixedCentury(parser.parserinfo):
        """The library's own rule for two-digit years moves with today's date."""

        def convertyear(self, year: int, century_specified: bool = False) -> int:
            return year if century_specified or year > 99 else datetime.strptime(f"{year:02}", "%y").year

    return parser.parse(text, FixedCentury(), default=_EPOCH, tzinfos=lambda name, offset: offset)


def day_comes_first(text: str) -> bool | None:
    """What a date like 25/12/2024 shows of its order. None if it shows nothing."""
    if not (match := _DAY_AND_MONTH.match(text)):
        return None
    if int(match[3]) > 12:
        return False
    return True if int(match[1]) > 12 else None


def pattern_of(texts: Iterable[str], day_first: bool) -> str | None:
    """A `strftime` pattern that spells all of these dates, if there is one."""
    texts = list(texts)
    order = ("%d", "%m") if day_first else ("%m", "%d")
    days = [*_DAYS, *(mark.join((*order, year)) for mark in "/.-" for year in ("%Y", "%y"))]
    for day, time in product(days, _TIMES):
        with suppress(ValueError):
            if all(to_days(datetime.strptime(text, day + time)) == parse_days(text, day_first) for text in texts):
                return day + time
    return None
