"""The model that votes beside people. It sees the labelled texts alone, so a project and its exports get the same."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Protocol
from zlib import crc32

from ato.corpus.consensus import verdicts
from ato.corpus.consensus.answers import Opinion
from ato.corpus.consensus.ballots import Ballot
from ato.corpus.consensus.verdicts import Consensus
from ato.corpus.scale import Kind, Label, Scale
from ato.models.calibration.forecast import Forecast
from ato.models.features import CorpusFeatures, Features
from ato.models.learning import Learner, learn
from ato.runtime import progress

FEWEST_LABELS = 40
MOST_LABELS = 20_000
MOST_CHOICES = 200
GROWTH = 1.25
KINDS = (Kind.CLASS, Kind.MULTI, Kind.RATING, Kind.NUMBER, Kind.DATE)


class Question(verdicts.Question, Protocol):
    def scale_for(self, labels: Sequence[Label]) -> Scale: ...


class Voter:
    """One question's model. If it is kept, it is fitted again only when the labels have grown by a quarter."""

    def __init__(self, question: Question) -> None:
        self._question = question
        self._fitted: tuple[CorpusFeatures, Learner] | None = None
        self._opinions: dict[str, Opinion] = {}
        self._size = 0

    def consensus(self, ballots: Sequence[Ballot], texts: Sequence[str], always: bool = False) -> Consensus:
        """The one way to final labels. The model is asked only if some document has several answers, or `always`."""
        plain = Consensus(ballots, self._question)
        if self._question.scale.kind not in KINDS or not (always or any(len(each.votes) > 1 for each in ballots)):
            return plain
        if not self._size <= len(ballots) <= GROWTH * self._size:
            self._fit(ballots, texts)
        if self._fitted is None:
            return plain
        corpus, learner = self._fitted
        if new := [text for text in dict.fromkeys(texts) if text and text not in self._opinions]:
            self._opinions |= dict(zip(new, _opinions(learner.forecast(corpus.transform(new))), strict=True))
        return Consensus(ballots, self._question, [self._opinions.get(text) for text in texts])

    def _fit(self, ballots: Sequence[Ballot], texts: Sequence[str]) -> None:
        """A model that learnt from kept suggestions would side with them, so it learns from people's own answers."""
        self._fitted, self._opinions, self._size = None, {}, len(texts)
        is_numeric = self._question.scale.is_numeric
        lessons = [
            (text, label)
            for ballot, text in zip(ballots, texts, strict=True)
            if text and (label := self._lesson(ballot)) is not None and not (is_numeric and isinstance(label, str))
        ]
        lessons = sorted(lessons, key=lambda pair: (_lot(pair[0]), str(pair[1])))[:MOST_LABELS]
        taught, labels = [text for text, _ in lessons], [label for _, label in lessons]
        if (scale := learnable_scale(self._question, labels)) is None:
            return
        known = list(dict.fromkeys([*taught, *sorted(filter(None, texts), key=_lot)]))[:MOST_LABELS]
        with progress.step("Checking the labels"):
            corpus, features = features_of([*taught, *known])
            learner = learn(corpus, features[: len(taught)], labels, scale, with_intervals=False)
        if learner.quality.earned:
            self._fitted, self._opinions = (
                (corpus, learner),
                dict(zip(taught, _opinions(learner.held_out), strict=True)),
            )

    def _lesson(self, ballot: Ballot) -> Label | None:
        """A decision, or the answer that most people gave unaided."""
        if ballot.decision is not None:
            return ballot.decision
        own = [vote.label for vote in ballot.votes if vote.suggested is None]
        return next((label for label in own if 2 * own.count(label) > len(own)), None)


def features_of(texts: Sequence[str]) -> tuple[CorpusFeatures, Features]:
    """A corpus of these texts alone, and a row for each. Another control, or the report, reuses the work."""
    corpus, features, rows = _read(frozenset(texts))
    return corpus, features[[rows[text] for text in texts]]


@lru_cache(maxsize=1)
def _read(texts: frozenset[str]) -> tuple[CorpusFeatures, Features, dict[str, int]]:
    corpus = CorpusFeatures.fit(ordered := sorted(texts))
    return corpus, corpus.transform(ordered), {text: row for row, text in enumerate(ordered)}


def _lot(text: str) -> tuple[int, str]:
    return crc32(text.encode(errors="replace")), text


def _opinions(forecast: Forecast) -> list[Opinion]:
    columns = {choice: column for column, choice in enumerate(forecast.choices)}
    chances, intervals = (
        [None] * len(forecast) if each is None else each for each in (forecast.probabilities, forecast.intervals)
    )
    rows = zip(forecast.labels, chances, intervals, strict=True)
    return [Opinion(label, chance, interval, forecast.choices, columns) for label, chance, interval in rows]


def learnable_scale(question: Question, labels: Sequence[Any]) -> Scale | None:
    """The part of the scale that the labels use, which is all that an export file knows. None if no model is due."""
    if len(labels) < FEWEST_LABELS or len(set(labels)) < 2:
        return None
    if not (scale := question.scale_for(labels)).choices:
        return replace(scale, low=min(labels), high=max(labels))
    used = {name for label in labels for name in label} if scale.kind is Kind.MULTI else set(labels)
    return Scale(scale.kind, tuple(sorted(used))) if len(used) <= MOST_CHOICES else None
