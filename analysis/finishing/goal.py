"""What a team asks for, and the project as the method sees it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Label, Scale, parts_of
from ato.corpus.tables.names import listed

CONFIDENCE = 0.95
ROUNDING = 1e-9


@dataclass(frozen=True)
class Goal:
    """Either `accuracy`, or `find` with `recall`. `asdict` gives its JSON, and `Goal(**json)` reads that.

    Attributes:
        accuracy: The share of all final labels that must be what the team would have given.
        delta: A rating, number or date within this distance is right. By default a tenth of the labels' range.
        find: The class, or the tag of a multi-label answer, of whose members people must label the share `recall`.
        seed_words: Words that such documents use, to start the search from.
    """

    accuracy: float | None = None
    delta: float | None = None
    find: str | None = None
    recall: float | None = None
    seed_words: str | None = None

    def __post_init__(self) -> None:
        if (self.accuracy is None) == (self.find is None):
            raise AtoError("Give one goal: --accuracy 0.95, or --find CLASS --recall 0.9.")
        if self.find is None and (self.recall is not None or self.seed_words):
            raise AtoError("--recall and --seed-words go with --find CLASS, not with --accuracy.")
        if self.find is not None and self.recall is None:
            raise AtoError("Say how much of the class to find, as in --recall 0.9.")
        if not 0 < self.target <= 1:
            flag = "--accuracy" if self.find is None else "--recall"
            raise AtoError(f"{flag} is a share above 0 and up to 1. For 95%, give {flag} 0.95.")
        if self.delta is not None and not 0 <= self.delta < math.inf:
            raise AtoError("--delta is a distance between labels. Give a number of 0 or more.")

    @property
    def target(self) -> float:
        return self.accuracy or self.recall or 0.0

    def is_found(self, label: Label | None) -> bool:
        return _is_member(label, self.find)

    def check(self, questions: Sequence["Question"]) -> None:
        """Refuse a goal that these questions cannot have."""
        if spans := [question.name for question in questions if question.scale.kind is Kind.SPANS]:
            raise AtoError(f"A goal needs one label for each document, and {listed(spans)} marks spans.")
        if self.delta is not None and not any(question.scale.is_numeric for question in questions):
            raise AtoError("--delta is for ratings, numbers and dates, and these labels are not. Drop it.")
        if self.find is None:
            return
        if len(questions) != 1:
            raise AtoError(f"Say with --label where the class is: {listed([each.name for each in questions])}.")
        scale = questions[0].scale
        if scale.kind not in (Kind.CLASS, Kind.MULTI):
            raise AtoError(f"--find looks for a class or a tag, and each of these labels is a {scale.kind}.")
        if self.find not in scale.choices and not scale.open:
            raise AtoError(
                f"There is no class {self.find!r}. Give --find one of: {listed(list(map(str, scale.choices)))}."
            )


@dataclass(frozen=True)
class Question:
    """A control or a column that the goal is judged on.

    Attributes:
        answers: For each document, people's final label, or None. Imported labels count as people's. Give a task that
            needs several annotations its label only once it has them all, for an audit never forgets a wrong answer.
        unweighed: By id, people's plain vote where that is not their answer. A model helped to settle those
            documents, so an audit asks for both.
        outvoted: By id, the label that a data set without a goal has in place of people's answer.
    """

    name: str
    scale: Scale
    answers: Sequence[Label | None]
    unweighed: Mapping[int, Label | None] = field(default_factory=dict)
    outvoted: Mapping[int, Label] = field(default_factory=dict)


@dataclass(frozen=True)
class Project:
    """Every document that exists now, in any order. A deleted one is simply absent.

    Attributes:
        ids: A whole number for each document, the same from step to step.
        questions: With several, a document is right only if all its answers are. It is labelled once it has any.
        skipped: The ids of unlabelled documents that nobody will label, since all have skipped them.
        assisted: The ids of documents that were labelled with a suggestion on screen.
    """

    ids: Sequence[int] | np.ndarray
    questions: Sequence[Question]
    skipped: frozenset[int] = frozenset()
    assisted: frozenset[int] = frozenset()

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def numbers(self) -> np.ndarray:
        return np.asarray(self.ids, dtype=np.int64)

    @cached_property
    def labelled(self) -> np.ndarray:
        answered = [[answer is not None for answer in question.answers] for question in self.questions]
        return np.logical_or.reduce(np.array(answered, dtype=bool))

    @cached_property
    def open(self) -> np.ndarray:
        """Marks the documents that people can still be asked to label."""
        return ~self.labelled & ~self.among(self.skipped)

    def among(self, ids: Any) -> np.ndarray:
        return np.isin(self.numbers, np.fromiter(ids, dtype=np.int64))

    def members(self, name: str | None) -> np.ndarray:
        """Marks the documents that people have put in a class."""
        return np.array([_is_member(answer, name) for answer in self.questions[0].answers], dtype=bool)

    def rows(self, ids: Sequence[int] | np.ndarray) -> np.ndarray:
        """Each id's row, or -1 if it has been deleted."""
        return np.array([self._rows.get(number, -1) for number in np.asarray(ids).tolist()], dtype=int)

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {number: row for row, number in enumerate(self.numbers.tolist())}


def marks_at(marks: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`marks[rows]`, with False for a deleted document, whose row is -1."""
    return np.append(marks, False)[rows]


def _is_member(label: Label | None, name: str | None) -> bool:
    return name in parts_of(label)


def agree(answer: Any, guess: Any, delta: float | None) -> bool:
    """Whether the model's guess is right. `delta` is None for classes and tags."""
    if delta is None or answer is None:
        return bool(answer == guess)
    return bool(abs(answer - guess) <= delta + ROUNDING)
