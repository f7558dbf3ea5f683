"""The topic of each annotated text, and the words that name it.

The topic of the group in which a task was served comes first. A text's own top topic can differ from it, and would
show switches that the annotator never met.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ato.analysis.annotations import Annotation
from ato.ordering import TopicSpace
from ato.runtime.json_types import Json
from ato.studio.meta import TaskMeta
from ato.studio.queue.ranks import Rank

NAME_WORDS = 4
CHECKED_TEXTS = 500
LEAST_AGREEMENT = 0.4
"""Two numberings of the same topics agree on more of the tasks than this, and unrelated ones on far fewer."""
IMPORT_BAND = -1


def placings(task: Json) -> list[Rank]:
    """The places that `ato import` and then each `ato reorder` gave the task, oldest first."""
    imported = TaskMeta.of(task).topic
    # A JSON export lists a task's predictions by id alone, but each annotation holds one of them whole.
    held = (one.get("prediction") for one in task.get("annotations") or ())
    ranks = {Rank.of(one.get("score")) for one in (*(task.get("predictions") or ()), *held) if isinstance(one, dict)}
    return [*([] if imported is None else [Rank(IMPORT_BAND, 0, 0, imported)]), *sorted(filter(None, ranks))]


class Placed:
    """Whether the annotated tasks' own topic numbers can be used."""

    def __init__(self) -> None:
        self.is_complete = True
        self._moved: Counter[int] = Counter()
        self._kept: Counter[int] = Counter()

    def note(self, places: Sequence[Rank]) -> None:
        self.is_complete &= bool(places)
        if len(places) > 1:
            self._moved[places[-1].band] += 1
            self._kept[places[-1].band] += places[0].topic == places[-1].topic

    @property
    def was_renumbered(self) -> bool:
        """After `ato reorder --new-topics`, a number means one thing in old tasks and another in new ones."""
        return any(count > 4 and self._kept[band] < LEAST_AGREEMENT * count for band, count in self._moved.items())


@dataclass(frozen=True)
class Topics:
    """`space` gives the topics of all rows or, if `keeps_placed`, of those that have none."""

    space: TopicSpace | None
    names: dict[int, str]
    keeps_placed: bool

    @classmethod
    def choose(
        cls, sample: Sequence[Annotation], placed: Placed, stored: TopicSpace | None, n_topics: int | None, seed: int
    ) -> Self:
        if n_topics is None and not placed.was_renumbered:
            if stored is not None and _agrees(stored, sample):
                return cls(stored, _names_in(stored), keeps_placed=True)
            if placed.is_complete:
                return cls.as_placed(sample)
        space = None if n_topics else stored
        if space is None and sample:
            space = TopicSpace.fit([row.text or "" for row in sample], n_topics=n_topics, seed=seed)
        return cls(space, {} if space is None else _names_in(space), keeps_placed=False)

    @classmethod
    def as_placed(cls, sample: Sequence[Annotation]) -> Self:
        """Tasks carry only a number, so each topic is named by the words that set its texts apart."""
        sample = [row for row in sample if row.topic is not None]
        if not sample:
            return cls(None, {}, keeps_placed=True)
        topics, codes = np.unique([row.topic or 0 for row in sample], return_inverse=True)
        names = _names_in(TopicSpace.from_groups([row.text or "" for row in sample], codes))
        return cls(None, dict(zip(topics.tolist(), names.values(), strict=True)), keeps_placed=True)

    def mark(self, rows: Sequence[Annotation]) -> None:
        unplaced = [row for row in rows if row.topic is None or not self.keeps_placed]
        if self.space is not None and unplaced:
            topics = self.space.assign([row.text or "" for row in unplaced]).tolist()
            for row, topic in zip(unplaced, topics, strict=True):
                row.topic = topic
        for row in rows:
            row.topic_words = None if row.topic is None else self.names.get(row.topic) or None


def _agrees(space: TopicSpace, sample: Sequence[Annotation]) -> bool:
    rows = [row for row in sample if row.topic is not None][:CHECKED_TEXTS]
    if not rows:
        return True
    return bool(
        np.mean(space.assign([row.text or "" for row in rows]) == [row.topic for row in rows]) >= LEAST_AGREEMENT
    )


def _names_in(space: TopicSpace) -> dict[int, str]:
    return {topic: ", ".join(space.words(topic, NAME_WORDS)) for topic in range(len(space))}
