"""`Choices`, single or multiple."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, cast
from xml.etree.ElementTree import Element

from ato.corpus.codebook import STEP, Codebook
from ato.corpus.scale import Kind, Label, Scale, parts_of
from ato.runtime.json_types import Json
from ato.studio.codebooks import NO_TAG, choice_paths, codebook_of, stored_name
from ato.studio.controls.control import NONE, Control, spelled, tag_fields


@dataclass(frozen=True)
class Choices(Control):
    """The scale holds what Label Studio stores: a choice's alias if it has one.

    Attributes:
        shown: For each of the scale's choices, the name on the page. Labels made before it got an alias hold that.
        has_no_tag: The page offers `NO_TAG`, which is not on the scale.
    """

    tag = "choices"
    shown: tuple[str, ...] = ()
    has_no_tag: bool = False
    codebook: Codebook | None = field(default=None, compare=False)

    @classmethod
    def parse(cls, element: Element) -> Self | None:
        if "value" in element.attrib or element.get("allownested") == "true":
            return None
        shown = {name: choice.get("value", "") for choice in element.iter("choice") if (name := stored_name(choice))}
        is_multiple = element.get("choice") == "multiple"
        has_no_tag = is_multiple and bool(shown.pop(NO_TAG, None))
        scale = Scale(Kind.MULTI if is_multiple else Kind.CLASS, tuple(shown))
        if not shown:
            return None
        names, codebook = tuple(shown.values()), codebook_of(element)
        return cls(scale=scale, shown=names, has_no_tag=has_no_tag, codebook=codebook, **tag_fields(element))

    @classmethod
    def infer(cls, name: str, answers: Collection[Sequence[Any]]) -> Self:
        names = {spelled([part]) for parts in answers for part in parts}
        kind = Kind.MULTI if NO_TAG in names or any(len(parts) > 1 for parts in answers) else Kind.CLASS
        return cls(name, "", Scale(kind, tuple(sorted(names - {NO_TAG}))), has_no_tag=NO_TAG in names)

    @staticmethod
    def default(element: Element) -> Any:
        paths = [[*map(stored_name, path)] for path in choice_paths(element) if path[-1].get("selected") == "true"]
        return paths if element.get("allownested") == "true" else [path[-1] for path in paths]

    @staticmethod
    def parts(value: Any) -> list[Any]:
        names = value if isinstance(value, list) else Control.parts(value)
        return sorted({STEP.join(map(str, name)) if isinstance(name, list) else spelled([name]) for name in names})

    def label(self, parts: Sequence[Any]) -> Label | None:
        names = {self._names.get(spelled([part])) for part in parts if not (self.has_no_tag and part == NO_TAG)}
        return () if parts and not names else self._of(names)

    def value(self, label: Label) -> Any:
        return list(parts_of(label))

    def write(self, label: Label) -> Json:
        return super().write((NO_TAG,) if label == () and self.has_no_tag else label)

    def merge(self, labels: Sequence[Label]) -> Label:
        """The majority, choice by choice where several are allowed. A tie between classes goes to the latest."""
        if self.scale.kind is Kind.CLASS:
            return Counter(labels).most_common(1)[0][0]
        votes = Counter(name for label in cast(Sequence[tuple[str, ...]], labels) for name in label)
        return tuple(sorted(name for name, count in votes.items() if 2 * count >= len(labels)))

    def scale_for(self, labels: Sequence[Label]) -> Scale:
        """Leaving a single choice empty is one more class."""
        if NONE in labels and NONE not in self._names:
            return replace(self.scale, choices=(*cast(tuple[str, ...], self.scale.choices), NONE))
        return self.scale

    def from_cell(self, cell: Any) -> Label | None:
        """By name or code, as `Codebook.find_all` reads a cell."""
        codebook = self.codebook or Codebook.from_names(cast(tuple[str, ...], self.scale.choices))
        if self.has_no_tag and cell in (NO_TAG, [NO_TAG]):
            return ()
        entries, unknown = codebook.find_all(cell)
        return None if unknown else self._of({entry.label for entry in entries})

    def _of(self, names: set[str | None]) -> Label | None:
        known = sorted(name for name in names if name)
        if not known or len(known) < len(names):
            return None
        return tuple(known) if self.scale.kind is Kind.MULTI else known[0] if len(known) == 1 else None

    @cached_property
    def _names(self) -> dict[str, str]:
        choices = cast(tuple[str, ...], self.scale.choices)
        return dict(zip(self.shown, choices, strict=False)) | {name: name for name in choices}
