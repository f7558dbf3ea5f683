"""What the report asks of a control, and of its labels."""

from collections.abc import Sequence
from typing import Any, Protocol

from ato.analysis.annotations import Annotation
from ato.corpus.scale import Kind, Label, Scale


class Question(Protocol):
    """The part of `studio.controls.control.Control` that an analysis needs."""

    @property
    def name(self) -> str: ...

    @property
    def scale(self) -> Scale: ...

    @property
    def agreement_kind(self) -> Kind: ...

    def for_agreement(self, label: Label) -> Label: ...

    def from_cell(self, cell: Any) -> Label | None: ...

    def spell(self, label: Label) -> str: ...


def gold_label(row: Annotation, question: Question) -> Any:
    """A gold label that the control does not know stays as it is, and so matches no answer."""
    label = question.from_cell(row.gold)
    return (row.gold or None) if label is None else label


def used_scale(kind: Kind, labels: Sequence[Any]) -> Scale:
    """The answers that were given. An export file does not list those allowed, and must give the project's figures."""
    if kind in (Kind.NUMBER, Kind.DATE):
        return Scale(kind, low=min(labels), high=max(labels))
    used = {name for label in labels for name in label} if kind is Kind.MULTI else set(labels)
    return Scale(kind, tuple(sorted(used)))
