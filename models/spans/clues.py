"""What the tagger sees of a word, and of a span. A clue is a hash, so a model holds none of the words around a span.

Saved models rest on these functions and on `words.WORD`. Add a new kind of clue in a new slot; never change one.
"""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ato.models.spans.words import Lexicon, Words, hashed

_PRIME = np.int64(1_000_000_007)
_RUN = re.compile(r"(.)\1+")
INNER_WORDS, NEAR_WORDS = 6, 6


@dataclass(frozen=True)
class Clues:
    """A row for each word or span.

    Attributes:
        keys: Shape (n, slots). 0 is no clue.
        strengths: The value of a clue in each slot.
        vectors: Shape (n, dimensions).
    """

    keys: np.ndarray
    strengths: np.ndarray
    vectors: np.ndarray

    def shared_keys(self, documents: np.ndarray, least: int) -> np.ndarray:
        """The sorted keys that are in at least so many of the rows' documents."""
        keys, firsts, places = np.unique(self.keys, return_index=True, return_inverse=True)
        owners = np.repeat(documents, self.keys.shape[1])
        is_shared = np.bincount(places.ravel(), owners != owners[firsts][places.ravel()], len(keys)) > 0
        return keys[(keys != 0) & (is_shared | (least < 2))]

    def matrix(self, known: np.ndarray) -> sparse.csr_array:
        """A column for each of the sorted keys, and then the vectors."""
        columns = np.searchsorted(known, self.keys)
        is_known = (np.append(known, 0)[columns] == self.keys) & (self.keys != 0)
        values = np.broadcast_to(self.strengths, columns.shape)[is_known]
        starts = np.r_[0, is_known.sum(axis=1).cumsum()].astype(np.int32)
        named = sparse.csr_array((values, columns[is_known].astype(np.int32), starts), shape=(len(columns), len(known)))
        return sparse.hstack([named, sparse.csr_array(self.vectors)], format="csr", dtype=np.float32)


def mixed(*parts: np.ndarray | int) -> np.ndarray:
    """One hash from several. The arithmetic wraps around."""
    key: np.ndarray = np.zeros(1, np.int64)
    for part in parts:
        key = (key + part) * _PRIME
        key ^= key >> 29
    return key


