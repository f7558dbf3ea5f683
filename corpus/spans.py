"""Marked stretches of a text."""

from collections.abc import Iterable
from typing import NamedTuple


class Span(NamedTuple):
    """`text[start:end]`, so offsets count code points."""

    start: int
    end: int
    label: str


Spans = tuple[Span, ...]
"""One text's label: its spans, sorted. They may overlap."""


def trimmed(spans: Iterable[Span], text: str) -> Spans:
    """Without the spaces that a dragged selection takes in at either end."""
    found = set()
    for start, end, label in spans:
        if words := (covered := text[start:end]).strip():
            start += covered.index(words)
            found.add(Span(start, start + len(words), label))
    return tuple(sorted(found))


def to_utf16(text: str, offset: int) -> int:
    """An offset as a browser counts, for which an emoji is two characters."""
    return len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2


def from_utf16(text: str, offset: int) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")[: 2 * offset].decode("utf-16-le", "surrogatepass"))
