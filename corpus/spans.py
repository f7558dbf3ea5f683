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


class Edits(NamedTuple):
    """What became of suggested spans. One is changed if it overlaps a span with other ends or another label.

    `removed` is None where the source has not kept the suggestion.
    """

    kept: int
    changed: int
    removed: int | None
    added: int


def edits(suggested: Spans, final: Spans) -> Edits:
    gone, new = sorted({*suggested} - {*final}), sorted({*final} - {*suggested}, reverse=True)
    kept, added, changed = len(suggested) - len(gone), len(new), 0
    for span in gone:
        while new and new[-1].end <= span.start:
            new.pop()
        if new and new[-1].start < span.end:
            changed += bool(new.pop())
    return Edits(kept, changed, len(gone) - changed, added - changed)
