"""Finding stretches that may be spans, and scoring each one's labels."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse, special

from ato.models.features import Features
from ato.models.spans import chain
from ato.models.spans.clues import Clues, Reading
from ato.models.spans.memory import Memory
from ato.models.spans.words import Lexicon, Words

CHUNK = 20_000
MOST_STEPS, FEWEST_PASSES, MOST_PASSES = 400_000_000, 5, 30
"""Many examples repeat one another, and so need few passes."""
NEVER = -10.0
"""The score of a role or a label that no example had."""
SHARPNESS, RARITY = 1.8, 0.3
"""They turn a role's margin into a weight for the chain, and make up for some of the role's rarity."""
LIST_MARKS = frozenset([",", ";", "、", "，", "/", "&", "and", "or"])
LONGEST_LIST_GAP = 3


@dataclass(frozen=True)
class Scorer:
    """A linear model. `weights` has a row for each of `keys`, and then for each dimension of the clues' vectors."""

    keys: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray

    @classmethod
    def fit(cls, keys: np.ndarray, matrix: sparse.csr_array, codes: np.ndarray, width: int, counts: np.ndarray) -> Self:
        """One support-vector machine for each code. `counts` says how many examples each row stands for."""
        weights, offsets = np.zeros((matrix.shape[1], width), np.float32), np.full(width, NEVER)
        if len(used := np.unique(codes)) < 2:
            offsets[used] = 0.0
            return cls(keys, weights, offsets)
        # A backend that only suggests never loads scikit-learn.
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        passes = int(np.clip(MOST_STEPS // max(matrix.nnz * len(used), 1), FEWEST_PASSES, MOST_PASSES))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            machine = LinearSVC(C=0.15, dual=True, tol=0.3, max_iter=passes, random_state=0).fit(matrix, codes, counts)
        signs = np.array([-1, 1]) if len(used) == 2 else 1
        weights[:, used], offsets[used] = machine.coef_.T * signs, machine.intercept_ * signs
        is_used = weights[: len(keys)].any(axis=1)
        return cls(keys[is_used], np.r_[weights[: len(keys)][is_used], weights[len(keys) :]], offsets)

    def scores(self, clues: Clues) -> np.ndarray:
        return clues.matrix(self.keys) @ self.weights + self.offsets


@dataclass(frozen=True)
class Candidates:
    """Stretches that may be spans, in the order of the words. Each array has a row for each.

    Attributes:
        of_span: Shape (n, 8): the signs that it is a span.
        margins, listed: Shape (n, labels): each label's score, and its share among the spans in the same list.
        remembered: The code of the label that the phrase had before, or -1.
    """

    words: Words
    first: np.ndarray
    last: np.ndarray
    of_span: np.ndarray
    margins: np.ndarray
    listed: np.ndarray
    remembered: np.ndarray

    def of_label(self, rows: np.ndarray | slice) -> np.ndarray:
        """Shape (rows, labels, 3): the signs for each label."""
        had = self.remembered[rows, None] == np.arange(self.margins.shape[1])
        return np.stack([self.margins[rows], self.listed[rows], had], axis=-1)


@dataclass(frozen=True)
class Tagger:
    """`finder` scores each word's role, and `namer` each stretch's labels."""

    lexicon: Lexicon
    finder: Scorer
    namer: Scorer
    memory: Memory

    def scores(self, features: Features) -> Candidates:
        words = Words.of(features.views["texts"])
        return self.candidates(Reading(words, self.lexicon), np.flatnonzero(words.ids))

    def candidates(self, reading: Reading, at: np.ndarray) -> Candidates:
        """Among the words at these places, which are those of whole texts."""
        first, last, chances = self._stretches(reading, at)
        margins = np.concatenate(
            [self.namer.scores(reading.of_spans(first[rows], last[rows])) for rows in chunks(len(first))],
            dtype=np.float32,
        )
        memory, known = self.memory, self.memory.places(reading, first, last)
        marked, unmarked = memory.marked[known], memory.unmarked[known]
        is_known = marked > 0
        of_span = np.c_[
            np.ones(len(first)),
            special.logit(chances.clip(chain.LEAST_CHANCE / 2, 0.999)),
            is_known,
            np.log((marked + 0.5) / (unmarked + 0.5)),
            is_known & reading.is_lower[first] & (memory.lower[known] == 0),
            _inside_another(first, last, is_known),
            margins.max(axis=1).clip(-1, 2),
            last > first,
        ]
        listed = _listed(reading.words, first, last, chances, margins)
        return Candidates(reading.words, first, last, of_span, margins, listed, memory.labels[known])

    def _stretches(self, reading: Reading, at: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Those that the chain finds, and the remembered phrases."""
        words = reading.words
        weights = np.zeros((len(words), chain.N_ROLES))
        weights[:, chain.OUTSIDE] = 1.0
        for rows in chunks(len(at)):
            scores = self.finder.scores(reading.of_words(at[rows]))
            weights[at[rows]] = special.softmax(SHARPNESS * scores, axis=1).clip(1e-12)
        breaks = np.flatnonzero(words.each(form == "\n" for form in words.forms))
        weights[breaks[:, None], [chain.FIRST, chain.LAST, chain.ALONE]] = 0
        first, last, chances = chain.stretches(weights)
        starts, ends = self.memory.matches(reading, at)
        pairs, firsts = np.unique(np.r_[first, starts] * len(words) + np.r_[last, ends], return_index=True)
        return *np.divmod(pairs, len(words)), np.r_[chances, np.zeros(len(starts))][firsts]


def chunks(size: int) -> Iterator[slice]:
    """At least one."""
    return (slice(start, start + CHUNK) for start in range(0, size or 1, CHUNK))


def _inside_another(first: np.ndarray, last: np.ndarray, is_known: np.ndarray) -> np.ndarray:
    """Whether a longer remembered phrase holds the stretch."""
    order = np.lexsort((-last, first))
    reached = np.maximum.accumulate(np.r_[-1, np.where(is_known, last, -1)[order]])[:-1]
    return (reached >= last[order])[np.argsort(order)]


def _listed(words: Words, first: np.ndarray, last: np.ndarray, chances: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """The items of a list, as in "A, B and C", tend to have one label."""
    likely, listed = np.flatnonzero(chances > 0.5), np.zeros_like(margins)
    if len(likely):
        starts, ends = first[likely], last[likely]
        is_linked = words.each(form in LIST_MARKS for form in words.forms)[ends[:-1] + 1]
        is_linked &= (starts[1:] - ends[:-1] <= LONGEST_LIST_GAP + 1) & (np.diff(words.rows[starts]) == 0)
        opens = np.r_[True, ~is_linked]
        lists, shares = np.cumsum(opens) - 1, special.softmax(3 * margins[likely], axis=1)
        others = np.add.reduceat(shares, np.flatnonzero(opens))[lists] - shares
        listed[likely] = others / np.bincount(lists)[lists, None]
    return listed
