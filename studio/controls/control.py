"""The controls that a model can fill in, and their result JSON."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from xml.etree.ElementTree import Element

from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spellings.dates import format_days, to_days
from ato.runtime import limits

MINUTE_IN_DAYS = 1 / 1440
MOST_STARS = 100


@dataclass(frozen=True)
class Control:
    """One question about a whole document.

    Attributes:
        tag: rating, number, datetime or choices; also the result's type and the key of its value.
        date_format: How a DateTime control spells its answers.
    """

    name: str
    to_name: str
    tag: str
    scale: Scale
    date_format: str = ""

    def read(self, result: Any) -> Label | None:
        """This control's answer among the items of a result, or None if there is no valid one."""
        for item in result if isinstance(result, list) else ():
            if isinstance(item, dict) and item.get("from_name") == self.name and isinstance(item.get("value"), dict):
                try:
                    return self._label(item["value"].get(self.tag))
                except (TypeError, ValueError, OverflowError):
                    return None
        return None

    def write(self, label: Label) -> dict[str, Any]:
        """The result item that fills this control in."""
        value: Any
        if isinstance(label, str):
            value = [label]
        elif isinstance(label, tuple):
            value = list(label)
        elif self.scale.kind is Kind.DATE:
            value = format_days(label, self.date_format)
        else:
            value = int(label) if float(label).is_integer() else round(float(label), 10)
        return {"from_name": self.name, "to_name": self.to_name, "type": self.tag, "value": {self.tag: value}}

    def _label(self, value: Any) -> Label | None:
        scale = self.scale
        if scale.kind in (Kind.CLASS, Kind.MULTI):
            names = sorted({name for name in value if name in scale.choices}) if isinstance(value, list) else []
            if scale.kind is Kind.MULTI:
                return tuple(names) or None
            return names[0] if len(names) == 1 else None
        number = _days(value, self.date_format) if scale.kind is Kind.DATE else float(value)
        if scale.kind is Kind.RATING:
            return number if number in scale.choices else None
        too_low = scale.low is not None and number < scale.low
        too_high = scale.high is not None and number > scale.high
        return number if abs(number) <= limits.LABEL and not too_low and not too_high else None


def read_control(element: Element) -> Control | None:
    """The control that a tag defines, with names in lower case; None for a tag that no model here can answer."""
    date_format = ""
    if element.tag == "rating":
        stars = int(_attribute(element, "maxrating", float) or 5)
        if not 1 <= stars <= MOST_STARS:
            return None
        scale = Scale(Kind.RATING, tuple(float(star) for star in range(1, stars + 1)))
    elif element.tag == "number":
        low, high, step = (_attribute(element, name, float) for name in ("min", "max", "step"))
        scale = Scale(Kind.NUMBER, low=low, high=high, step=step if step and step > 0 else None)
    elif element.tag == "datetime" and element.get("only") != "time":
        only = element.get("only", "date,time")
        date_format = element.get("format") or ("%Y-%m-%dT%H:%M" if "time" in only else "%Y-%m-%d")
        low, high = (_attribute(element, name, lambda text: _days(text, date_format)) for name in ("min", "max"))
        if high is not None and "time" in only and high.is_integer():
            high += 1 - MINUTE_IN_DAYS
        scale = Scale(Kind.DATE, low=low, high=high, step=MINUTE_IN_DAYS if "time" in only else 1.0)
    elif element.tag == "choices" and "value" not in element.attrib and element.get("allownested") != "true":
        names = (choice.get("alias") or choice.get("value") for choice in element.iter("choice"))
        choices = tuple(dict.fromkeys(name for name in names if name))
        if not choices:
            return None
        scale = Scale(Kind.MULTI if element.get("choice") == "multiple" else Kind.CLASS, choices)
    else:
        return None
    return Control(element.attrib["name"], element.attrib["toname"], element.tag, scale, date_format)


def _attribute(element: Element, name: str, convert: Callable[[str], float]) -> float | None:
    try:
        number = convert(element.attrib[name])
    except (KeyError, ValueError):
        return None
    return number if math.isfinite(number) else None


def _days(text: str, date_format: str) -> float:
    """Days since 1970 of a date in the control's own spelling, in ISO form, or as a bare year."""
    try:
        moment = datetime.strptime(text, date_format)
    except ValueError:
        moment = datetime(int(text), 1, 1) if len(text) == 4 else datetime.fromisoformat(text)
    return to_days(moment)
