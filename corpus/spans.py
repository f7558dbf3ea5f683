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
