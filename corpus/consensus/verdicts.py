"""From the ballots of one question to its final labels."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import combinations, permutations
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, cast

import numpy as np

from ato.corpus.consensus.answers import Classes, Opinion, answers_on
from ato.corpus.consensus.arrays import BallotArrays
from ato.corpus.consensus.ballots import Ballot, Source, Verdict, Vote
from ato.corpus.consensus.spans import SpanHabits
from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spans import Spans

if TYPE_CHECKING:
    from ato.corpus.consensus.weighing import Weighing

EQUAL = 1.001
OUTVOTING = 0.5
"""The model's answer wins against all that people gave if it is this likely."""
FEWEST_CHECKED = 10
"""Of a person's unassisted labels, how many need a second person's before they have a record."""
CAREFUL = 0.97
"""Whoever may be this accurate keeps all their labels in users' files."""
LEAST_DROP = 2.5
MOST_DEVIATIONS = 4


class Question(Protocol):
    """What the consensus needs of a control. `studio.controls.control.Control` describes each member."""

    @property
    def scale(self) -> Scale: ...
    @property
    def empty(self) -> Label: ...
    def merge(self, labels: Sequence[Label]) -> Label: ...


class Accuracy(NamedTuple):
    """The share of a person's own answers that are right, with its 95% interval."""

    accuracy: float
    low: float
    high: float


