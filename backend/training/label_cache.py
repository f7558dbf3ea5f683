"""A project's labelled tasks in memory, kept in step with Label Studio by reading only what changed."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from ato.analysis.review.voter import Voter
from ato.corpus.consensus.ballots import Verdict
from ato.corpus.scale import Kind, Label
from ato.runtime.json_types import Json
from ato.studio.answers import submissions
from ato.studio.answers.decisions import collect_decisions
from ato.studio.answers.outdated import Outdated, Renames, read_renames
from ato.studio.answers.prelabels import Prelabels, is_ours, read_prelabels
from ato.studio.answers.questions import Questions
from ato.studio.answers.submissions import Submission
from ato.studio.api.client import ANNOTATED, LATE_COMMIT, Project, Studio, changed_since
from ato.studio.api.predictions import list_with_predictions, read_versions
from ato.studio.controls.control import NONE
from ato.studio.meta import TaskMeta
from ato.studio.spans import text_for
from ato.studio.texts import task_text

FIELDS = ("data", "meta", "overlap", "updated_at", *submissions.FIELDS)


@dataclass(frozen=True)
class Example:
    """A labelled task.

    Attributes:
        labels: By control name, the likeliest, each on the scale that the control's `scale_for` gives.
        left_empty: The ratings, numbers and dates whose answer is "none", which no scale of numbers has a place for.
        sequence: Rises with the time of the first answer.
        batch: That of its import, or -1.
        unassisted: No answer began from a suggestion.
        first_labels: Those of the first answer, if it was unassisted. No later answer or decision changes them.
        imported: Its labels came with it, from a file.
        verdicts: By control name, how each of `labels` came about.
        blind: Double coding keeps suggestions from it.
        own_texts: By control name, its `text_for` where that is not `text`.
    """

    task: int
    text: str
    labels: dict[str, Label]
    left_empty: tuple[str, ...]
    sequence: int
    batch: int
    unassisted: bool
    first_labels: dict[str, Label]
    imported: bool
    prelabels: Prelabels
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    blind: bool = False
    own_texts: Mapping[str, str] = field(default_factory=dict)


class AnnotatedTask(NamedTuple):
    """`submissions` are labels, `unlabelled` are skips and machine-made annotations, and it needs `overlap`."""

    text: str
    batch: int
    changed: datetime
    submissions: list[Submission]
    unlabelled: list[Submission]
    overlap: int
    prelabels: Prelabels
    blind: bool = False
    own_texts: Mapping[str, str] = {}


class LabelCache:
    """After `update`, `examples` holds the labelled tasks by id, and `outdated` the labels that could not be read.

    `other_models` has the number of predictions of each model version that is not ours.
    """

    def __init__(self, studio: Studio, project: Project) -> None:
        self.config = project.config
        self.examples: dict[int, Example] = {}
        self.outdated: list[Outdated] = []
        self.questions = Questions(self.config)
        self.other_models: dict[str, int] = {}
        self._studio, self._project = studio, project
        self._voters = {control.name: Voter(control) for control in self.config.controls}
        self.tasks: dict[int, AnnotatedTask] = {}
        self._read_from: tuple[dict[int, AnnotatedTask], Renames] | None = None

    def update(self, project: Project | None = None) -> None:
        """Give the `project` if it has been read again since."""
        project = project or self._project
        sizes = read_versions(self._studio, project) if project.fields["total_predictions_number"] else {}
        theirs = {version: size for version, size in sizes.items() if version and not is_ours(version)}
        if theirs != self.other_models:
            # Predictions that are added or deleted in bulk leave their tasks' time stamps as they were.
            self.tasks, self.other_models = {}, theirs
        collect_decisions(self._studio, project)
        self._update_tasks()
        # Most projects have nothing to rename, and are spared the request.
        renames = self._read_from[1] if self._read_from else {}
        self._label(renames)
        if renames or self.outdated:
            self._label(read_renames(self._studio, self._project))

    def fits(self, project: Project) -> bool:
        """False after a change of settings that changes every task and no time stamp."""
        settings = ("maximum_annotations", "overlap_cohort_percentage")
        return self.config == project.config and all(self._project.fields[n] == project.fields[n] for n in settings)

    def _update_tasks(self) -> None:
        if not self.tasks:
            self._read(list_with_predictions(self._studio, self._project, FIELDS, [ANNOTATED]))
            return
        newest = max(task.changed for task in self.tasks.values())
        self._read_changed(read_stamps(self._studio, self._project, [ANNOTATED, changed_since(newest - LATE_COMMIT)]))
        # Deleting a task, or its last annotation, leaves nothing to list: only the count shows it.
        if self._studio.count_tasks(self._project.id, [ANNOTATED]) != len(self.tasks):
            stamps = read_stamps(self._studio, self._project, [ANNOTATED])
            self.tasks = {key: task for key, task in self.tasks.items() if key in stamps}
            self._read_changed(stamps)

    def _read_changed(self, stamps: dict[int, datetime]) -> None:
        known = self.tasks
        if changed := [stamp for key, stamp in stamps.items() if key not in known or known[key].changed != stamp]:
            filters = [ANNOTATED, changed_since(min(changed))]
            self._read(self._studio.tasks(self._project.id, [*FIELDS, "predictions"], filters))

    def _read(self, tasks: Iterable[Json]) -> None:
        """All or nothing: half a read would move the newest time stamp past changes that were not read."""
        self.tasks = self.tasks | {task["id"]: self._task(task) for task in tasks}

    def _task(self, task: Json) -> AnnotatedTask:
        read = submissions.read_submissions(task, submissions.shown_version(self._project.fields), config=self.config)
        meta, text = TaskMeta.of(task), task_text(self.config, task)
        marking = (control for control in self.config.controls if control.scale.kind is Kind.SPANS)
        return AnnotatedTask(
            text=text,
            own_texts={each.name: own for each in marking if (own := text_for(self.config, each, task)) != text},
            batch=-1 if meta.batch is None else meta.batch,
            changed=datetime.fromisoformat(task["updated_at"]),
            submissions=[submission for submission in read if submission.origin.is_label],
            unlabelled=[submission for submission in read if not submission.origin.is_label],
            overlap=task["overlap"],
            prelabels=read_prelabels(task),
            blind=bool(meta.blind),
        )

    def _label(self, renames: Renames) -> None:
        if self._read_from == (self.tasks, renames):
            return
        questions = self.questions = Questions(self.config, renames)
        for task in self.tasks.values():
            for submission in task.submissions:
                questions.note(submission)
        ballots = {key: questions.ballots(task.submissions) for key, task in self.tasks.items()}
        verdicts: dict[int, dict[str, Verdict]] = {key: {} for key in ballots}
        for name, voter in self._voters.items():
            keys = [key for key, own in ballots.items() if name in own]
            consensus = voter.consensus([ballots[key][name] for key in keys], [self.tasks[key].text for key in keys])
            for key, verdict in zip(keys, consensus.verdicts, strict=True):
                verdicts[key][name] = verdict
        self.examples = {key: self._example(key, self.tasks[key], found) for key, found in verdicts.items() if found}
        self.outdated, self._read_from = questions.outdated, (self.tasks, renames)

    def _example(self, key: int, task: AnnotatedTask, found: dict[str, Verdict]) -> Example:
        answered = [control for control in self.config.controls if control.name in found]
        empty = tuple(each.name for each in answered if each.scale.is_numeric and found[each.name].label == NONE)
        first = min(task.submissions, key=lambda submission: submission.id)
        return Example(
            task=key,
            text=task.text,
            labels={name: verdict.likeliest for name, verdict in found.items() if name not in empty},
            left_empty=empty,
            sequence=first.id,
            batch=task.batch,
            unassisted=all(submission.origin.is_unassisted for submission in task.submissions),
            first_labels=self.questions.labels(first) if first.origin.is_unassisted else {},
            imported=first.is_from_a_file,
            prelabels=task.prelabels,
            verdicts=found,
            blind=task.blind,
            own_texts=task.own_texts,
        )


def read_stamps(studio: Studio, project: Project, filters: list[Json]) -> dict[int, datetime]:
    """When each task last changed, which is far quicker to list than its data."""
    tasks = studio.tasks(project.id, ["updated_at"], filters)
    return {task["id"]: datetime.fromisoformat(task["updated_at"]) for task in tasks}
