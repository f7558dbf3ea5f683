"""A scale whose points are `Choices`, since only those take digits. It is learnt and exported as a rating."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Self
from xml.etree.ElementTree import Element

from ato.corpus.codebook import Codebook, Entry
from ato.corpus.scale import Kind, Label, Scale
from ato.studio.codebooks import stored_name
from ato.studio.controls.choices import Choices
from ato.studio.controls.control import spelled, tag_fields
from ato.studio.controls.numbers import MOST_STARS, Number

NAME = "rating"
"""An export file has no label config, so there the control's name tells a scale from numbered classes."""
_WHOLE = re.compile(r"-?[0-9]{1,9}")


@dataclass(frozen=True)
class Points(Number):
    """Its tag has `scale="true"`, and a point may have a `meaning`. Label Studio keeps and ignores both."""

    tag = "choices"
    names: Codebook = field(default=Codebook(()), compare=False)

    @classmethod
    def parse(cls, element: Element) -> Self | None:
        names = [stored_name(choice) for choice in element.iter("choice")]
        is_scale = element.tag == cls.tag and element.get("scale") == "true" and element.get("choice") != "multiple"
        if not is_scale or not names or not all(map(_WHOLE.fullmatch, names)):
            return None
        named = (choice for choice in element.iter("choice") if choice.get("meaning"))
        meanings = Codebook.of(Entry(choice.attrib["meaning"], stored_name(choice)) for choice in named)
        scale = Scale(Kind.RATING, tuple(sorted(set(map(float, names)))))
        return cls(scale=scale, names=meanings, **tag_fields(element))

    @staticmethod
    def fits(name: str, answers: Collection[Sequence[Any]]) -> bool:
        """Whether the answers of a Choices with no tag to read are points."""
        if name != NAME or not answers or not all(_WHOLE.fullmatch(spelled(parts)) for parts in answers):
            return False
        points = [float(parts[0]) for parts in answers]
        return max(points) - min(points) <= MOST_STARS

    @classmethod
    def infer(cls, name: str, answers: Collection[Sequence[Any]]) -> Self:
        points = [int(float(parts[0])) for parts in answers]
        low = 1 if 0 < min(points) <= MOST_STARS else min(points)
        return cls(name, "", Scale(Kind.RATING, tuple(map(float, range(low, max(points) + 1)))))

    parts = staticmethod(Choices.parts)

    def label(self, parts: Sequence[Any]) -> Label | None:
        return super().label(parts) if len(parts) == 1 else None

    def from_cell(self, cell: Any) -> Label | None:
        return super().from_cell(entry.code if (entry := self.names.find(cell)) else cell)

    def value(self, label: Label) -> Any:
        return [str(super().value(label))]

    def cell_of(self, parts: Sequence[Any]) -> Any:
        return super().cell_of([int(name) if _WHOLE.fullmatch(name := spelled([part])) else part for part in parts])
