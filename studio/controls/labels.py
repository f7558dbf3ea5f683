"""`Labels`: spans of a text. Its answer has a result item for each span."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, cast
from xml.etree.ElementTree import Element

from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spans import Span, Spans
from ato.corpus.spellings.span_cells import PLAIN, spans_in
from ato.studio.codebooks import codebook_of, stored_name
from ato.studio.controls.choices import Choices
from ato.studio.controls.control import Control, tag_fields


@dataclass(frozen=True)
class Labels(Control):
    """The parts of its answer are `[start, end, name]`, with offsets into `task_text`. `studio.spans` converts them.

    Attributes:
        names: Reads the spans' names, as if they were ticked choices.
        result_type: The tag in lower case, since each of `TAGS` stores its own.
        key: That of the task data which it marks.
        is_inline: That is HTML which the page shows without a frame of its own.
    """

    tag = "labels"
    TAGS: ClassVar = ("labels", "hypertextlabels", "paragraphlabels")
    names: Choices | None = None
    result_type: str = "labels"
    key: str = ""
    is_inline: bool = False

    @classmethod
    def parse(cls, element: Element) -> Self | None:
        shown = {name: label.get("value", "") for label in element.iter("label") if (name := stored_name(label))}
        if "value" in element.attrib or not shown:
            return None
        fields: dict[str, Any] = tag_fields(element) | {"required": False}
        names = Choices(
            scale=Scale(Kind.MULTI, tuple(shown)), shown=tuple(shown.values()), codebook=codebook_of(element), **fields
        )
        return cls(scale=Scale(Kind.SPANS, tuple(shown)), names=names, result_type=element.tag, **fields)

    def on(self, target: Element | None, keys: Collection[str]) -> Self | None:
        """None unless the tag that it points at shows one of these keys of text, whole and as it is stored."""
        if target is None or target.tag not in ("text", "hypertext", "paragraphs"):
            return None
        key = re.sub(r"\[(\d+)\]", r".\1", (target.text or "").strip() or target.get("value", ""))
        if key[:1] != "$" or key[1:] not in keys or target.get("encoding", "none") != "none":
            return None
        return replace(self, key=key[1:], is_inline=target.get("inline") == "true")

    @classmethod
    def infer(cls, name: str, answers: Collection[Sequence[Any]]) -> Self:
        """`answers` have the names alone."""
        return cls(name, "", Scale(Kind.SPANS, tuple(sorted({each for names in answers for each in names}))))

    @property
    def naming(self) -> Control:
        return self.names or Choices(self.name, self.to_name, Scale(Kind.MULTI, self.scale.choices))

    def label(self, parts: Sequence[Any]) -> Label | None:
        return self.named([(start, end, self.naming.label([name])) for start, end, name in parts])

    def from_cell(self, cell: Any) -> Label | None:
        if (found := spans_in(cell)) is None:
            return None
        return self.named([(start, end, self.naming.from_cell(name)) for (start, end, name), _ in found])

    def value(self, label: Label) -> Any:
        return [list(span) for span in cast(Spans, label)]

    @staticmethod
    def parts(value: Any) -> list[Any]:
        return list(value or ())

    def merge(self, labels: Sequence[Label]) -> Label:
        """The spans that most people marked. A tie goes to the latest, so that rival spans are not both kept."""
        votes = Counter(span for label in cast(Sequence[Spans], labels) for span in label)
        latest = cast(Spans, labels[0])
        return tuple(sorted(span for span, count in votes.items() if 2 * count + (span in latest) > len(labels)))

    @property
    def empty(self) -> Label:
        return ()

    def cell_of(self, parts: Sequence[Any]) -> Any:
        return PLAIN.write(parts)

    def spell(self, label: Label) -> str:
        return ", ".join(f"{name} {start}–{end}" for start, end, name in cast(Spans, label)) or "(no spans)"

    def named(self, spans: list[tuple[int, int, Any]]) -> Label | None:
        """From each span's ends and what `naming` makes of its name. None if it does not allow one."""
        if any(names is None for *_, names in spans):
            return None
        return tuple(sorted({Span(start, end, name) for start, end, names in spans for name in names}))
