"""The phrases that people have marked, as hashes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ato.models.spans.clues import Reading

MOST_WORDS = 12


@dataclass(frozen=True)
class Memory:
    """Each array has an item for each phrase, and a last one for any other.

    Attributes:
        keys: Sorted, from `Reading.phrase`. It has no last item.
        labels: The code of the phrase's usual label, or -1.
        marked, unmarked: How often the phrase was marked, and how often it stood outside any span.
        lower: How often it was marked when it began in lower case.
    """

    keys: np.ndarray
    labels: np.ndarray
    marked: np.ndarray
    unmarked: np.ndarray
    lower: np.ndarray

    @classmethod
    def fit(cls, reading: Reading, first: np.ndarray, last: np.ndarray, codes: np.ndarray, outside: np.ndarray) -> Self:
        """`outside` are the places of the labelled words that are in no span."""
        kept = last - first < MOST_WORDS
        if reading.lexicon.least > 1:
            unknown = np.r_[0, np.cumsum(reading.places == len(reading.lexicon.words))]
            kept &= unknown[last + 1] == unknown[first]
        first, last, codes = first[kept], last[kept], codes[kept]
        keys, phrases = np.unique(reading.phrase(first, last), return_inverse=True)
        size = len(keys) + 1
        pairs, uses = np.unique(np.c_[phrases, codes], axis=0, return_counts=True)
        pairs, labels = pairs[np.argsort(uses, kind="stable")], np.full(size, -1)
        labels[pairs[:, 0]] = pairs[:, 1]
        marked, lower = (np.bincount(part, minlength=size) for part in (phrases, phrases[reading.is_lower[first]]))
        memory = cls(keys, labels, marked, np.zeros(size, int), lower)
        seen = memory.places(reading, *memory.matches(reading, outside))
        return replace(memory, unmarked=np.bincount(seen, minlength=size))

    def places(self, reading: Reading, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        keys = reading.phrase(first, last)
        places = np.searchsorted(self.keys, keys)
        return np.where(np.append(self.keys, 0)[places] == keys, places, len(self.keys))

    def matches(self, reading: Reading, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and last word of each remembered phrase that starts at one of these places."""
        found: list[np.ndarray] = [np.zeros((2, 0), int)]
        for size in range(MOST_WORDS if len(self.keys) else 0):
            at = at[reading.words.ids[at + size] > 0]
            first = at[self.places(reading, at, at + size) < len(self.keys)]
            found.append(np.array([first, first + size]))
        first, last = np.hstack(found)
        return first, last
