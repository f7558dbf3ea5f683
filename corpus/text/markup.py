"""The remains of web pages in scraped text, which say nothing about its subject."""

import html
import re
from html.entities import html5

# Other words in angle brackets stay: <url> and <PERSON> are placeholders, and List<String> is code.
_ELEMENTS = (
    "a abbr article b big blockquote body br center cite code dd del div dl dt em figcaption figure font footer h[1-6] "
    "head header hr html i iframe img ins li link meta nav o:p ol p pre s section small span strike strong sub sup "
    "table tbody td th thead title tr tt u ul wbr"
)
_ATTRIBUTE = r"""\s{1,40}+[\w:-]{1,40}+=(?:"[^"<]*+"|'[^'<]*+'|[^\s<>"']++)"""
_TAG = re.compile(
    rf"<(?:/?(?:{_ELEMENTS.replace(' ', '|')})(?:{_ATTRIBUTE})*+\s*+/?"
    r"|(style|script)\b[^<>]*+>[^<]*+</\1|!--[^<]*--|!doctype[^<>]*+)>",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:amp;)?(#\d{1,7}|#x[\da-f]{1,6}|[a-z][a-z\d]{1,30});", re.IGNORECASE)
_ESCAPED_BREAK = re.compile(r"\\r\\n|\\n")


def without_markup(text: str) -> str:
    """The text with a space for each HTML tag and each line break typed as an escape, and a letter for each entity."""
    if "&" in text:
        text = _ENTITY.sub(_letter, text)
    if "<" in text:
        text = _TAG.sub(" ", text)
    return _ESCAPED_BREAK.sub(" ", text) if "\\" in text else text


def _letter(entity: re.Match[str]) -> str:
    """Whole names only: html.unescape would find the sign &not in "all&nothing;"."""
    name = f"{entity[1]};"
    return html.unescape(f"&{name}") if name[0] == "#" or name in html5 else entity[0]
