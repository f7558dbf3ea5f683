"""The annotations in a file of tasks."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain

from ato.corpus.scale import Label
from ato.corpus.tables.names import folded
from ato.corpus.tables.table import Table
from ato.projects.importing.cells import Coded, label_of, refuse_unknown
from ato.projects.importing.predictions import is_control
from ato.runtime.json_types import Json
from ato.studio.answers.kinds import Split, kind_of, name_after
from ato.studio.answers.questions import Questions
from ato.studio.answers.submissions import Answer, Origin, Submission
from ato.studio.config import LabelConfig
from ato.studio.controls.control import Control, spelled
from ato.studio.controls.labels import Labels
from ato.studio.controls.registry import BY_TAG
from ato.studio.exports.files import is_task, modernised
from ato.studio.exports.labelled import PREFIX, submissions_in
from ato.studio.page.marker import is_marker

log = logging.getLogger(__name__)

_ORIGINS = {Origin.ACCEPTED: "prediction", Origin.CHANGED: "prediction-changed"}


def read_annotations(table: Table, config: LabelConfig, coded: Coded) -> dict[int, list[list[Json]]]:
    """The results of each row's labels. Skips and what a machine made are no labels, and stay behind.

    A label keeps whether a suggestion was on screen, but not its maker or its time: it was no work on this project.
    """
    submissions, splits = _read(table)
    reader, found = _Reader(config, coded, splits), defaultdict(list)
    for row, own in submissions.items():
        for annotation, submission in zip(modernised(table.rows[row])["annotations"], own, strict=True):
            if not submission.origin.is_label:
                continue
            # Where spans are all that is asked, an empty answer says that there are none.
            if (result := reader.result(row, annotation, submission)) or (reader.only_spans and not submission.answers):
                origin = _ORIGINS.get(submission.origin, "manual")
                found[row].append([item | {"origin": origin} for item in result])
    for control, unknown in reader.unknown.items():
        refuse_unknown(table, "An annotation", unknown, control)
    for name, rows in reader.unasked.items():
        log.warning(
            "%s: answers to %r are left out, since the label config has no such control. "
            "Give --label %s to have them as the classes, or a --label-config with that control.",
            *(table.where(*rows), name, name),
        )
    return dict(found)


def answered_names(table: Table) -> set[str]:
    """Those of the controls that the annotations answer, folded."""
    submissions, splits = _read(table)
    names = {name for own in submissions.values() for submission in own for name in submission.answers}
    return set(map(folded, names.union(*(each.counts for each in splits.values()))))


def _read(table: Table) -> tuple[dict[int, list[Submission]], dict[str, Split]]:
    """Each task's submissions by its row, and the names that have answers of several kinds."""
    submissions = {row: submissions_in(table, row) for row, task in enumerate(table.rows) if is_task(task)}
    questions = Questions(None)
    for submission in chain.from_iterable(submissions.values()):
        questions.note(submission)
    return submissions, questions.splits


class _Reader:
    """An answer goes to the control of its name. If the config has one control, a file's only answer goes to that."""

    def __init__(self, config: LabelConfig, coded: Coded, splits: Mapping[str, Split]) -> None:
        self.unknown: dict[Control, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        self.unasked: dict[str, dict[int, None]] = defaultdict(dict)
        self._config, self._splits = config, splits
        self._controls = {control.name: control for control in config.controls if not isinstance(control, Labels)}
        self.only_spans = bool(config.controls) and not self._controls
        self._named = {folded(name.removeprefix(PREFIX)) for name in coded.labels}
        self._unlabelled = set(map(folded, coded.unlabelled))

    def result(self, row: int, annotation: Json, submission: Submission) -> list[Json]:
        result: list[Json] = []
        as_they_are: dict[str | None, Json] = {}
        for name, answer in submission.answers.items():
            if control := self._control(name, answer, list(submission.answers)):
                result += self._written(row, control, answer)
            elif is_control(name, self._config):
                as_they_are[name] = {}
            elif self.only_spans and len(self._config.controls) == 1 and list(submission.spans) == [name]:
                (only,) = self._config.controls
                as_they_are[name] = {"from_name": only.name, "to_name": only.to_name}
            elif name != "relation":
                self.unasked[self._own_name(name, answer)][row] = None
        items = [item for item in annotation.get("result") or () if isinstance(item, dict) and not is_marker(item)]
        # A relation has no control of its own.
        if as_they_are:
            as_they_are[None] = {}
        return result + [each | as_they_are[key] for each in items if (key := each.get("from_name")) in as_they_are]

    def _control(self, name: str, answer: Answer, answered: Sequence[str]) -> Control | None:
        if answer.kind not in BY_TAG:
            return None
        if name in self._controls or len(self._controls) != 1:
            return self._controls.get(name)
        (only,) = self._controls.values()
        if self._named & {folded(name), folded(self._own_name(name, answer))}:
            return only
        # Without --label, only answers that are the control's own show that the two are one question.
        is_alone = len(answered) == 1 and not is_control(name, self._config)
        is_same_kind = (answer.kind == "choices") != only.scale.is_numeric
        return only if is_alone and (is_same_kind or _label(only, answer) is not None) else None

    def _own_name(self, name: str, answer: Answer) -> str:
        return name_after(self._splits, name, kind_of(answer))

    def _written(self, row: int, control: Control, answer: Answer) -> list[Json]:
        if folded(text := spelled(answer.value)) in self._unlabelled:
            return []
        if (label := _label(control, answer)) is None:
            self.unknown[control][text].append(row)
        return [] if label is None else [control.write(label)]


def _label(control: Control, answer: Answer) -> Label | None:
    label = control.label(answer.value)
    return label_of(control, answer.value if answer.value[1:] else answer.value[0]) if label is None else label
