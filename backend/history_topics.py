"""The topic of each annotated text, and the words that name it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from ato.analysis.annotations import Annotation
from ato.corpus import progress
from ato.corpus.counts import Vocabulary
from ato.corpus.tokens import tokenise
from ato.ordering import TopicSpace

NAME_WORDS = 4


@dataclass(frozen=True)
class Topics:
    """`space` is None where the rows keep the topics that their tasks were imported with."""

    space: TopicSpace | None
    names: dict[int, str]

    @classmethod
    def of(cls, space: TopicSpace) -> Self:
        return cls(space, {topic: ", ".join(space.words(topic)[:NAME_WORDS]) for topic in range(len(space))})

    @classmethod
    def inferred(cls, sample: Sequence[Annotation], n_topics: int | None, seed: int) -> Self:
        if not sample:
            return cls(None, {})
        with progress.step("Finding topics"):
            return cls.of(TopicSpace.fit([row.text or "" for row in sample], n_topics=n_topics, seed=seed))

    @classmethod
    def as_imported(cls, sample: Sequence[Annotation]) -> Self:
        """Tasks carry only a number, so each topic is named by the words that set its texts apart."""
        sample = [row for row in sample if row.topic is not None]
        if not sample:
            return cls(None, {})
        tokens = tokenise([row.text or "" for row in sample])
        vocabulary = Vocabulary.fit(tokens)
        topics, codes = np.unique([row.topic or 0 for row in sample], return_inverse=True)
        members = sparse.csr_array((np.ones(len(sample)), (codes, np.arange(len(sample)))))
        uses = (members @ vocabulary.counts(tokens).sign()).toarray()
        best = np.argsort(-(uses**2) / uses.sum(axis=0), axis=1, kind="stable")[:, :NAME_WORDS]
        names = (", ".join(vocabulary.words[word] for word in best[at] if uses[at, word]) for at in range(len(topics)))
        return cls(None, dict(zip(topics.tolist(), names, strict=True)))

    def mark(self, rows: Sequence[Annotation]) -> None:
        if self.space is not None:
            for row, topic in zip(rows, self.space.assign([row.text or "" for row in rows]).tolist(), strict=True):
                row.topic = topic
        for row in rows:
            row.topic_words = None if row.topic is None else self.names.get(row.topic) or None
