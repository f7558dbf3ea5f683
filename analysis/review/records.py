"""Each annotator's record on one question, and the classes that the whole team confuses."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from scipy import special

from ato.corpus.consensus.ballots import Ballot, Verdict
from ato.corpus.consensus.verdicts import Accuracy, Consensus
from ato.corpus.scale import Kind, Label, parts_of
from ato.runtime.json_types import Json

FALSE_ALARM = 0.02
"""The chance of calling anyone weak in a team of equals, or of naming any pair of classes that is not special."""
LEAST_GAP = 0.05
MOST_CONFUSIONS = 3
MOST_PAIRS = 5
FEWEST_MIX_UPS = 3

Spell = Callable[[Label], str]


@dataclass
class _Tally:
    labels: int = 0
    wrong_suggestions: int = 0
    kept_wrong: int = 0
    confusions: Counter[tuple[Label, Label]] = field(default_factory=Counter)


def records(consensus: Consensus, spell: Spell, people: Mapping[Hashable, Json]) -> list[Json]:
    """The least accurate first. `people` has, for each annotator, the name under `annotator` and what else to list."""
    tallies: dict[Hashable, _Tally] = defaultdict(_Tally)
    for ballot, verdict in zip(consensus.ballots, consensus.verdicts, strict=True):
        _count(ballot, verdict, consensus.answers.alike, tallies)
    accuracies, weak = {who: each._asdict() for who, each in consensus.accuracies.items()}, _weak(consensus)
    found = [
        people[who]
        | {"labels": own.labels, "checked": consensus.checked[who]}
        | accuracies.get(who, dict.fromkeys(Accuracy._fields))
        | {"weak": who in weak}
        | {"wrong_suggestions": own.wrong_suggestions, "kept_wrong_suggestions": own.kept_wrong}
        | {"confusions": _commonest(own.confusions, spell)}
        for who, own in tallies.items()
    ]
    return sorted(found, key=lambda record: (record["accuracy"] is None, record["accuracy"], record["annotator"]))


def _count(
    ballot: Ballot, verdict: Verdict, alike: Callable[[Any, Any], bool], tallies: dict[Hashable, _Tally]
) -> None:
    """A suggestion is known to be wrong only on someone else's word, or whoever changes them would always be right."""
    for vote in ballot.votes:
        own = tallies[vote.annotator]
        own.labels += 1
        if not ballot.is_checked:
            continue
        others = [other for other in ballot.votes if other is not vote]
        if not alike(vote.label, verdict.label) and (verdict.confidence is None or verdict.confidence > 2 / 3):
            own.confusions[vote.label, verdict.label] += 1
        is_backed = ballot.decision is not None or any(alike(other.label, verdict.label) for other in others)
        if vote.suggested is not None and is_backed and not alike(vote.suggested, verdict.label):
            own.wrong_suggestions += 1
            own.kept_wrong += vote.label == vote.suggested


def _commonest(confusions: Counter[tuple[Label, Label]], spell: Spell) -> list[Json]:
    """One mistake is no habit."""
    spelled = sorted((-count, spell(given), spell(final)) for (given, final), count in confusions.items() if count > 1)
    return [{"gave": given, "final": final, "count": -count} for count, given, final in spelled[:MOST_CONFUSIONS]]


def _weak(consensus: Consensus) -> list[Hashable]:
    """Those who are clearly, and by five points or more, below the mean of the others."""
    if len(measured := [who for who in consensus.accuracies if who not in consensus.lone_pairs]) < 2:
        return []
    places = [consensus.annotators[who] for who in measured]
    accuracy, covariance = consensus.weighing.accuracy[places], consensus.weighing.covariance[np.ix_(places, places)]
    against = (1 - len(measured) * np.eye(len(measured))) / (len(measured) - 1)
    gaps, errors = against @ accuracy, np.sqrt(((against @ covariance) * against).sum(axis=1))
    is_clear = gaps > -special.ndtri(FALSE_ALARM / len(measured)) * errors
    return list(compress(measured, is_clear & (gaps >= LEAST_GAP)))


def confused_pairs(consensus: Consensus, spell: Spell) -> list[Json]:
    """Pairs of classes that people disagree on more than their sizes explain, and not through one person's habit."""
    if (kind := consensus.question.scale.kind) not in (Kind.CLASS, Kind.MULTI):
        return []
    pairs: Counter[tuple[Any, Any]] = Counter()
    erring: dict[tuple[Any, Any], Counter[Hashable]] = defaultdict(Counter)
    used: Counter[Any] = Counter()
    for ballot, verdict in zip(consensus.ballots, consensus.verdicts, strict=True):
        if ballot.is_checked:
            used.update(parts_of(verdict.label))
            mixed = list(_mix_ups(ballot, verdict))
            pairs.update({pair for pair, _ in mixed})
            for pair, who in mixed:
                erring[pair][who] += 1
    names = {*used, *(name for pair in pairs for name in pair)}
    if len(names) < 3:
        return []
    # By chance, a mistake starts from a class by its size, and ends in any class, or in one by its size.
    total, tests = used.total() + 1, len(names) * (len(names) - 1) / 2
    found: list[Json] = []
    for (one, other), count in pairs.items():
        first, second = ((used[name] + 1) / (total + len(names)) for name in (one, other))
        usual = max((first + second) / (len(names) - 1), first * second * (1 / (1 - first) + 1 / (1 - second)))
        is_special = special.bdtrc(count - 1, pairs.total(), min(usual, 1)) < FALSE_ALARM / tests
        people = erring[one, other]
        is_shared = people.total() - max(people.values()) >= max(2, people.total() / 10)
        if count >= FEWEST_MIX_UPS and is_special and is_shared:
            classes = [spell((name,) if kind is Kind.MULTI else name) for name in (one, other)]
            found.append({"classes": classes, "tasks": count, "annotators": len(people)})
    return sorted(found, key=lambda pair: (-pair["tasks"], pair["classes"]))[:MOST_PAIRS]


def _mix_ups(ballot: Ballot, verdict: Verdict) -> Iterator[tuple[tuple[Any, Any], Hashable]]:
    """Each answer that has one class in place of one of the final label's, and who gave it."""
    final = set(parts_of(verdict.label))
    for vote in ballot.votes:
        given = set(parts_of(vote.label))
        if len(given - final) == len(final - given) == 1:
            first, second = sorted(given ^ final)
            yield (first, second), vote.annotator
