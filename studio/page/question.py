"""What annotators are asked, from the flags that say so."""

import csv
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from ato.corpus.codebook import Codebook, Entry, checked_codebook, read_codebook
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Scale
from ato.corpus.tables.names import printable, quoted
from ato.studio.controls.numbers import MOST_STARS

MOST_CLASSES = 1000
"""The page draws every class for every task, which takes over two seconds for this many."""
FLAGS = "--classes, --codebook, --scale or --entities"


@dataclass(frozen=True)
class Question:
    """With neither `codebook` nor `points`, it asks for five stars.

    Attributes:
        codebook: The classes or, with `points`, the names of all the points or of the two ends.
        name: That of the control, and so of a column in exports, if it is not to be "label" or "rating".
        marks_spans: The classes are the labels of spans.
    """

    text: str | None = None
    codebook: Codebook | None = None
    points: range | None = None
    multi: bool = False
    name: str | None = None
    marks_spans: bool = False

    def __post_init__(self) -> None:
        count = len(self.codebook.classes) if self.codebook else 0
        if self.marks_spans and (self.points or self.multi):
            raise AtoError(
                "A text may have any number of spans, and they have no scale. Leave out --multi and --scale."
            )
        if self.points and self.multi:
            raise AtoError("A scale has one answer. Leave out either --scale or --multi.")
        if self.points and count not in (0, 2, len(self.points)):
            raise AtoError(
                f"The scale has {len(self.points)} points, and {count} names are given for them. "
                "Name each point, or the two ends; or leave out --scale to have plain classes."
            )
        if count == 1 and not (self.multi or self.marks_spans):
            only = quoted(self.codebook.labels[0] if self.codebook else "")
            raise AtoError(f'{only} is the only class, so there is nothing to choose. Give two or more, as in "a,b".')
        if count > MOST_CLASSES:
            raise AtoError(
                f"A page can show {MOST_CLASSES:,} classes, not {count:,}. "
                "Give a smaller codebook, or a --label-config with a Taxonomy."
            )

    @classmethod
    def from_flags(
        cls,
        classes: str | None = None,
        codebook: Path | None = None,
        scale: str | None = None,
        multi: bool = False,
        text: str | None = None,
        entities: str | None = None,
    ) -> Self:
        if classes is not None and entities is not None:
            raise AtoError("--classes are for whole texts, and --entities for spans. For both, write a --label-config.")
        if classes is not None and codebook is not None:
            raise AtoError("--classes and --codebook both name the classes. Leave out one.")
        book = read_codebook(codebook) if codebook else None if classes is None else listed_classes(classes)
        text = " ".join(printable(text or "").split()) or None
        book = book if entities is None else _entities(entities, book)
        return cls(text, book, None if scale is None else _points(scale), multi, marks_spans=entities is not None)

    @property
    def has_answers(self) -> bool:
        return self.codebook is not None or self.points is not None

    def with_labels(self, scale: Scale) -> Self:
        """With the classes or points of labels that were made already, unless it has its own."""
        if self.has_answers:
            return self
        if not scale.is_numeric:
            codebook = Codebook.from_names(map(str, scale.choices))
            multi = self.multi or scale.kind is Kind.MULTI
            return replace(self, codebook=codebook, multi=multi, marks_spans=scale.kind is Kind.SPANS)
        points = [float(point) for point in scale.choices]
        if not points or any(point % 1 for point in points):
            raise AtoError(
                f"The labels are neither classes nor whole points of a scale. Give {FLAGS}, or --label-config."
            )
        return replace(self, points=_points(f"{points[0]:.0f} to {points[-1]:.0f}"))


def listed_classes(text: str, flag: str = "--classes") -> Codebook:
    """Names between commas. A name with a comma stands in double quotes, or all are parted by semicolons."""
    other = "--entities all " * (flag == "--entities")
    if re.fullmatch(r"[^,;]+\.(csv|tsv|txt|xlsx|json)", text.strip(), re.IGNORECASE):
        raise AtoError(f"{flag} takes the names themselves. For a file, give {other}--codebook.")
    line = printable(re.sub(r"[\r\n]+", ";", text.strip()))
    mark = ";" if ";" in re.sub(r'"[^"]*"', "", line) else ","
    names = (" ".join(name.split()) for name in next(csv.reader([line], delimiter=mark, skipinitialspace=True), []))
    return checked_codebook([(flag, Entry(name)) for name in names if name], flag)


def _entities(text: str, codebook: Codebook | None) -> Codebook:
    """The names, each with what the codebook says of it; or all of the codebook's."""
    if codebook and text.strip().casefold() == "all":
        return codebook
    named = listed_classes(text, "--entities")
    if codebook is None:
        return named
    if lacking := [name for name in named.labels if codebook.find(name) is None]:
        raise AtoError(f"The codebook has no {quoted(lacking[0])}. Correct --entities, or give --entities all.")
    return Codebook(tuple(dict.fromkeys(filter(None, map(codebook.find, named.labels)))))


def _points(text: str) -> range:
    ends = re.fullmatch(r"\s*(?:([-+]?[0-9]{1,9})\s*(?:[-–:]|\.{2,3}|to)\s*)?([-+]?[0-9]{1,9})\s*", text)
    points = range(int(ends[1] or 1), int(ends[2]) + 1) if ends else range(0)
    if not 2 <= len(points) <= MOST_STARS + 1:
        raise AtoError(
            f"{quoted(text)} is no scale of 2 to {MOST_STARS + 1} points. "
            "Give --scale its lowest and highest whole number, as in 1-5, 0-10 or -2..2."
        )
    return points
