"""A project's topics under ATO_HOME, with the name that its order knows them by."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ato.backend.store import Store
from ato.corpus.counts import Vocabulary
from ato.ordering.space import POOL, TopicSpace
from ato.runtime.fingerprints import fingerprint


@dataclass(frozen=True)
class NamedTopics:
    """The `name` outlives a `space` that was rebuilt or has lost words, so that neither calls for a new order."""

    space: TopicSpace
    name: str
    is_stored: bool = False

    @classmethod
    def of(cls, space: TopicSpace) -> Self:
        return cls(space, _name_of(space))

    @classmethod
    def load(cls, store: Store) -> Self | None:
        if (space := store.load("topics")) is None:
            return None
        own = _name_of(space)
        return cls(space, store.read("topic-names").get(own, own), is_stored=True)

    def save(self, store: Store) -> None:
        store.save("topics", self.space)
        store.write("topic-names", {_name_of(self.space): self.name})

    def within(self, texts: Sequence[str]) -> Self:
        """Without the words that none of these texts has."""
        space = self.space
        is_kept = np.zeros(len(space.vocabulary), dtype=bool)
        for start in range(0, len(texts), POOL):
            is_kept[space.counts(texts[start : start + POOL]).indices] = True
        words = [word for word, stays in zip(space.vocabulary.words, is_kept, strict=True) if stays]
        shares = space.distributions[:, is_kept]
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-12)
        return replace(self, space=TopicSpace(Vocabulary(words), shares, space.idf[is_kept], space.axes[is_kept]))


def _name_of(space: TopicSpace) -> str:
    return fingerprint([space.words(topic) for topic in range(len(space))])
