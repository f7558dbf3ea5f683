"""Answers of several kinds under one control's name, as after a change of the config or in exports that were joined."""

from array import array
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from ato.corpus.errors import AtoError
from ato.corpus.tables.names import listed, quoted
from ato.studio.answers.submissions import Answer
from ato.studio.controls.choices import Choices
from ato.studio.controls.control import Control, finite
from ato.studio.controls.labels import Labels
from ato.studio.controls.numbers import Number, Rating
from ato.studio.controls.registry import BY_TAG, infer_control
from ato.studio.spans import read_spans

SPANS, TEXT, REGIONS = "spans", "text", "regions"
KINDS = (*BY_TAG, SPANS, TEXT, REGIONS)

Parts = tuple[Any, ...]


@dataclass
class Given:
    """The answers of one kind under one name: when each was made, and how many have the same parts."""

    places: "array[float]" = field(default_factory=lambda: array("d"))
    parts: Counter[Parts] = field(default_factory=Counter)


@dataclass(frozen=True)
class Split:
    """A name that is read as one control for each kind of its answers.

    Attributes:
        names: The new name of each kind.
        counts: How many answers each new name has.
    """

    name: str
    names: dict[str, str]
    counts: dict[str, int]

    def __str__(self) -> str:
        parts = ", ".join(f"{quoted(name)} ({count:,})" for name, count in self.counts.items())
        return (
            f"The answers to {quoted(self.name)} are of {len(self.names)} kinds, as after a change of the label config "
            f"or in exports that were joined. Each kind is read as a control of its own: {parts}."
        )

    def refusal(self) -> AtoError:
        return AtoError(f"{self} Give --label one of: {listed(list(self.counts))}.")


def kind_of(answer: Answer) -> str:
    return SPANS if answer.kind == REGIONS and read_spans(answer.value) is not None else answer.kind


def name_after(splits: Mapping[str, Split], name: str, kind: str) -> str:
    """The name under which answers of this kind are read."""
    return splits[name].names.get(kind, name) if name in splits else name


def split(name: str, given: Mapping[str, Given], taken: Collection[str]) -> Split | None:
    """None if one control can stand for all. Regions are no reason for a second: any control may leave a stray one."""
    kinds = given.keys() - {REGIONS}
    if len(kinds) < 2 or _are_the_same_numbers(name, given):
        return None
    names = {}
    for kind in given:
        names[kind] = f"{name}_{kind}"
        while names[kind] in taken:
            names[kind] += "_"
    return Split(name, names, {names[kind]: len(each.places) for kind, each in given.items()})


def whole_name(name: str) -> str:
    """The name from which this one may have been split."""
    whole, _, kind = name.rpartition("_")
    return whole if whole and kind in KINDS else name


def inferred(name: str, given: Mapping[str, Given]) -> Control | None:
    """The control for answers that need no split. None for free text and regions."""
    kinds = sorted((kind for kind in given if kind not in (TEXT, REGIONS)), key=lambda kind: kind == Choices.tag)
    if not kinds:
        return None
    answers = [parts for kind in kinds for parts in given[kind].parts]
    return infer_control(Labels.tag if kinds[0] == SPANS else kinds[0], name, answers)


def is_foreign(kind: str, control: Control) -> bool:
    """Whether answers of this kind have no parts that the control could read."""
    return kind != REGIONS and (kind != SPANS if isinstance(control, Labels) else kind not in BY_TAG)


def stand_in(kind: str) -> str:
    """What all foreign answers of a kind are called where they are counted, mapped or dismissed."""
    return f"({kind})"


def _are_the_same_numbers(name: str, given: Mapping[str, Given]) -> bool:
    """As where stars gave way to numbered choices, which take digits."""
    if given.keys() - {REGIONS} not in ({Choices.tag, Rating.tag}, {Choices.tag, Number.tag}):
        return False
    control, chosen = inferred(name, given), given[Choices.tag].parts
    is_numbered = all(len(parts) == 1 and finite(parts[0]) is not None for parts in chosen)
    return control is not None and is_numbered and all(control.label(parts) is not None for parts in chosen)
