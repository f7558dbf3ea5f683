"""What a random sample says of a data set that people and a model labelled together."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ato.analysis.finishing.goal import CONFIDENCE, Question, agree
from ato.analysis.intervals import Z
from ato.corpus.intervals import wilson
from ato.corpus.scale import Kind, Label, parts_of

MOST_CONFUSIONS = 10
FEWEST_SAMPLED = 20
IMAGINED_LABELS = 3

Pair = tuple[Any, Any]
"""People's label and the model's."""


@dataclass(frozen=True)
class Estimate:
    """With its 95% interval."""

    estimate: float
    low: float
    high: float

    def plus(self, known: float) -> "Estimate":
        return Estimate(self.estimate + known, self.low + known, self.high + known)


@dataclass(frozen=True)
class Confusion:
    """In `count` documents of the sample, people said `label` and the model said `mistaken_for`."""

    label: Label | None
    mistaken_for: Label
    count: int


@dataclass(frozen=True)
class Figures:
    """Of one question, over the whole data set unless the name says otherwise. `asdict` gives the JSON.

    Attributes:
        sample: How many random documents the figures rest on.
        precision, recall, shares: By class, tag or rating. A class that no row has gets no precision or recall.
        shares, mean: What people would have found had they labelled everything: the model's bias is taken out.
    """

    sample: int
    accuracy: Estimate | None = None
    machine_accuracy: Estimate | None = None
    precision: dict[Any, Estimate] = field(default_factory=dict)
    recall: dict[Any, Estimate] = field(default_factory=dict)
    shares: dict[Any, Estimate] = field(default_factory=dict)
    mean: Estimate | None = None
    confusions: list[Confusion] = field(default_factory=list)
    delta: float | None = None


def measure(
    question: Question,
    machine: Sequence[Label],
    sample: Sequence[Pair],
    delta: float | None,
    since: Sequence[Pair] = (),
    outvoted: Sequence[Pair] = (),
) -> Figures | None:
    """The figures, or None if the sample is too small to give any.

    Args:
        machine: The model's labels for the documents that people have not labelled.
        sample: A uniform sample of a pool, labelled with no suggestion, beside labels of a model that had not seen it.
        since: The pool's other documents that people have labelled. The pool is these, the sample and `machine`.
        outvoted: People's labels that the data set has replaced. They count as its mistakes.
    """
    people: list[Any] = [answer for answer in question.answers if answer is not None]
    total = len(people) + len(machine)
    if not total or (machine and len(sample) < FEWEST_SAMPLED):
        return None
    mistakes = [pair for pair in sample if not agree(*pair, delta)]
    wrong_since, replaced = (sum(not agree(*pair, delta) for pair in pairs) for pairs in (since, outvoted))
    wrong = count_left(len(mistakes), len(sample), wrong_since, len(since), len(machine))
    precision, recall, shares = ({}, {}, {})
    if question.scale.kind in (Kind.CLASS, Kind.MULTI, Kind.RATING):
        precision, recall, shares = _by_class(question, people, machine, sample, since, outvoted)
    return Figures(
        sample=len(sample),
        accuracy=share_right(wrong.plus(replaced), total),
        machine_accuracy=share_right(wrong, len(machine)) if machine else None,
        precision=precision,
        recall=recall,
        shares=shares,
        mean=_mean(people, machine, sample, since) if question.scale.is_numeric else None,
        confusions=[Confusion(*pair, n) for pair, n in Counter(mistakes).most_common(MOST_CONFUSIONS) if shares],
        delta=delta,
    )


def count_left(hits: int, sample: int, hits_since: int, since: int, left: int) -> Estimate:
    """How many of `left` documents are hits, by Wilson's interval, given those seen in the sample and since."""
    unsampled = since + left
    if not sample or not left:
        return Estimate(0, 0, left)
    rate, weight = hits / sample, Z**2 / sample * (1 + sample / unsampled)
    estimate, low, high = (unsampled * share - hits_since for share in (rate, *wilson(rate, weight)))
    # An estimate that what people have since seen rules out is moved, and its interval keeps its reach.
    low, high = low - max(0, estimate - left), high + max(0, -estimate)
    return Estimate(*(min(max(count, 0.0), left) for count in (estimate, low, high)))


def share_right(wrong: Estimate, total: int) -> Estimate:
    return Estimate(1 - wrong.estimate / total, 1 - wrong.high / total, 1 - wrong.low / total)


