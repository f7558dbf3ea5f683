"""A control's answers as labels that can be compared and modelled."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from ato.analysis.annotations import Annotation
from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spellings import dates


@dataclass(frozen=True)
class Question:
    name: str
    kind: Kind
    day_first: bool = False

    @classmethod
    def of(cls, name: str, kind: Kind, annotations: Sequence[Annotation]) -> Self:
        spelt = (str(row.answers.get(name)) for row in annotations) if kind is Kind.DATE else ()
        return cls(name, kind, any(map(dates.day_comes_first, spelt)))

    def label(self, row: Annotation) -> Label | None:
        return None if row.skipped else self.read(row.answers.get(self.name))

    def read(self, value: Any) -> Label | None:
        """An answer or a gold label, where 4 and "4" are the same. None if it is empty or of another kind."""
        if value is None or value == "":
            return None
        if self.kind is Kind.MULTI:
            return tuple(sorted(map(str, value if isinstance(value, list) else [value]))) or None
        if self.kind is Kind.CLASS:
            return str(value[0] if isinstance(value, list) and len(value) == 1 else value)
        if self.kind is Kind.DATE:
            return dates.parse_days(str(value), self.day_first)
        try:
            return float(value) if math.isfinite(float(value)) else None
        except (TypeError, ValueError):
            return None

    def spell(self, label: Label) -> str:
        if isinstance(label, str | tuple):
            return label if isinstance(label, str) else ", ".join(label)
        return dates.format_days(round(label)) if self.kind is Kind.DATE else f"{label:.6g}"

    def scale(self, labels: Sequence[Any]) -> Scale:
        """The answers that were given, since an export file does not list the ones allowed."""
        if self.kind in (Kind.NUMBER, Kind.DATE):
            return Scale(self.kind, low=min(labels), high=max(labels))
        used = {name for label in labels for name in label} if self.kind is Kind.MULTI else set(labels)
        return Scale(self.kind, tuple(sorted(used)))
