"""Cells that list spans: as ato, Prodigy, doccano, spaCy or Label Studio's flat exports write them."""

import json
import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ato.corpus.codebook import Codebook
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spans import Span, Spans, from_utf16, trimmed
from ato.corpus.spellings.classes import parsed, usual_spellings
from ato.corpus.spellings.column import Spelling
from ato.corpus.tables.names import quoted
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text

EXAMPLE = '[{"start": 0, "end": 5, "label": "city"}]'
_KEYS = (
    ("start", "start_offset", "start_char", "begin"),
    ("end", "end_offset", "end_char"),
    ("label", "labels", "entity_group", "entity", "type", "tag"),
)
_LOOK_AT = 200

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SpanSpelling(Spelling):
    """`keys` name a span's start, end and label; without them it is a list of the three.

    Attributes:
        cells: The labels that the file has as numbers.
    """

    keys: list[str]
    is_text: bool
    cells: dict[str, Any]

    def write(self, label: Any) -> Any:
        spans = [[start, end, self.cells.get(name, name)] for start, end, name in label]
        if "labels" in self.keys:
            spans = [[start, end, [name]] for start, end, name in spans]
        cell = [dict(zip(self.keys, span, strict=True)) for span in spans] if self.keys else spans
        return as_text(cell) if self.is_text else cell


PLAIN = SpanSpelling(["start", "end", "label"], False, {})


def holds_spans(cells: Sequence[Any]) -> bool:
    """Whether the first cells that list anything mostly list spans."""
    nested = (cell for cell in cells if cell and cell != "[]" and str(cell).lstrip().startswith(("[", "{")))
    firsts = [items[0] for cell in islice(nested, _LOOK_AT) if (items := _items(cell))]
    return 2 * sum(_keys(item) is not None for item in firsts) > len(firsts)


def spans_in(cell: Any) -> list[tuple[Span, str | None]] | None:
    """Each span with the words that it quotes, if it does. None if the cell is no list of spans."""
    if (items := _items(cell)) is None:
        return None
    found: list[tuple[Span, str | None]] = []
    for item in items:
        if (keys := _keys(item)) is None:
            return None
        start, end, names = [item[key] for key in keys] if keys else item[:3]
        names = [as_text(name).strip() for name in (names if isinstance(names, list) else [names])]
        ends = [as_text(offset).removesuffix(".0") for offset in (start, end)]
        if not (all(names) and all(offset.isdecimal() and len(offset) < 10 for offset in ends)):
            return None
        words = item.get("text") if keys else None
        found += [(Span(int(ends[0]), int(ends[1]), name), words if isinstance(words, str) else None) for name in names]
    return found


def read_spans(
    table: Table, column: str, blank: Collection[str], codebook: Codebook | None
) -> tuple[Scale, list[Label | None], SpanSpelling]:
    """An empty list says that the text has no spans. An empty cell, or one of `blank`, is no label."""
    cells = table.values(column) if column else [None] * len(table.rows)
    labels: list[Spans | None] = []
    for index, (row, cell) in enumerate(zip(table.rows, cells, strict=True)):
        # Prodigy says what became of each task, and may leave out the spans of one that has none.
        verdict = row.get("answer") if column else None
        cell = [] if cell is None and verdict == "accept" else cell
        found = spans_in(cell)
        if verdict in ("reject", "ignore") or (not found and as_text(cell).strip().casefold() in {"", *blank}):
            labels.append(None)
        elif found is None:
            raise AtoError(
                f"{table.where(index)}: {quoted(as_text(cell))} in the column {quoted(column)} is no list of spans. "
                f"Write it like {EXAMPLE}, or [] for none."
            )
        else:
            labels.append(tuple(sorted({_coded(span, codebook, table, index) for span, _ in found})))
    example = next((cell for cell, label in zip(cells, labels, strict=True) if label), None)
    if example is None and codebook:
        return Scale(Kind.SPANS, codebook.labels), list(labels), PLAIN
    if example is None:
        raise AtoError(f"The column {quoted(column)} of {table.path} has no spans. Mark some first, like {EXAMPLE}.")
    if codebook is None:
        usual = usual_spellings(Counter(span.label for label in labels for span in label or ()))
        labels = [
            label and tuple(sorted({span._replace(label=usual[span.label]) for span in label})) for label in labels
        ]
    names = codebook.labels if codebook else sorted(set(usual.values()))
    item = (_items(example) or [])[0]
    keys = _keys(item) or []
    are_numbers = isinstance(item[keys[2] if keys else 2], int) and all(map(str.isdecimal, names))
    spelling = SpanSpelling(keys, isinstance(example, str), {name: int(name) for name in names if are_numbers})
    return Scale(Kind.SPANS, tuple(names)), list(labels), spelling