class Reading:
    """Some texts, read with a lexicon. Each attribute has a value for each word."""

    def __init__(self, words: Words, lexicon: Lexicon) -> None:
        self.words, self.lexicon, self.places = words, lexicon, lexicon.places(words)
        self.word = words.each(hashed(words.lowered))
        self.stem = words.each(hashed(form.removesuffix("s") if len(form) > 3 else form for form in words.lowered))
        self.form = words.each(hashed(words.forms))
        self.shape = words.each(hashed(map(_shape, words.forms)))
        self.endings = [words.each(hashed(form[-size:] for form in words.lowered)) for size in (2, 3, 4)]
        self.openings = [words.each(hashed(form[:size] for form in words.lowered)) for size in (3, 4, 5)]
        self.length = words.each(min(len(form), 10) for form in words.forms)
        self.is_lower = words.each(form.islower() for form in words.forms)
        self.is_joined = words.starts == np.roll(words.ends, 1)
        self.frequency, self.capitals = lexicon.habits[self.places].T
        self.look = mixed(self.shape, words.opens_sentence, self.capitals * words.opens_sentence)
        # Common words stand for themselves in a pattern, and others for their shape.
        self.sketch = np.where(self.frequency >= 7, self.form, self.look)

    def of_words(self, at: np.ndarray) -> Clues:
        word, look, sketch = self.word, self.look, self.sketch
        slots = [
            *(word[at + step] for step in range(-2, 3)),
            *(look[at + step] for step in range(-2, 3)),
            *(part[at] for part in (self.stem, self.form, *self.endings, *self.openings)),
            *(self.endings[1][at + step] for step in (-1, 1)),
            *(mixed(self.frequency[at + step], self.shape[at + step]) for step in (-1, 0, 1)),
            mixed(self.capitals[at], self.shape[at]),
            mixed(self.length[at], self.shape[at]),
            mixed(self.is_joined[at], self.is_joined[at + 1], self.shape[at]),
            mixed(look[at - 1], look[at], look[at + 1]),
            mixed(sketch[at - 1], sketch[at], sketch[at + 1]),
            *(mixed(sketch[at + step], sketch[at + 2 * step], look[at]) for step in (-1, 1)),
            *(
                mixed(own[at], other[at + step])
                for step in (-1, 1)
                for own, other in ((word, word), (look, look), (word, look), (look, word))
            ),
        ]
        return _clues([(1.0, slot) for slot in slots], [1.5 * self._vectors(at)])

    def of_spans(self, first: np.ndarray, last: np.ndarray) -> Clues:
        """`first` and `last` are the places of each span's first and last word."""
        word, size = self.word, last - first + 1
        inner = first[:, None] + np.arange(INNER_WORDS)
        is_inner, inner = inner <= last[:, None], np.minimum(inner, last[:, None])
        steps = np.arange(1, NEAR_WORDS + 1)
        near = np.c_[first[:, None] - steps, last[:, None] + steps].clip(0, len(word) - 1)
        is_near = self.words.rows[near] == self.words.rows[first, None]
        slots = [
            (1.0, self.phrase(first, last)),
            (1.0, mixed(*(self.shape[inner] * is_inner).T)),
            (1.0, mixed(*(self.sketch[inner] * is_inner).T)),
            (1.0, size.clip(0, 8)),
            *((1.0, part[end]) for end in (first, last) for part in (self.stem, self.shape)),
            *((0.7, part[last]) for part in (*self.endings, *self.openings)),
            *((0.5, part[first]) for part in (self.endings[0], self.endings[1], self.openings[0])),
            *((1.0, word[at]) for at in (first - 1, last + 1)),
            *((0.5, word[at]) for at in (first - 2, last + 2)),
            (0.7, mixed(word[first - 2], word[first - 1])),
            (0.7, mixed(word[last + 1], word[last + 2])),
            (1.0, self.stem[inner] * is_inner),
            (0.3, self.stem[near] * is_near),
        ]
        within, around = (
            np.einsum("ijk,ij->ik", self._vectors(at), used) for at, used in ((inner, is_inner), (near, is_near))
        )
        within /= np.sqrt(size.clip(0, INNER_WORDS))[:, None]
        return _clues(slots, [within, 0.6 * self._vectors(last), 0.15 * around])

    def phrase(self, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """A key that spans share if they have the same words, in any case, singular or plural."""
        sums, weighted = self._sums
        total = sums[last + 1] - sums[first]
        return mixed(total, weighted[last + 1] - weighted[first] - first * total)

    @cached_property
    def _sums(self) -> tuple[np.ndarray, np.ndarray]:
        keys = mixed(self.stem)
        return np.r_[0, keys.cumsum()], np.r_[0, (keys * np.arange(len(keys))).cumsum()]

    def _vectors(self, at: np.ndarray) -> np.ndarray:
        return self.lexicon.vectors[self.places[at]]


def _clues(slots: list[tuple[float, np.ndarray]], vectors: list[np.ndarray]) -> Clues:
    """A slot of several columns is a bag: its clues mean the same in any of them."""
    keys = [
        mixed(number, slot) * (slot != 0) if slot.ndim > 1 else mixed(number, slot)[:, None]
        for number, (_, slot) in enumerate(slots, 1)
    ]
    strengths = np.repeat([strength for strength, _ in slots], [part.shape[1] for part in keys])
    return Clues(np.hstack(keys), strengths.astype(np.float32), np.hstack(vectors, dtype=np.float32))


def _shape(form: str) -> str:
    """McCoy is XxXx, 1984 is 99, and a Chinese character is c."""
    return _RUN.sub(r"\1\1" if form.isupper() or form.isdigit() else r"\1", "".join(map(_sort_of, form[:30])))


def _sort_of(sign: str) -> str:
    if sign.isalpha():
        return "X" if sign.isupper() else "x" if sign.islower() else "c"
    return "9" if sign.isdigit() else sign
