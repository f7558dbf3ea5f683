"""The second step: from answers to labels, under the label config as it is now.

What an answer means can depend on the others, so every submission is noted before any is read.
"""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ato.corpus.consensus.ballots import IMPORT, Ballot, Vote
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Label
from ato.corpus.spans import Spans
from ato.corpus.tables.names import listed, quoted
from ato.runtime.json_types import Json
from ato.studio import survey
from ato.studio.answers import kinds
from ato.studio.answers.kinds import SPANS, Given, Parts, Split
from ato.studio.answers.outdated import Outdated, Renames
from ato.studio.answers.submissions import Answer, Origin, Submission
from ato.studio.config import LabelConfig
from ato.studio.controls.control import Control, spelled
from ato.studio.controls.labels import Labels
from ato.studio.controls.registry import BY_TAG, infer_control
from ato.studio.spans import read_spans

CHANCE_OF_A_RUN = 0.001


class Reading(NamedTuple):
    """An answer's label, its parts after any renaming, and the names of those that the control does not allow."""

    label: Label | None
    parts: Parts
    unknown: list[str]


class Questions:
    """The controls that some submissions answer. An export file has no config, so its controls are inferred."""

    def __init__(self, config: LabelConfig | None, renames: Renames | None = None) -> None:
        self._config, self._renames = config, renames or {}
        self._given: dict[str, dict[str, Given]] = defaultdict(lambda: defaultdict(Given))
        self._places = array("d")
        self._imported: set[str] = set()
        self._readings: dict[tuple[str, Parts], Reading] = {}

    def note(self, submission: Submission) -> None:
        if not submission.origin.is_label:
            return
        self._places.append(place := place_in_time(submission))
        for name, (kind, value) in submission.answers.items():
            if name in submission.spans:
                kind, value = SPANS, _names(submission.spans[name])
            given = self._given[name][kind]
            given.places.append(place)
            if kind == SPANS or kind in BY_TAG:
                given.parts[tuple(value)] += 1
        if submission.came_with_task:
            self._imported.update(submission.answers)

    @cached_property
    def splits(self) -> dict[str, Split]:
        """The names with answers of several kinds. Where the config declares a name, other kinds are `outdated`."""
        taken = {*self._given, *(self._config.answer_names if self._config else ())}
        found = (kinds.split(name, given, taken) for name, given in self._given.items() if name not in self._declared)
        return {each.name: each for each in found if each}

    @cached_property
    def controls(self) -> dict[str, Control]:
        """Those whose answers are labels: not free text, and no regions but spans."""
        others = (kinds.inferred(name, given) for name, given in self._apart.items() if name not in self._declared)
        return self._declared | {control.name: control for control in others if control}

    def names(self, named: Sequence[str] = ()) -> list[str]:
        """All that were answered. The main one is first: the one named, else the most answered of `controls`."""
        known = list(dict.fromkeys([*(self._config.answer_names if self._config else ()), *self._apart]))
        for name in named:
            if name in self.splits:
                raise self.splits[name].refusal()
            if name not in known:
                raise AtoError(f"There is no control {quoted(name)}. Give --label one of: {listed(known)}.")

        def rank(name: str) -> tuple[bool, bool, bool, int]:
            has_spans = isinstance(self.controls.get(name), Labels)
            return name in survey.QUESTIONS, name not in self.controls, has_spans, -len(self._answered[name])

        return list(dict.fromkeys([*named, *sorted((name for name in known if name in self._apart), key=rank)]))

    @cached_property
    def outdated(self) -> list[Outdated]:
        """For each control that has any, the labels that its tag does not allow and nobody has mapped or dismissed."""
        found = []
        for control in self._declared.values():
            counts: Counter[str] = Counter()
            annotations, given = 0, Counter[Parts]()
            for kind, each in self._given.get(control.name, {}).items():
                is_foreign = kinds.is_foreign(kind, control)
                given.update({(kinds.stand_in(kind),): len(each.places)} if is_foreign else each.parts)
            for parts, count in given.items():
                unknown = self._read(control.naming, parts).unknown
                counts.update(dict.fromkeys(unknown, count))
                annotations += count * bool(unknown)
            if annotations:
                found.append(Outdated(control.name, dict(counts.most_common()), annotations, given.total()))
        return found

    def labels(self, submission: Submission) -> dict[str, Label]:
        """By control name. One that was left empty has its `empty` label, which is off a numeric scale."""
        if not submission.origin.is_label:
            return {}
        submission = self.with_split_names(submission)
        labels = {name: control.empty for name, control in self.controls.items() if self._is_none(name, submission)}
        for name, answer in submission.answers.items():
            control, label = self.controls.get(name), None
            if isinstance(control, Labels):
                label = self._marked(control, submission.spans[name]) if name in submission.spans else None
            elif control and answer.kind in BY_TAG:
                label = self._read(control, tuple(answer.value)).label
            elif control:
                label = self._mapped(control, kinds.kind_of(answer))
            if label is not None:
                labels[name] = label
        return labels

    def with_split_names(self, submission: Submission) -> Submission:
        """With its answers, and what was suggested, under the names of `controls`."""
        if not self.splits:
            return submission

        def renamed(name: str, answer: Answer) -> str:
            return kinds.name_after(self.splits, name, kinds.kind_of(answer))

        answers, suggested = submission.answers, submission.suggested
        return submission._replace(
            answers={renamed(name, answer): answer for name, answer in answers.items()},
            suggested=suggested and {renamed(name, answer): answer for name, answer in suggested.items()},
            spans={renamed(name, answers[name]): spans for name, spans in submission.spans.items()},
        )

    def cells(self, submission: Submission) -> Json:
        """Each control's answer for a table, in the annotator's own spelling. An outdated label stays as it is."""
        if submission.origin.is_machine_made:
            return {}
        submission = self.with_split_names(submission)
        empty = (name for name in self.controls if submission.origin.is_label and self._is_none(name, submission))
        return {name: self.controls[name].cell_of(()) for name in empty} | {
            name: self.cell(name, answer) for name, answer in submission.answers.items()
        }

    def cell(self, name: str, answer: Answer) -> Any:
        control = self.controls.get(name)
        if isinstance(control, Labels) or (control is None and answer.kind not in BY_TAG):
            return answer.value
        if control and answer.kind not in BY_TAG:
            label = self._mapped(control, kinds.kind_of(answer))
            return answer.value if label is None else control.cell(label)
        control = control or infer_control(answer.kind, name, [answer.value])
        return control.cell_of(self._read(control, tuple(answer.value)).parts)

    def ballots(self, submissions: Sequence[Submission]) -> dict[str, Ballot]:
        """One task's answers by control: each person's latest, and the latest decision or ground truth."""
        votes: dict[str, dict[object, Vote]] = {}
        decisions: dict[str, Label] = {}
        for submission in sorted(map(self.with_split_names, submissions), key=place_in_time, reverse=True):
            is_imported = submission.origin is Origin.IMPORTED
            who, seat = (IMPORT, (submission.id,)) if is_imported else (submission.annotator,) * 2
            for name, label in self.labels(submission).items():
                own = votes.setdefault(name, {})
                if submission.is_ground_truth:
                    decisions.setdefault(name, label)
                if submission.origin is not Origin.REVIEWED and seat not in own:
                    own[seat] = Vote(who, label, self._suggested(submission, name, label), submission.came_with_task)
        return {name: Ballot(tuple(own.values()), decisions.get(name)) for name, own in votes.items()}

    def _suggested(self, submission: Submission, name: str, label: Label) -> Label | None:
        if not submission.suggested or name not in submission.suggested:
            return None
        if submission.origin is Origin.ACCEPTED:
            return label
        kind, value = submission.suggested[name]
        if isinstance(control := self.controls[name], Labels):
            return read_spans(value) if kind == kinds.REGIONS else None
        return self._read(control, tuple(value)).label if kind in BY_TAG else None

    def _marked(self, control: Labels, spans: Spans) -> Label | None:
        """A span whose label was dismissed is gone."""
        names = {name: self._read(control.naming, (name,)).label for name in _names(spans)}
        return control.named([(start, end, names[name]) for start, end, name in spans])

    def _mapped(self, control: Control, kind: str) -> Label | None:
        """What an admin has said that foreign answers count as. Dismissed, they are no label, and not an empty one."""
        reading = self._read(control, (kinds.stand_in(kind),))
        return reading.label if reading.parts else None

    def _is_none(self, name: str, submission: Submission) -> bool:
        if submission.is_from_a_file and self._whole.get(name, name) not in self._imported:
            return False  # The file had no column for it.
        if name in submission.answers or not survey.QUESTIONS.keys().isdisjoint(submission.answers):
            return False
        place = place_in_time(submission)
        if name in self._whole:
            # Nothing records which kind an empty page asked for, but the answers before and after it tell.
            rivals = self.splits[self._whole[name]].counts
            asked = [each for each in rivals if self._periods[each][0] <= place <= self._periods[each][1]]
            if asked != [name] or not rivals.keys().isdisjoint(submission.answers):
                return False
        return place >= self._asked_since[name]

    @cached_property
    def _declared(self) -> dict[str, Control]:
        return {control.name: control for control in self._config.controls} if self._config else {}

    @cached_property
    def _apart(self) -> dict[str, dict[str, Given]]:
        """All answers by kind, under the names that they have after any split."""
        apart: dict[str, dict[str, Given]] = {}
        for name, given in self._given.items():
            for kind, each in given.items():
                apart.setdefault(kinds.name_after(self.splits, name, kind), {})[kind] = each
        return apart

    @cached_property
    def _whole(self) -> dict[str, str]:
        return {name: each.name for each in self.splits.values() for name in each.counts}

    @cached_property
    def _answered(self) -> dict[str, np.ndarray]:
        """When each name was answered."""
        return {name: np.concatenate([each.places for each in given.values()]) for name, given in self._apart.items()}

    @cached_property
    def _periods(self) -> dict[str, tuple[float, float]]:
        return {name: (self._answered[name].min(), self._answered[name].max()) for name in self._whole}

    @cached_property
    def _asked_since(self) -> dict[str, float]:
        """For each control, the annotation from which on a missing answer means "none"."""
        on_every_page = self._declared if self._config else self.controls
        since = dict.fromkeys(self.controls, math.inf)
        for name, places in self._answered.items():
            if name in on_every_page and not self.controls[name].required and name not in survey.QUESTIONS:
                given, control = self._apart[name], self.controls[name]
                if own := [min(each.places) for kind, each in given.items() if not kinds.is_foreign(kind, control)]:
                    could_be_new = len(self._answered) > 1 and name not in self._imported
                    is_new = len(own) < len(given) or (could_be_new and _began_late(self._places, places))
                    since[name] = min(own) if is_new else -math.inf
        return since

    def _read(self, control: Control, parts: Parts) -> Reading:
        if (key := (control.name, parts)) not in self._readings:
            is_multiple = control.scale.kind is Kind.MULTI
            pieces = [self._renamed(control, each) for each in ([(p,) for p in parts] if is_multiple else [parts])]
            unknown = [spelled(each) for each in pieces if each and control.label(each) is None]
            now = tuple(sorted({part for each in pieces for part in each}, key=str))
            label = None if unknown else control.label(now) if now else () if is_multiple else None
            if label is not None and not control.scale.is_numeric:
                now = tuple(control.parts(control.value(label)))
            self._readings[key] = Reading(label, now, unknown)
        return self._readings[key]

    def _renamed(self, control: Control, parts: Parts) -> Parts:
        """A label that the control allows is never renamed. One that was renamed twice follows both steps."""
        renames = dict(self._renames.get(control.name, ())) if control.label(parts) is None else {}
        while parts and spelled(parts) in renames and control.label(parts) is None:
            parts = tuple(renames.pop(spelled(parts)))
        return parts


def place_in_time(submission: Submission) -> float:
    """Ids rise with time."""
    return submission.id if isinstance(submission.id, int) else 0


def _names(spans: Spans) -> list[str]:
    return sorted({span.label for span in spans})


def _began_late(everyone: Sequence[float], answered: np.ndarray) -> bool:
    """Whether a control was added to the config midway, which nothing records.

    It was if the run of annotations before its first answer is too long for chance, and also far longer than any later
    run without one: in topic order, a rare answer comes in bursts.
    """
    rows = np.searchsorted(np.sort(everyone), np.sort(answered))
    total, run, longest_later = len(everyone), rows[0], np.diff(rows, append=len(everyone)).max() - 1
    chance = np.prod(1 - run / (total - np.arange(len(rows))))
    return bool(chance < CHANCE_OF_A_RUN and run > 2 * longest_later)