def _coded(span: Span, codebook: Codebook | None, table: Table, index: int) -> Span:
    if codebook is None:
        return span
    if (entry := codebook.find(span.label)) is None:
        raise AtoError(f"{table.where(index)}: {quoted(span.label)} is not in the codebook. Correct it, or add it.")
    return span._replace(label=entry.label)


def placed(table: Table, column: str, labels: Sequence[Any], texts: Sequence[str]) -> list[Any]:
    """The labels, checked against their texts and without spaces at a span's ends."""
    found: list[Spans | None] = []
    for index, (cell, label, text) in enumerate(zip(table.values(column), labels, texts, strict=True)):
        if label and text == cell:
            raise AtoError(f"{quoted(column)} holds the spans, and was taken for the text too. Give --text its column.")
        try:
            quotes = {span[:2]: words for span, words in spans_in(cell) or ()} if label else {}
            found.append(label and on_text([(span, quotes[span[:2]]) for span in label], text))
        except ValueError as error:
            raise AtoError(
                f"{table.where(index)}: {error}. Offsets count characters from 0, and a span stops before its end. "
                "Correct them, or give --text the column that they refer to."
            ) from None
    if cut := [at for at, spans in enumerate(found) if spans and any(_cuts_a_word(span, texts[at]) for span in spans)]:
        _log.warning(
            "%s: a span starts or ends inside a word, and ato marks whole words. If the text was changed after it was "
            "marked, as when a spreadsheet rewrites line breaks, the offsets are wrong: use the original file.",
            table.where(*cut),
        )
    return found


def on_text(spans: Sequence[tuple[Span, str | None]], text: str) -> Spans:
    """Raises ValueError for a span that does not fit. One that quotes its words may count in UTF-16, as browsers do."""
    found = []
    for span, words in spans:
        # Label Studio quotes a line break as a backslash and an n.
        wanted = words and words.replace("\\n", "\n").split()
        if wanted and text[span.start : span.end].replace("\\n", "\n").split() != wanted:
            moved = span._replace(start=from_utf16(text, span.start), end=from_utf16(text, span.end))
            if text[moved.start : moved.end].split() != wanted:
                covered = quoted(text[span.start : span.end])
                raise ValueError(f"the span from {span.start} to {span.end} covers {covered}, not {quoted(words)}")
            span = moved
        if not span.start < span.end <= len(text):
            raise ValueError(f"a text of {len(text):,} characters has no span from {span.start} to {span.end}")
        found.append(span)
    return trimmed(found, text)


def _cuts_a_word(span: Span, text: str) -> bool:
    pairs = (text[at - 1 : at + 1] for at in (span.start, span.end) if 0 < at < len(text))
    return any(all(letter.islower() or letter.isupper() for letter in pair) for pair in pairs)


def _items(cell: Any) -> list[Any] | None:
    try:
        value = json.loads(cell) if isinstance(cell, str) else cell
    except (ValueError, RecursionError):
        value = parsed(cell.strip())
    if isinstance(value, dict):
        value = value.get("entities", [value])
    return [list(item) if isinstance(item, tuple) else item for item in value] if isinstance(value, list) else None


def _keys(item: Any) -> list[str] | None:
    """Those of one span: none if it is a list, and None if it is no span."""
    if isinstance(item, list):
        return [] if len(item) == 3 and all(isinstance(offset, int | float) for offset in item[:2]) else None
    keys = [next((key for key in names if key in item), "") for names in _KEYS] if isinstance(item, dict) else [""]
    return keys if all(keys) and "startOffset" not in item else None
