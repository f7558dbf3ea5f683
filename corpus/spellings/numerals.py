"""Numbers as people type them: 4.5, 4,5, 1 234,5, 1,234.5."""

import math
import re
import unicodedata
from decimal import Decimal

_SPACES = "[ '’]"
_SPELLINGS = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:(?:[{group}]|{_SPACES})\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
        r"(?:[eE][-+]?\d{1,3})?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN_DECIMAL = re.compile(r"-?[0-9]{1,20}\.(?:[0-9]{1,2}|[0-9]{4,20})")
"""As programs write numbers. A column can have a million different ones, so these take a short cut."""
_WITH_UNIT = re.compile(r"((?:[$€£¥₹] ?)?)([-+]?\d(?:[\d., ]{0,40}\d)?)( ?[$€£¥₹%]| ?/ ?\d+| [^\W\d]{1,12}|)")


def split_unit(text: str) -> tuple[str, str, str]:
    """What stands before a number, the number and what follows it: $4.50, 4 stars, 80%, 4/5."""
    match = _WITH_UNIT.fullmatch(text)
    return (match[1], match[2], match[3]) if match else ("", text, "")


def unit_name(before: str, after: str) -> str:
    """The same for "1 Star" and "4 stars"."""
    return (before + after).strip().casefold().removesuffix("s")


def readings(text: str) -> dict[str, Decimal]:
    """The number that a text spells, for each decimal mark under which it is one. 1,234 has two that differ."""
    if _PLAIN_DECIMAL.fullmatch(text):
        return {".": Decimal(text)}
    text = unicodedata.normalize("NFKC", text).strip().replace("\u2212", "-")
    found = {
        mark: Decimal(re.sub(rf"[^-+\deE{mark}]", "", text).replace(mark, "."))
        for mark, spelling in _SPELLINGS.items()
        if len(text) < 400 and spelling.fullmatch(text)
    }
    return {mark: number for mark, number in found.items() if math.isfinite(number)}