def _by_class(
    question: Question,
    people: list[Label],
    machine: Sequence[Label],
    sample: Sequence[Pair],
    since: Sequence[Pair],
    outvoted: Sequence[Pair],
) -> tuple[dict[Any, Estimate], ...]:
    """A class has the rows that bear its name, less those wrongly given it, plus those wrongly denied it."""
    by_people, by_machine = tally(people), tally(machine)
    (given, extra, missed), (given_since, extra_since, missed_since) = _tally_pairs(sample), _tally_pairs(since)
    _, added, removed = _tally_pairs(outvoted)
    precision, recall, counts, usual = {}, {}, {}, extra.total() / max(given.total(), 1)
    for name in dict.fromkeys([*question.scale.choices, *by_people, *by_machine]):
        named, others = by_people[name] + by_machine[name], len(machine) - by_machine[name]
        over = count_left(extra[name], given[name], extra_since[name], given_since[name], by_machine[name])
        under = count_left(
            missed[name], len(sample) - given[name], missed_since[name], len(since) - given_since[name], others
        )
        true = named - over.estimate + under.estimate
        # The two errors are independent, so their reaches add as squares (Newcombe's method).
        low = true - math.hypot(over.high - over.estimate, under.estimate - under.low)
        counts[name] = true, low, true + math.hypot(over.estimate - over.low, under.high - under.estimate)
        # One or two documents of a class would put its precision at an end of the interval.
        rate = (extra[name] + IMAGINED_LABELS * usual) / (given[name] + IMAGINED_LABELS)
        likely = rate * (by_machine[name] + given_since[name]) - extra_since[name]
        over = replace(over, estimate=min(max(likely, over.low), over.high)).plus(added[name])
        named, under = named + added[name] - removed[name], under.plus(removed[name])
        kept, true = named - over.estimate, named - over.estimate + under.estimate
        if named:
            precision[name] = share_right(over, named)
        if true:
            ends = (named - over.high, under.high), (named - over.low, under.low)
            recall[name] = Estimate(kept / true, *(part / (part + rest) if part else 0.0 for part, rest in ends))
    total = len(people) + len(machine)
    # Each class is estimated by itself, so the estimates need a nudge to sum to one.
    whole = total if question.scale.kind is Kind.MULTI else sum(count[0] for count in counts.values())
    shares = {
        name: Estimate(min(max(true / whole, low / total), high / total), low / total, high / total)
        for name, (true, low, high) in counts.items()
    }
    return precision, recall, shares


def _names(label: Any) -> set[Any]:
    return set(parts_of(label)) - {None}


def tally(labels: Sequence[Label]) -> Counter[Any]:
    """How many of the labels have each class, tag or rating."""
    counts: Counter[Any] = Counter()
    for label, count in Counter(labels).items():
        counts.update(dict.fromkeys(sorted(_names(label)), count))
    return counts


def _tally_pairs(pairs: Sequence[Pair]) -> tuple[Counter[Any], ...]:
    """How often the model gave each class, gave it wrongly, and missed it."""
    sets = [(_names(answer), _names(guess)) for answer, guess in pairs]
    return (
        Counter(name for _, guess in sets for name in guess),
        Counter(name for answer, guess in sets for name in guess - answer),
        Counter(name for answer, guess in sets for name in answer - guess),
    )


def _mean(people: list[Any], machine: Sequence[Any], sample: Sequence[Pair], since: Sequence[Pair]) -> Estimate:
    """The mean of the final labels, plus the model's mean error in the sample (prediction-powered inference)."""
    total, whole, reach = len(people) + len(machine), math.fsum([*people, *machine]), 0.0
    errors = np.array([answer - guess for answer, guess in sample if answer is not None])
    if machine and len(errors) > 1:
        unsampled = len(machine) + len(since)
        whole += unsampled * errors.mean() - sum(answer - guess for answer, guess in since if answer is not None)
        # As with Wilson's interval, a sample with few errors must not be taken to show that there are none.
        variance = errors.var(ddof=1) + IMAGINED_LABELS * np.var(people) / len(errors)
        spread = math.sqrt(variance * unsampled * (1 + unsampled / len(errors)))
        reach = stdtrit(len(errors) - 1, (1 + CONFIDENCE) / 2) * spread
    return Estimate(float(whole / total), float((whole - reach) / total), float((whole + reach) / total))
