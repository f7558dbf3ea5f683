"""What people answered to one question about one document, and what comes of it."""

from collections.abc import Hashable
from enum import StrEnum
from typing import NamedTuple

from ato.corpus.scale import Label

IMPORT = "The import"
"""The annotator of every label that came with its task and has no known maker."""


class Vote(NamedTuple):
    """`suggested` was on screen, if anything was."""

    annotator: Hashable
    label: Label
    suggested: Label | None = None
    came_with_task: bool = False


class Ballot(NamedTuple):
    """Each person's latest answer, the latest first. `decision` is a reviewer's, or was marked as ground truth."""

    votes: tuple[Vote, ...]
    decision: Label | None = None

    @property
    def standing(self) -> list[Label]:
        """The answers that can become the label. Those that came with the task must outnumber those made here."""
        if self.decision is not None:
            return [self.decision]
        made_here = [vote.label for vote in self.votes if not vote.came_with_task]
        return made_here if 2 * len(made_here) >= len(self.votes) else [vote.label for vote in self.votes]

    @property
    def plain(self) -> Label:
        """The commonest standing answer, or the earliest of those. No model and no record has a say in it."""
        return max(standing := self.standing[::-1], key=standing.count)

    @property
    def is_checked(self) -> bool:
        """Whether there is anything to compare an answer with."""
        return len(self.votes) + (self.decision is not None) > 1


class Source(StrEnum):
    PERSON = "person"
    IMPORTED = "imported"
    CONSENSUS = "consensus"
    REVIEWED = "reviewed"
    MODEL = "model"


class Verdict(NamedTuple):
    """A document's final label.

    Attributes:
        label, source: What users' files get. The source is MODEL if the label is one that nobody gave.
        confidence: The chance that a consensus or a model's label is right. None for the other sources.
        answers: All that were given, the latest first.
        likeliest: What to learn from. It takes less evidence to replace a single answer here than in `label`.
        own: What to score a model against, since no model had a say in it.
        outvoted: With the source MODEL, the verdict that people's answers alone would give.
    """

    label: Label
    source: Source
    confidence: float | None
    answers: tuple[Label, ...]
    likeliest: Label
    own: Label
    outvoted: "Verdict | None" = None

    @property
    def by_people(self) -> "Verdict":
        return self.outvoted or self

    def outvote(self, label: Label, confidence: float) -> "Verdict":
        return Verdict(label, Source.MODEL, confidence, self.answers, label, self.own, self)

    @property
    def is_disputed(self) -> bool:
        return any(answer != self.label for answer in self.answers)
