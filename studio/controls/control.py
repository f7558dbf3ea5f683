"""What every control can do. A new one subclasses `Control` in a module of its own, and is listed in registry.py.

An answer has three forms. Label Studio stores a *value*, such as `{"choices": ["b", "a"]}`. Its *parts* are the plain
names or numbers in that value, and need no label config. Its *label* is a point on the control's `Scale`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self
from xml.etree.ElementTree import Element

from ato.corpus.scale import Kind, Label, Scale
from ato.runtime.json_types import Json

NONE = "(none)"
"""The label of an optional control that was left empty. Where several answers are allowed, it is `()` instead."""
DEFAULT_ID = "ato-default-"
"""Starts the id of a result item that repeats the config's default answer, and so is no suggestion."""


@dataclass(frozen=True)
class Control(ABC):
    """One question about a whole document.

    Attributes:
        tag: The tag in lower case; also the result's type and the key of its value.
        required: The page refuses an empty answer, so a missing one does not mean "none".
    """

    tag: ClassVar[str]
    name: str
    to_name: str
    scale: Scale
    required: bool = False

    @classmethod
    @abstractmethod
    def parse(cls, element: Element) -> Self | None:
        """From its tag, whose names are in lower case. None if the tag does not say which answers it allows."""

    @classmethod
    @abstractmethod
    def infer(cls, name: str, answers: Collection[Sequence[Any]]) -> Self:
        """From the parts of its answers, where there is no tag to read, as in an export file."""

    @staticmethod
    def default(element: Element) -> Any:
        """The value that the page fills in unless the task has a prediction, even an empty one."""
        return None

    @staticmethod
    def parts(value: Any) -> list[Any]:
        """The names or numbers in a stored value."""
        return [] if value in (None, "") else [str(value) if isinstance(value, list | dict) else value]

    @abstractmethod
    def label(self, parts: Sequence[Any]) -> Label | None:
        """None unless the control allows this answer."""

    @abstractmethod
    def value(self, label: Label) -> Any:
        """What Label Studio stores for a label."""

    @abstractmethod
    def merge(self, labels: Sequence[Label]) -> Label:
        """One label from those of several people, the latest first."""

    def scale_for(self, labels: Sequence[Label]) -> Scale:
        """The scale on which these labels are learnt. Its kind chooses the learner."""
        return self.scale

    @property
    def naming(self) -> "Control":
        """The control that reads the names in its answers, and that an admin's mappings are in the terms of."""
        return self

    @property
    def agreement_kind(self) -> Kind:
        """Says how far apart two results of `for_agreement` are."""
        return self.scale.kind

    def for_agreement(self, label: Label) -> Label:
        return label

    def from_cell(self, cell: Any) -> Label | None:
        """The label that a cell of a user's table spells; None if it is not one of this control's."""
        return self.label(parts) if (parts := self.parts(cell.strip() if isinstance(cell, str) else cell)) else None

    @property
    def empty(self) -> Label:
        return () if self.scale.kind is Kind.MULTI else NONE

    def cell(self, label: Label) -> Any:
        """A label as a cell of a table: a list where several answers are allowed, else one plain value or None."""
        return self.cell_of([] if label == self.empty else self.parts(self.value(label)))

    def cell_of(self, parts: Sequence[Any]) -> Any:
        return list(parts) if self.scale.kind is Kind.MULTI or len(parts) > 1 else next(iter(parts), None)

    def spell(self, label: Label) -> str:
        return NONE if label == self.empty else spelled(self.parts(self.value(label)))

    def write(self, label: Label) -> Json:
        """The result item that fills this control in. An empty answer has no item."""
        return result_item(self.name, self.to_name, self.tag, self.value(label))


def result_item(name: str, to_name: str, tag: str, value: Any) -> Json:
    return {"from_name": name, "to_name": to_name, "type": tag, "value": {tag: value}}


def is_default(item: Json) -> bool:
    return str(item.get("id")).startswith(DEFAULT_ID)


def spelled(parts: Sequence[Any]) -> str:
    """4 and 4.0 are one answer."""
    return ", ".join(str(part).removesuffix(".0") if isinstance(part, float) else str(part) for part in parts)


def tag_fields(element: Element) -> dict[str, Any]:
    """The fields that every control takes from its tag."""
    required = element.get("required", "").lower() == "true"
    return {"name": element.attrib["name"], "to_name": element.attrib["toname"], "required": required}


def finite(value: Any, convert: Callable[[Any], float] = float) -> float | None:
    """The number that an attribute or a part gives, if it gives one."""
    try:
        number = convert(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if math.isfinite(number) and not isinstance(value, bool) else None
