"""`Choices`, single or multiple."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast
from xml.etree.ElementTree import Element

from ato.corpus.scale import Kind, Label, Scale
from ato.studio.controls.control import NONE, Control, spelled, tag_fields


@dataclass(frozen=True)
class Choices(Control):
    """The scale holds what Label Studio stores: a choice's alias if it has one.

    Attributes:
        shown: For each of the scale's choices, the name on the page. Labels made before it got an alias hold that.
    """

    tag = "choices"
    shown: tuple[str, ...] = ()

    @classmethod
    def parse(cls, element: Element) -> Self | None:
        if "value" in element.attrib or element.get("allownested") == "true":
            return None
        shown = {name: choice.get("value", "") for choice in element.iter("choice") if (name := stored_name(choice))}
        scale = Scale(Kind.MULTI if element.get("choice") == "multiple" else Kind.CLASS, tuple(shown))
        return cls(scale=scale, shown=tuple(shown.values()), **tag_fields(element)) if shown else None

    @classmethod
    def infer(cls, name: str, answers: Collection[Sequence[Any]]) -> Self:
        kind = Kind.MULTI if any(len(parts) > 1 for parts in answers) else Kind.CLASS
        return cls(name, "", Scale(kind, tuple(sorted({spelled([part]) for parts in answers for part in parts}))))

    @staticmethod
    def default(element: Element) -> Any:
        paths = [[*map(stored_name, path)] for path in choice_paths(element) if path[-1].get("selected") == "true"]
        return paths if element.get("allownested") == "true" else [path[-1] for path in paths]

    @staticmethod
    def parts(value: Any) -> list[Any]:
        names = value if isinstance(value, list) else Control.parts(value)
        return sorted({" > ".join(map(str, name)) if isinstance(name, list) else spelled([name]) for name in names})

    def label(self, parts: Sequence[Any]) -> Label | None:
        return self._of({self._names.get(spelled([part])) for part in parts})

    def value(self, label: Label) -> Any:
        return list(label) if isinstance(label, tuple) else [label]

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
        """Case does not matter. Several choices are a list, or are parted by commas, semicolons or bars."""
        if isinstance(cell, str) and _loosely(cell) not in self._loose_names:
            text, cell = cell, [name for name in re.split("[,;|]", cell) if name.strip()]
            with suppress(ValueError, RecursionError):
                cell = json.loads(text)
        parts = self.parts(cell)
        return self._of({self._names.get(part) or self._loose_names.get(_loosely(part)) for part in parts})

    def _of(self, names: set[str | None]) -> Label | None:
        known = sorted(name for name in names if name)
        if not known or len(known) < len(names):
            return None
        return tuple(known) if self.scale.kind is Kind.MULTI else known[0] if len(known) == 1 else None

    @cached_property
    def _names(self) -> dict[str, str]:
        choices = cast(tuple[str, ...], self.scale.choices)
        return dict(zip(self.shown, choices, strict=False)) | {name: name for name in choices}

    @cached_property
    def _loose_names(self) -> dict[str, str]:
        return {_loosely(name): choice for name, choice in self._names.items()}


def choice_paths(element: Element, above: tuple[Element, ...] = ()) -> Iterator[tuple[Element, ...]]:
    """Each Choice inside a tag, after those that it is nested in."""
    for inner in element:
        path = (*above, inner) if inner.tag == "choice" else above
        if inner.tag == "choice":
            yield path
        yield from choice_paths(inner, path)


def stored_name(choice: Element) -> str:
    return choice.get("alias") or choice.get("value", "")


def _loosely(name: str) -> str:
    return " ".join(name.casefold().split())
