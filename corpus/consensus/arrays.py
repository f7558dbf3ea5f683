"""The ballots of one question as arrays, for `weighing`.

A document has a few *candidates* for its truth, so the cost does not grow with the number of classes. Its last one
stands for all the labels that are not listed. A *pair* is one vote set against one candidate of its document.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from ato.corpus.consensus.answers import Classes, Opinion, Sets
from ato.corpus.consensus.ballots import Ballot

MOST_BANDS = 8
DOCUMENTS_A_BAND = 100
LEAST_CHANCE, LEAST_REST = 1e-200, 1e-12
OTHER = 0
"""The code of a document's last candidate."""


class BallotArrays:
    """Each attribute has a value for each document, candidate or pair.

    Attributes:
        starts: For each document, the place of its first candidate.
        document: For each candidate.
        prior: For each candidate, its chance before anyone has answered.
        rough: The same, from no more than the model's first two choices. It need not sum to one.
        bonus: For each candidate, which correction of the model's confidence applies to it; 0 is none.
        is_possible: For each candidate, False if a decision rules it out.
        candidate, annotator: For each pair.
        truth, given: For each pair, the codes of the candidate and of the answer.
        is_right, slip: For each pair: the answer is the candidate; else the chance of this answer among wrong ones.
        even_slip: The same, if any answer on the page is as likely as another.
        is_favourite, favourites: For each pair: the model favours the answer; how many wrong answers it favours.
        is_assisted, is_kept: For each pair: a suggestion was on screen; the answer is that suggestion.
        is_checked: For each pair: the document has another vote.
    """

    def __init__(
        self,
        ballots: Sequence[Ballot],
        opinions: Sequence[Opinion | None],
        candidates: Sequence[Sequence[Any]],
        answers: Classes,
        annotators: Mapping[Hashable, int],
    ) -> None:
        self._codes: dict[Any, int] = {None: OTHER}
        sizes = np.array([len(labels) + 1 for labels in candidates])
        self.starts, self.document = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
        label = self._coded(label for labels in candidates for label in (*labels, None))
        counts = np.array([len(ballot.votes) for ballot in ballots])
        # A single label is reviewed because it looks wrong, so its decision would be unfair to its maker.
        decision = (self._coded(ballot.decision for ballot in ballots) * (counts > 1))[self.document]
        self.is_possible = (decision == OTHER) | (decision == label)

        votes = list(chain.from_iterable(ballot.votes for ballot in ballots))
        each = counts[self.document]
        self.candidate = np.repeat(np.arange(len(label)), each)
        offsets = (counts.cumsum() - counts)[self.document] - (each.cumsum() - each)
        vote = np.arange(len(self.candidate)) + offsets[self.candidate]
        self.annotator = np.array([annotators[one.annotator] for one in votes], dtype=int)[vote]
        self.truth, self.given = label[self.candidate], self._coded(one.label for one in votes)[vote]
        suggested = self._coded(one.suggested for one in votes)[vote]
        self.is_assisted, self.is_kept = suggested != OTHER, suggested == self.given
        self.is_checked = each[self.candidate] > 1

        def alike(one: np.ndarray, other: np.ndarray) -> np.ndarray:
            return self._on_labels(lambda x, y: None not in (x, y) and answers.alike(x, y), one, other) > 0

        self.is_right = alike(self.given, self.truth)
        self.slip = self._on_labels(answers.slip, self.given, self.truth) * ~self.is_right
        shares = np.array([0 if x is None else answers.share(x) for x in self._codes])[label]
        if isinstance(answers, Sets) and not any(opinions):
            self._allow_near_misses(shares, counts)
        self.even_slip = ~self.is_right / max(len(answers.counts) - 1, 1) if answers.is_one_of_a_list else self.slip
        favoured = (label for one in opinions for label in (*(answers.favourites(one) if one else ()), None, None)[:2])
        first, second = self._coded(favoured).reshape(-1, 2)[self.document].T
        rank = np.where(alike(label, first), 1, 2 * alike(label, second))
        self.is_favourite = alike(self.given, first[self.candidate]) | alike(self.given, second[self.candidate])
        self.favourites = (np.sign(first) + np.sign(second) - np.sign(rank))[self.candidate]

        listed = zip(candidates, opinions, strict=True)
        self.prior = self._with_rest([answers.chance(x, one) for labels, one in listed for x in labels], label)
        self.rough = np.where(rank, 1 / rank.clip(1) ** 2, self._with_rest(shares[label != OTHER], label))
        # Single labels alone say too little of how good the model is to tell its bands apart.
        bands = _bands(opinions, answers)[self.document] * self.is_checked.any()
        self.bonus = np.where(rank, 2 * bands + rank, 0)

    def _allow_near_misses(self, shares: np.ndarray, counts: np.ndarray) -> None:
        """Sets that all differ may all be near a truth that nobody gave. That explains them as well as any one does.

        Taken for unrelated answers, they would rule that truth out, and one of two people would always be right.
        """
        right = np.bincount(self.candidate, self.is_right)
        logs = np.bincount(self.candidate, np.log(np.where(self.is_right, 1, self.slip + LEAST_CHANCE)))
        usual = np.add.reduceat(shares * np.exp(logs) * right, self.starts) / counts
        all_differ = (np.maximum.reduceat(right, self.starts) == 1) & (counts > 1)
        document = self.document[self.candidate]
        self.slip = np.where(all_differ[document] & (self.truth == OTHER), (usual ** (1 / counts))[document], self.slip)

    def _coded(self, labels: Iterable[Any]) -> np.ndarray:
        return np.array([self._codes.setdefault(label, len(self._codes)) for label in labels], dtype=int)

    def _on_labels(self, function: Callable[[Any, Any], float], one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """For each two codes, the function of their labels. It is called once for each two that occur."""
        labels = list(self._codes)
        both, places = np.unique(one * len(labels) + other, return_inverse=True)
        found = [function(labels[code // len(labels)], labels[code % len(labels)]) for code in both.tolist()]
        return np.array(found, dtype=float)[places]

    def _with_rest(self, listed: Sequence[float] | np.ndarray, label: np.ndarray) -> np.ndarray:
        chances = np.zeros(len(label))
        chances[label != OTHER] = np.maximum(listed, LEAST_CHANCE)
        chances[label == OTHER] = np.maximum(1 - np.add.reduceat(chances, self.starts), LEAST_REST)
        return chances


def _bands(opinions: Sequence[Opinion | None], answers: Classes) -> np.ndarray:
    """For each document, how sure the model is of it, from 0 up."""
    sure = np.array([answers.chance(one.label, one) if one else np.nan for one in opinions])
    known = sure[~np.isnan(sure)]
    count = min(len(known) // DOCUMENTS_A_BAND, MOST_BANDS)
    return np.searchsorted(np.quantile(known, np.arange(1, count) / count) if count > 1 else [], sure)
