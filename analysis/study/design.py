"""Which documents each seat of a study gets, and in what order. A seat is one annotator's list."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ato.corpus.errors import AtoError
from ato.ordering import TopicSpace, order

BATCH = 1000


@dataclass(frozen=True)
class Assignment:
    document: int
    topic: int
    treatment: str
    practice: bool = False


@dataclass(frozen=True)
class Paired:
    """Chapter 5: a random block and an ordered block, from disjoint random halves of the documents."""

    annotators: int
    size: int
    practice: int
    method: str = "default"

    def check(self, n_documents: int) -> None:
        needed = 2 * self.annotators * (self.size + self.practice)
        if n_documents < needed:
            raise _too_few(needed, n_documents, "--size, --practice or --annotators")

    def seats(self, texts: Sequence[str], topics: TopicSpace, seed: int) -> list[list[Assignment]]:
        rng = np.random.default_rng(seed)
        block = self.size + self.practice
        shuffled, chosen = np.array_split(rng.permutation(len(texts)), 2)
        shuffled, chosen = shuffled[: self.annotators * block], chosen[: self.annotators * max(block, BATCH)]
        shuffled_topics = topics.assign([texts[at] for at in shuffled])
        queue = order([texts[at] for at in chosen], method=self.method, batch_size=BATCH, topics=topics, seed=seed)
        # Evenly spaced from a random start, so each document is as likely to be drawn as in the random block.
        starts = rng.integers(len(chosen)) + rng.permutation(self.annotators) * (len(chosen) // self.annotators)
        seats = []
        for seat, start in enumerate(starts):
            own, stretch = slice(seat * block, (seat + 1) * block), (start + np.arange(block)) % len(chosen)
            random = self._block(shuffled[own], shuffled_topics[own], "random")
            ordered = self._block(chosen[queue.indices[stretch]], queue.topic[stretch], "ordered")
            seats.append(ordered + random if seat % 2 else random + ordered)
        return seats

    def _block(self, documents: np.ndarray, topics: np.ndarray, treatment: str) -> list[Assignment]:
        pairs = enumerate(zip(documents.tolist(), topics.tolist(), strict=True))
        return [Assignment(document, topic, treatment, place < self.practice) for place, (document, topic) in pairs]


@dataclass(frozen=True)
class Groups:
    """Chapter 4: groups of documents with the same top topic, drawn anew for each seat."""

    annotators: int
    size: int
    groups: int
    method: str = "default"

    def check(self, n_documents: int) -> None:
        if n_documents < self.groups * self.size:
            raise _too_few(self.groups * self.size, n_documents, "--size or --groups")

    def seats(self, texts: Sequence[str], topics: TopicSpace, seed: int) -> list[list[Assignment]]:
        rng = np.random.default_rng(seed)
        top = topics.assign(texts)
        large = np.flatnonzero(np.bincount(top) >= self.size)
        if len(large) < self.groups:
            raise AtoError(
                f"The study needs {self.groups} topics with {self.size} unlabelled tasks each, and there are "
                f"{len(large)}. Lower --groups or --size, or change --topics."
            )
        return [
            [
                Assignment(document, topic, "groups")
                for topic in rng.choice(large, self.groups, replace=False).tolist()
                for document in rng.choice(np.flatnonzero(top == topic), self.size, replace=False).tolist()
            ]
            for _ in range(self.annotators)
        ]


def _too_few(needed: int, present: int, flags: str) -> AtoError:
    return AtoError(f"The study needs {needed:,} unlabelled tasks with text, and there are {present:,}. Lower {flags}.")
