"""Between offsets into `task_text` and those that each of Label Studio's text tags stores."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, cast

from ato.corpus.scale import Label
from ato.corpus.spans import Span, Spans, from_utf16, to_utf16, trimmed
from ato.corpus.tables.values import is_url
from ato.runtime.fingerprints import fingerprint
from ato.runtime.json_types import Json
from ato.studio.config import LabelConfig, TextField
from ato.studio.controls.control import Control
from ato.studio.controls.labels import Labels
from ato.studio.texts import VisibleText, shown_texts, shown_value, task_text

NAME_KEYS = (*Labels.TAGS, "htmllabels")
HEAD_TAGS = ("html", "head", "title", "meta", "link", "base", "style", "script", "template")
DROPPED_TAGS = ("script", "iframe", "template")
KEPT = re.compile(r"(?:[^\r]+|\r(?!\n))+")
TURN = 1_000_000
"""Without the dialogue, a place in it is counted as if each turn had this many characters."""


def result_for(config: LabelConfig, control: Control, label: Label, task: Json) -> list[Json]:
    """The result items that fill any control in."""
    if not isinstance(control, Labels):
        return [control.write(label)]
    layout, items = Layout.of(config, control, task), []
    for span in cast(Spans, label):
        if value := layout.value(span.start, span.end):
            # The page joins items that have one id, or none, into one region.
            name = fingerprint(f"{control.name} {span.start} {span.end} {span.label}", 5)
            fields = {"id": name, "from_name": control.name, "to_name": control.to_name, "type": control.result_type}
            items.append(fields | {"value": value | {control.result_type: [span.label]}})
    return items


def text_for(config: LabelConfig, control: Control, task: Json) -> str:
    """What a control's model reads. For spans, the task's other texts are blanked out, so the offsets still hold."""
    if not isinstance(control, Labels) or len(config.texts) == 1:
        return task_text(config, task)
    layout = Layout.of(config, control, task)
    first, last = (layout.pieces[0], layout.pieces[-1]) if layout.pieces else [Piece(0, "", 0)] * 2
    return " " * first.start + layout.text[first.start : last.start + len(last.text)]


def layouts_of(config: LabelConfig, task: Json) -> dict[str, "Layout"]:
    return {each.name: Layout.of(config, each, task) for each in config.controls if isinstance(each, Labels)}


def read_spans(values: Sequence[Any], layout: "Layout | None" = None) -> Spans | None:
    """From the values of a control's result items; None unless they are spans of a text.

    Without a layout the offsets are the tag's own, which serve to compare two answers.
    """
    found = []
    for value in values:
        if not isinstance(value, dict):
            return None
        names = next((value[key] for key in NAME_KEYS if key in value), None)
        if not isinstance(names, list) or (ends := _own_offsets(value)) is None:
            return None
        if ends := layout.offsets(value) if layout else ends:
            found += [Span(*ends, str(name)) for name in names]
    return trimmed(found, layout.text) if layout else tuple(sorted(set(found)))


def _own_offsets(value: Json) -> tuple[int, int] | None:
    start, end = value.get("start"), value.get("end")
    if isinstance(whole := value.get("globalOffsets"), dict):
        start, end = whole.get("start"), whole.get("end")
    elif type(value.get("startOffset")) is type(value.get("endOffset")) is int:
        turns = [int(str(turn)) if str(turn).isdecimal() else 0 for turn in (start, end)]
        start, end = TURN * turns[0] + value["startOffset"], TURN * turns[1] + value["endOffset"]
    # Spans of a sound or a time series have fractions, or a channel or an instant.
    is_text = type(start) is type(end) is int and not {"channel", "instant"} & value.keys()
    return (cast(int, start), cast(int, end)) if is_text else None


@dataclass(frozen=True)
class Piece:
    """A stretch of `task_text` from `start`. `place` is its turn in a dialogue, or else its offset on the page."""

    start: int
    text: str
    place: int


@dataclass(frozen=True)
class Layout:
    """Where the text that one control marks lies in a task's `text`."""

    tag: str
    text: str
    pieces: Sequence[Piece]

    @classmethod
    def of(cls, config: LabelConfig, control: Labels, task: Json) -> "Layout":
        start = 0
        for field, text in zip(config.texts, shown_texts(config, task), strict=True):
            if is_url(text):
                continue
            if field.key == control.key:
                pieces = list(_pieces(field, shown_value(task.get("data"), field.key), start, control.is_inline))
                return cls(field.tag, task_text(config, task), pieces)
            start += len(text) + 1
        return cls("", "", [])

    def value(self, start: int, end: int) -> Json | None:
        """What the tag stores for these offsets; None if they lie outside its text, or in two turns of a dialogue."""
        first, last = (self._piece(at) for at in (start, end - 1))
        if first is None or last is None:
            return None
        begin, finish = start - first.start, end - last.start
        if self.tag == "text":
            return {"start": begin, "end": finish, "text": self.text[start:end]}
        if self.tag == "paragraphs":
            turn, offsets = str(first.place), (to_utf16(first.text, begin), to_utf16(first.text, finish))
            value = {"start": turn, "end": turn, "startOffset": offsets[0], "endOffset": offsets[1]}
            is_safe = first is last and not _quote_cuts_a_character(first.text, offsets)
            return value | {"text": self.text[start:end]} if is_safe else None
        inside = self.pieces[self._place(start, "start") : self._place(end - 1, "start") + 1]
        words = "".join(piece.text[max(start - piece.start, 0) : end - piece.start] for piece in inside)
        whole = {"start": first.place + begin, "end": last.place + finish}
        return {"start": "", "end": "", "startOffset": 0, "endOffset": 0, "globalOffsets": whole, "text": words}

    def offsets(self, value: Json) -> tuple[int, int] | None:
        """The other way. If the stored words are elsewhere, as after an edit of the text, their nearest place counts.

        A dialogue's stored words are often wrong, and so are ignored.
        """
        start, end = _own_offsets(value) or (0, 0)
        ends = self._offset(start, is_end=False), self._offset(end, is_end=True)
        wanted = _unspaced(value["text"]) if isinstance(value.get("text"), str) else ""
        if self.tag == "paragraphs" or not wanted or _unspaced(self.text[ends[0] : ends[1]]) == wanted:
            return ends if ends[0] < ends[1] else None
        places = re.finditer(r"\s*".join(map(re.escape, wanted)), self.text)
        return min((place.span() for place in places), key=lambda span: abs(span[0] - ends[0]), default=None)

    def _offset(self, own: int, is_end: bool) -> int:
        if self.tag == "paragraphs":
            turn, units = divmod(own, TURN)
            piece = self.pieces[self._place(turn, "place")] if self.pieces else None
            return piece.start + from_utf16(piece.text, units) if piece and piece.place == turn else 0
        if (place := self._place(own - is_end, "place")) < 0:
            return self.pieces[0].start if self.pieces else 0
        piece = self.pieces[place]
        return piece.start + min(own - piece.place, len(piece.text))

    def _place(self, at: int, field: str) -> int:
        return bisect_right(self.pieces, at, key=lambda piece: getattr(piece, field)) - 1

    def _piece(self, at: int) -> Piece | None:
        piece = self.pieces[place] if (place := self._place(at, "start")) >= 0 else None
        return piece if piece and at < piece.start + len(piece.text) else None


