"""Whether a control gets suggestions. Each label is compared with what a model of earlier labels had expected.

The start depends on the labels and their order alone, so a backend that has lost its files comes to the same verdict.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby, takewhile
from typing import cast

import numpy as np

from ato.backend.training.lessons import Lessons
from ato.corpus.intervals import share_interval
from ato.corpus.scale import Label
from ato.models.earning import BLOCK, ODDS_TO_START, Slump, blocks_to_earn, slumps, winnings
from ato.models.learning import Learner
from ato.models.stack.folds import duplicate_groups
from ato.runtime.fingerprints import fingerprint
from ato.runtime.json_types import Json

EVERY_BLOCK_UNTIL = 100
GROWTH = 1.25
"""Past `EVERY_BLOCK_UNTIL` labels, a model that is fitted only to be judged serves until they have grown this much."""
MOST_CAUGHT_UP = 200
MOST_REMEMBERED = 1000

Offers = list[tuple[Label, float]]
Expected = dict[int, Offers]


@dataclass(frozen=True)
class Verdict:
    """Whether suggestions are `on`, and why.

    Attributes:
        since: The number of labels by which they were last earned or lost; None before the first start.
        offered: Of `n` labels of the blind sample, the `count` that a model which had not seen them would suggest an
            answer for; and the share of those answers, or of their spans, that is `right`, with its 95% `interval`.
    """

    on: bool
    since: int | None
    reason: str
    offered: Json | None = None

    def __str__(self) -> str:
        if self.since is None:
            return f"Suggestions have not started: {self.reason}."
        event = "have started, earned by" if self.on else "stopped at"
        return f"Suggestions {event} label {self.since:,}: {self.reason}."


@dataclass(frozen=True)
class Trial:
    """A verdict, and the evidence that need not be worked out again while `recipe` holds.

    Attributes:
        blocks: The `winnings` of each block, by its fingerprint.
        expected: For the latest tasks, the `Forecast.offers` that were made before they had a label.
    """

    recipe: str = ""
    verdict: Verdict = Verdict(False, None, "there are no labels yet")
    blocks: dict[str, list[float]] = field(default_factory=dict)
    expected: Expected = field(default_factory=dict)


class Gate:
    """Holds models between one control's refits, so that a new label seldom costs another fit."""

    def __init__(self, recipe: str, empty: Label) -> None:
        """`recipe` names all that a model depends on but its labels and corpus. `empty` is never suggested."""
        self.recipe, self._empty = recipe, empty
        self._serving: tuple[set[int], Learner] | None = None
        self._on_trial: tuple[str, Learner] | None = None

    def judge(self, lessons: Lessons, learner: Learner, before: Trial, min_confidence: float) -> Trial:
        """`learner` has learnt all of `lessons`, and is judged by the labels that come next."""
        if before.recipe != self.recipe:
            before = Trial()
        order = _arrival_order(lessons)
        blocks: dict[str, list[float]] = {}
        places = _new_and_unassisted(lessons, order)
        count = blocks_to_earn(self._winnings(lessons, order, places, before.blocks, blocks))
        if count is None:
            verdict, expected = Verdict(False, None, _unearned(lessons, len(places))), {}
        else:
            start = places[BLOCK * count - 1] + 1
            expected = self._expected(lessons, order, start, before.expected)
            reason = (
                f"the model had foreseen people's own answers so well that luck does it in at most 1 project of "
                f"{ODDS_TO_START}"
            )
            verdict = self._lately(lessons, order, expected, min_confidence) or Verdict(True, start, reason)
            verdict = replace(verdict, offered=self._offered(lessons, learner, min_confidence))
        self._serving = {example.task for example in lessons.examples}, learner
        return Trial(self.recipe, verdict, blocks, expected)

    def _winnings(
        self,
        lessons: Lessons,
        order: list[int],
        places: list[int],
        known: dict[str, list[float]],
        found: dict[str, list[float]],
    ) -> Iterator[list[float]]:
        """Each whole block's, under a model from before its first label. They are noted in `found`."""

        @lru_cache(maxsize=1)
        def model(count: int) -> Learner:
            key = _fingerprint(lessons, order[:count], [lessons.labels[row] for row in order[:count]])
            if self._on_trial is None or self._on_trial[0] != key:
                self._on_trial = key, lessons.learn(order[:count])
            return self._on_trial[1]

        for first in range(0, len(places) - BLOCK + 1, BLOCK):
            rows = [order[place] for place in places[first : first + BLOCK]]
            labels = [cast(Label, lessons.first_label(row)) for row in rows]
            key, taught = _fingerprint(lessons, rows, labels), _checkpoint(places[first])
            found[key] = known.get(key) or winnings(model(taught).forecast(lessons.features[rows]), labels)
            yield found[key]

    def _expected(self, lessons: Lessons, order: list[int], start: int, known: Expected) -> Expected:
        """For the labels from place `start` on. Of many that came at once, only the last tell how things stand."""
        tasks = [lessons.examples[row].task for row in order]
        found = {task: known[task] for task in tasks[max(start, len(tasks) - MOST_REMEMBERED) :] if task in known}
        new = sum(1 for _ in takewhile(lambda task: task not in found, reversed(tasks[start:][-MOST_CAUGHT_UP:])))
        place = len(tasks) - new
        while place < len(tasks):
            end = max(place + BLOCK, int(GROWTH * place))
            seen, model = self._serving or (set(), None)
            if model is None or GROWTH * len(seen) < place or not seen.isdisjoint(tasks[place:end]):
                model = lessons.learn(order[:place])
            forecast = model.forecast(lessons.features[order[place:end]])
            found |= dict(zip(tasks[place:end], forecast.offers(), strict=True))
            place = end
        return found

    def _lately(self, lessons: Lessons, order: list[int], expected: Expected, min_confidence: float) -> Verdict | None:
        """The verdict of the last slump, if there was one, among the answers that would be suggested."""
        offered = [
            (place, row, *offer)
            for place, row in enumerate(order, 1)
            for offer in self._suggested(expected.get(lessons.examples[row].task, []), min_confidence)
        ]
        verdicts = []
        # People who accept whatever they are shown would hide a slump, so the tasks without a suggestion are also
        # looked at alone.
        for watched in (offered, [each for each in offered if lessons.examples[each[1]].unassisted]):
            if watched:
                places, rows, guesses, confidence = zip(*watched, strict=True)
                right = lessons.are_right(rows, guesses).tolist()
                verdicts += [_after(slump, end, places) for slump, end in slumps(right, confidence)[-1:]]
        return max(verdicts, key=lambda verdict: (not verdict.on, verdict.since), default=None)

    def _offered(self, lessons: Lessons, learner: Learner, min_confidence: float) -> Json | None:
        blind, offers = np.flatnonzero(lessons.blind(range(len(lessons)))).tolist(), learner.held_out.offers()
        sure = [(row, guess) for row in blind for guess, _ in self._suggested(offers[row], min_confidence)]
        if not sure:
            return None
        rows, guesses = zip(*sure, strict=True)
        right = lessons.are_right(rows, guesses)
        interval = share_interval(right, np.array(rows))
        return {"n": len(blind), "count": len(set(rows)), "right": float(right.mean()), "interval": interval}

    def _suggested(self, offers: Offers, min_confidence: float) -> Offers:
        return [(guess, chance) for guess, chance in offers if chance >= min_confidence and guess != self._empty]


