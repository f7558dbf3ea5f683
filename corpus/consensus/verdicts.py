"""From the ballots of one question to its final labels."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ato.corpus.consensus.answers import Classes, Opinion, answers_on
from ato.corpus.consensus.ballots import Ballot, Source, Verdict
from ato.corpus.scale import Label, Scale

if TYPE_CHECKING:
    from ato.corpus.consensus.weighing import Weighing

MOST_BANDS = 8
DOCUMENTS_A_BAND = 100
TINY, LEAST_REST = 1e-200, 1e-12
EQUAL = 1.001
OUTVOTING = 0.5
"""Where no two people agree, the model's answer wins if it is this likely."""


class Question(Protocol):
    """What the consensus needs of a control. `studio.controls.control.Control` describes each member."""

    @property
    def scale(self) -> Scale: ...
    def merge(self, labels: Sequence[Label]) -> Label: ...


class Consensus:
    """The model has a say only where people disagree.

    Nothing is fitted until it is needed, so documents with one answer each cost next to nothing.
    """

    def __init__(
        self, ballots: Sequence[Ballot], question: Question, opinions: Sequence[Opinion | None] | None = None
    ) -> None:
        self.ballots, self.question = ballots, question
        self.opinions = opinions or [None] * len(ballots)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return [self._verdict(place, ballot) for place, ballot in enumerate(self.ballots)]

    @cached_property
    def annotators(self) -> dict[Hashable, int]:
        """Each one's place in the arrays of `weighing`."""
        names = dict.fromkeys(vote.annotator for ballot in self.ballots for vote in ballot.votes)
        return {name: place for place, name in enumerate(names)}

    @cached_property
    def answers(self) -> Classes:
        given = [vote.label for ballot in self.ballots for vote in ballot.votes]
        return answers_on(self.question.scale, given + [b.decision for b in self.ballots if b.decision is not None])

    def chances(self, place: int) -> dict[Any, float]:
        """For one document, the chance that each candidate is the truth."""
        start, labels = self._starts[place], self._candidates[place]
        return dict(zip(labels, self.weighing.posterior[start : start + len(labels)].tolist(), strict=True))

    def chance(self, place: int, label: Label) -> float:
        return sum(chance for other, chance in self.chances(place).items() if self.answers.alike(label, other))

    def _verdict(self, place: int, ballot: Ballot) -> Verdict:
        given = tuple(vote.label for vote in ballot.votes)
        if ballot.decision is not None:
            return Verdict(ballot.decision, Source.REVIEWED, None, given)
        if len(given) == 1:
            source = Source.IMPORTED if ballot.votes[0].came_with_task else Source.PERSON
            return Verdict(given[0], source, None, given)
        label = self._best(place, ballot.standing)
        return Verdict(label, Source.CONSENSUS, min(self.chance(place, label), 1.0), given)

    def _best(self, place: int, standing: list[Label]) -> Label:
        if len(set(standing)) == 1:
            return standing[0]
        opinion = self.opinions[place]
        if opinion and len(set(standing)) == len(standing) and self.chance(place, opinion.label) > OUTVOTING:
            return next((label for label in standing if self.answers.alike(label, opinion.label)), opinion.label)
        chances = {label: self.chance(place, label) for label in (*standing, *self._merged(standing))}
        least = max(chances.values()) / (self.answers.tie * EQUAL)
        best = [label for label in standing if chances[label] >= least] or self._merged(standing)
        if self.question.scale.is_numeric:  # A number wins a tie with an answer that was left empty.
            best = [label for label in best if not isinstance(label, str)] or best[:1]
        return best[0] if len(best) == 1 else self.question.merge(best)

    def _merged(self, labels: list[Label]) -> list[Label]:
        """Where answers have parts, most people may be right on each part, and nobody on all."""
        return [self.question.merge(labels)] if len(labels) > 2 and isinstance(labels[0], tuple) else []

    @cached_property
    def _candidates(self) -> list[list[Any]]:
        found = []
        for ballot, opinion in zip(self.ballots, self.opinions, strict=True):
            favourites, standing = self.answers.favourites(opinion) if opinion else [], ballot.standing
            given = (vote.label for vote in ballot.votes)
            labels: list[Any] = []
            named = dict.fromkeys([*standing, *given, *self._merged(standing), *favourites, *self.answers.others()])
            for label in named:
                if not any(self.answers.alike(label, other) for other in labels):
                    labels.append(label)
            found.append(labels)
        return found

    @cached_property
    def _starts(self) -> list[int]:
        """Each document has one more candidate, which stands for all the labels that are not listed."""
        return np.cumsum([0, *(len(labels) + 1 for labels in self._candidates)]).tolist()

    @cached_property
    def weighing(self) -> "Weighing":
        from ato.corpus.consensus.weighing import Table, Weighing

        answers, bands = self.answers, self._bands()
        codes: dict[Any, int] = {None: -1}
        candidates: list[tuple[Any, ...]] = []
        pairs = []
        for place, (ballot, opinion) in enumerate(zip(self.ballots, self.opinions, strict=True)):
            labels, favourites = self._candidates[place], answers.favourites(opinion) if opinion else []
            ranks = [next((n for n, one in enumerate(favourites, 1) if answers.alike(one, x)), 0) for x in labels]
            priors = _with_rest([answers.chance(label, opinion) for label in labels])
            shares = _with_rest([answers.share(label) for label in labels])
            for truth, rank, prior, share in zip([*labels, None], [*ranks, 0], priors, shares, strict=True):
                rough, bonus = (1 / rank**2, 2 * bands[place] + rank) if rank else (share, 0)
                for vote in ballot.votes:
                    is_right = truth is not None and answers.alike(vote.label, truth)
                    who, given = self.annotators[vote.annotator], codes.setdefault(vote.label, len(codes))
                    slip = 0.0 if is_right else answers.slip(vote.label, truth)
                    shown = (vote.suggested is not None, vote.suggested == vote.label)
                    lures = (any(answers.alike(one, vote.label) for one in favourites), len(favourites) - bool(rank))
                    pairs.append((len(candidates), who, given, is_right, slip, *lures, *shown, len(ballot.votes) > 1))
                # A single label is reviewed because it looks wrong, so its decision would be unfair to its maker.
                is_possible = ballot.decision in (None, truth) or len(ballot.votes) < 2
                candidates.append((place, codes.setdefault(truth, len(codes)), prior, rough, bonus, is_possible))
        columns = (*zip(*candidates, strict=True), *zip(*pairs, strict=True))
        return Weighing(Table(*map(np.array, columns)))

    def _bands(self) -> list[int]:
        """For each document, how sure the model is of it, from 0 up."""
        sure = np.array([self.answers.chance(one.label, one) if one else np.nan for one in self.opinions])
        known = sure[~np.isnan(sure)]
        count = min(len(known) // DOCUMENTS_A_BAND, MOST_BANDS)
        edges = np.quantile(known, np.arange(1, count) / count) if count > 1 else []
        return np.searchsorted(edges, sure).tolist()


def _with_rest(chances: list[float]) -> list[float]:
    return [*(max(chance, TINY) for chance in chances), max(1 - sum(chances), LEAST_REST)]