class Consensus:
    """The model has a say where people disagree, and on the single answers of those who have a record.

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
        """Each one's place in the arrays of `weighing`. The two of a lone pair share one."""
        names = dict.fromkeys(vote.annotator for ballot in self.ballots for vote in ballot.votes)
        places: dict[Hashable, int] = {}
        return {who: places.setdefault(frozenset((who, self.lone_pairs.get(who, who))), len(places)) for who in names}

    @cached_property
    def answers(self) -> Classes:
        given = [vote.label for ballot in self.ballots for vote in ballot.votes]
        return answers_on(self.question.scale, given + [b.decision for b in self.ballots if b.decision is not None])

    @cached_property
    def checked(self) -> Counter[Hashable]:
        """By annotator, the answers that someone else gave too, both with no suggestion on screen."""
        return Counter(vote.annotator for votes in self._unassisted if len(votes) > 1 for vote in votes)

    @cached_property
    def is_checked_fairly(self) -> bool:
        """False if documents got a second answer for looking wrong: the model then agrees with people less there."""
        alone: dict[Hashable, list[bool]] = defaultdict(list)
        checked = []
        for votes, opinion in zip(self._unassisted, self.opinions, strict=True):
            agrees = {vote.annotator: self.answers.alike(vote.label, opinion.label) for vote in votes if opinion}
            if len(votes) > 1:
                checked.append(agrees)
            elif agrees:
                alone[votes[0].annotator] += agrees.values()
        usual = {who: fmean(own) for who, own in alone.items()}
        gaps = [sum(usual[who] - one[who] for who in known) for one in checked if (known := usual.keys() & one)]
        if len(gaps) < FEWEST_CHECKED:
            return True
        error = np.std(gaps) * np.sqrt(1 / len(gaps) + 1 / sum(map(len, alone.values())))
        return bool(np.mean(gaps) <= MOST_DEVIATIONS * error)

    @cached_property
    def accuracies(self) -> dict[Hashable, Accuracy]:
        """Of those who have a record."""
        with_record = [who for who, count in self.checked.items() if count >= FEWEST_CHECKED]
        if not with_record or not self.is_checked_fairly:
            return {}
        places, alike = self.annotators, self.answers.alike
        pairs = [
            (places[one.annotator], places[other.annotator], alike(one.label, other.label))
            for votes in self._unassisted
            for one, other in combinations(votes, 2)
        ]
        rows = np.column_stack([self.weighing.accuracy, *self.weighing.interval(pairs)])
        rows[[places[who] for who in self.lone_pairs], 2] = 1.0
        return {who: Accuracy(*rows[places[who]].tolist()) for who in with_record}

    @cached_property
    def lone_pairs(self) -> dict[Hashable, Hashable]:
        """The partners of those who are compared only with each other. Either may have made all of their mistakes."""
        decided = sum(ballot.decision is not None and len(ballot.votes) > 1 for ballot in self.ballots)
        if any(self.opinions) or decided >= FEWEST_CHECKED:
            return {}
        met = {(one.annotator, other.annotator) for votes in self._unassisted for one, other in permutations(votes, 2)}
        partners = Counter(who for who, _ in met)
        return {who: other for who, other in met if partners[who] == partners[other] == 1}

    def is_unusual(self, place: int, label: Label) -> bool:
        """A rare label is unlikely on any text. This one is far less likely here than where it is usually given."""
        return LEAST_DROP * self.answers.chance(label, self.opinions[place]) <= self._usual_chances.get(label, 0)

    def may_doubt(self, label: Label, opinion: Opinion) -> bool:
        """Whether a single choice applies at all often hangs on another answer, which the model does not see."""
        return isinstance(label, tuple) or self.question.empty not in (label, opinion.label)

    def chances(self, place: int) -> dict[Any, float]:
        """For one document, the chance that each candidate is the truth."""
        start, labels = self._arrays.starts[place], self._candidates[place]
        return dict(zip(labels, self.weighing.posterior[start : start + len(labels)].tolist(), strict=True))

    def chance(self, place: int, label: Label) -> float:
        return min(sum(one for other, one in self.chances(place).items() if self.answers.alike(label, other)), 1.0)

    def _verdict(self, place: int, ballot: Ballot) -> Verdict:
        given, own = tuple(vote.label for vote in ballot.votes), ballot.plain
        if ballot.decision is not None:
            return Verdict(own, Source.REVIEWED, None, given, own, own)
        if len(given) == 1:
            return self._single(place, ballot.votes[0])
        standing, opinion = ballot.standing, self.opinions[place]
        label = self._best(place, standing)
        verdict = Verdict(label, Source.CONSENSUS, self._confidence(place, label), given, label, own)
        if opinion is None or len(standing) < 2 or len(set(standing)) < len(standing):
            return verdict
        is_new = self.may_doubt(label, opinion) and not any(
            self.answers.alike(answer, opinion.label) for answer in (label, *standing)
        )
        rival = self.chance(place, opinion.label)
        return verdict.outvote(opinion.label, rival) if is_new and rival > OUTVOTING else verdict

    def _confidence(self, place: int, label: Label) -> float:
        if self.question.scale.kind is not Kind.SPANS:
            return self.chance(place, label)
        votes = self.ballots[place].votes
        by_span = self._span_habits.chance(cast(Spans, label), [cast(Spans, vote.label) for vote in votes])
        # Only the weighing allows for people who agree because they kept one suggestion.
        return by_span if len(self._unassisted[place]) == len(votes) else min(by_span, self.chance(place, label))

    @cached_property
    def _span_habits(self) -> SpanHabits:
        return SpanHabits([[cast(Spans, vote.label) for vote in votes] for votes in self._unassisted])

    def _single(self, place: int, vote: Vote) -> Verdict:
        """In files, the model wins only if it would against the best that the person's record allows."""
        own, opinion = vote.label, self.opinions[place]
        source = Source.IMPORTED if vote.came_with_task else Source.PERSON
        kept = Verdict(own, source, None, (own,), own, own)
        if opinion is None or vote.suggested is not None or (record := self.accuracies.get(vote.annotator)) is None:
            return kept
        if self.answers.alike(own, opinion.label) or not self.may_doubt(own, opinion):
            return kept
        theirs, rival = self.chance(place, own), self.chance(place, opinion.label)
        if rival <= theirs or not self.is_unusual(place, own):
            return kept
        if record.high < CAREFUL:
            benefit = record.high / (1 - record.high) * (1 - record.accuracy) / record.accuracy
            if rival / (1 + theirs * (benefit - 1)) > OUTVOTING:
                return kept.outvote(opinion.label, rival)
        return kept._replace(likeliest=opinion.label)

    def _best(self, place: int, standing: list[Label]) -> Label:
        if len(set(standing)) == 1:
            return standing[0]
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
    def _usual_chances(self) -> dict[Label, float]:
        found = defaultdict(list)
        for ballot, opinion in zip(self.ballots, self.opinions, strict=True):
            if opinion:
                label = ballot.plain
                found[label].append(self.answers.chance(label, opinion))
        return {label: sum(chances) / len(chances) for label, chances in found.items()}

    @cached_property
    def _unassisted(self) -> list[list[Vote]]:
        return [[vote for vote in ballot.votes if vote.suggested is None] for ballot in self.ballots]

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
    def _arrays(self) -> BallotArrays:
        return BallotArrays(self.ballots, self.opinions, self._candidates, self.answers, self.annotators)

    @cached_property
    def weighing(self) -> "Weighing":
        from ato.corpus.consensus.weighing import Weighing

        return Weighing(self._arrays)