def _unspaced(words: str) -> str:
    """Label Studio stores a line break among a span's words as a backslash and an n."""
    return "".join(words.replace("\\n", " ").split())


def _quote_cuts_a_character(turn: str, offsets: tuple[int, int]) -> bool:
    """Paragraphs stores the words that it finds at a span's offsets after spaces and line breaks have collapsed.

    Half an emoji among them makes Submit fail.
    """
    shown = re.sub(r"[ \t\r\n]+", " ", turn).strip(" ")
    return any(to_utf16(shown, from_utf16(shown, offset)) > offset for offset in offsets)


def _pieces(field: TextField, value: Any, start: int, is_inline: bool) -> Iterator[Piece]:
    """In the order of `shown_texts`, which puts one character between the turns of a dialogue."""
    if field.tag == "paragraphs":
        is_sound = isinstance(value, list) and all(isinstance(turn, dict) for turn in value)
        for place, turn in enumerate(value if is_sound else ()):
            if (said := turn.get(field.turn_key)) is not None:
                yield Piece(start, str(said), place)
                start += len(str(said)) + 1
    elif isinstance(value, str):
        yield from _Page(start, is_inline).read(value).placed if field.tag == "hypertext" else [Piece(start, value, 0)]


class _Page(VisibleText):
    """Counts as HyperText does: the code points of the text nodes in the browser's body, and one for each <br>."""

    def __init__(self, start: int, is_inline: bool) -> None:
        super().__init__()
        self.placed: list[Piece] = []
        self._start, self._place, self._in_body = start, 0, is_inline
        self._unseen: str | None = None
        self._opens_pre = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._in_body |= tag not in HEAD_TAGS and self._unseen is None
        self._place += tag == "br" and self._unseen is None
        self._opens_pre = tag in ("pre", "textarea")
        if self._unseen is None and (tag in DROPPED_TAGS or (not self._in_body and tag in ("title", "style"))):
            self._unseen = tag

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        self._unseen = None if tag == self._unseen else self._unseen

    def handle_endtag(self, tag: str) -> None:
        self._place += tag == "br"
        self._unseen, self._opens_pre = None if tag == self._unseen else self._unseen, False

    def handle_data(self, data: str) -> None:
        count = len(self.pieces)
        super().handle_data(data)
        is_text = len(self.pieces) > count
        if self._unseen is None:
            lost = re.match(r"\r?\n|" if self._opens_pre else "" if self._in_body else r"[ \t\r\n\f]*", data)
            # A browser reads a Windows line break as one character.
            for part in KEPT.finditer(data, lost.end() if lost else 0):
                if is_text:
                    self.placed.append(Piece(self._start + part.start(), part[0], self._place))
                self._place, self._in_body = self._place + len(part[0]), True
        self._start, self._opens_pre = self._start + is_text * (len(data) + 1), False