def _after(slump: Slump, end: int | None, places: tuple[int, ...]) -> Verdict:
    if end is not None:
        return Verdict(True, places[end], "the model is mostly right again")
    reason = f"{slump.wrong:,} of the model's last {slump.judged:,} answers that were sure enough to suggest were wrong"
    return Verdict(False, places[slump.place], f"{reason}. They start again once it is mostly right")


def _unearned(lessons: Lessons, unassisted: int) -> str:
    counted = f"{unassisted:,} label{'s' * (unassisted != 1)}"
    if lessons.one_sided:
        counted += (
            " of new texts, made in Label Studio. The imported labels lack answers that the other tasks seem to need, "
            "so the model learns from them but is not judged by them"
        )
    elif unassisted < len(lessons):
        counted += " of new texts, made with no suggestion on screen"
    if unassisted < BLOCK:
        return f"it is too early to judge the model, on {counted}"
    return f"the model has not yet foreseen people's answers clearly better than luck would, on {counted}"


def _arrival_order(lessons: Lessons) -> list[int]:
    """Labels that were imported together have no order but their file's, which may be by class. They are shuffled."""
    examples = lessons.examples
    runs = groupby(range(len(examples)), key=lambda row: examples[row].imported)
    return [
        row
        for imported, rows in runs
        for row in (sorted(rows, key=lambda row: fingerprint(examples[row].text)) if imported else rows)
    ]


def _new_and_unassisted(lessons: Lessons, order: list[int]) -> list[int]:
    """The places of the labels that are evidence. A copy of a labelled text proves nothing."""
    firsts = np.unique(duplicate_groups(lessons.features)[order], return_index=True)[1] if order else []
    return [place for place in sorted(map(int, firsts)) if lessons.first_label(order[place]) is not None]


def _checkpoint(place: int) -> int:
    """How many labels the model has learnt that is judged on a block which begins at this place."""
    count = min(place - place % BLOCK, EVERY_BLOCK_UNTIL)
    while count >= EVERY_BLOCK_UNTIL and int(GROWTH * count) <= place:
        count = int(GROWTH * count)
    return count


def _fingerprint(lessons: Lessons, rows: list[int], labels: list[Label]) -> str:
    examples = (lessons.examples[row] for row in rows)
    return fingerprint(([(each.task, each.text, each.prelabels) for each in examples], labels))
