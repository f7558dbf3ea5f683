"""A task's annotations as rows, with all that can be read from the task alone."""

import math
from collections.abc import Iterator

from ato.analysis.annotations import Annotation, count_words
from ato.analysis.sequence import seconds
from ato.projects.annotations.sources import Source
from ato.runtime.json_types import Json
from ato.studio.answers.prelabels import prelabel, read_prelabels
from ato.studio.answers.questions import Questions
from ato.studio.answers.submissions import Origin, Submission, read_submissions
from ato.studio.controls.control import NONE
from ato.studio.meta import TaskMeta, is_held_out
from ato.studio.texts import task_text

EDIT_SECONDS = 1.0
OUTCOMES = {Origin.ACCEPTED: "kept", Origin.CHANGED: "changed", Origin.SKIPPED: "skipped"}


def rows_of(task: Json, source: Source, questions: Questions, topic: int | None) -> Iterator[Annotation]:
    """Each is noted in `questions`. Until `with_labels`, a row's `label` and `prelabels` hold all that was read."""
    meta, text = TaskMeta.of(task), task_text(source.config, task)
    submissions = read_submissions(task, source.shown_version, source.is_flat, source.config)
    for annotation, submission in zip(task.get("annotations") or (), submissions, strict=True):
        questions.note(submission)
        created, updated = (annotation.get(key) or None for key in ("created_at", "updated_at"))
        otherwise = "unknown" if submission.lacks_prediction else "none"
        outcome = otherwise if submission.suggested is None else OUTCOMES.get(submission.origin, "none")
        yield Annotation(
            task_id=task.get("id"),
            annotation_id=submission.id,
            annotator=submission.annotator,
            annotator_name=_name(annotation.get("completed_by"), source),
            created_at=created,
            updated_at=updated,
            lead_time=submission.lead_time,
            label=submission,
            gold=meta.gold,
            topic=topic,
            batch=meta.batch,
            length=count_words(text) if text else None,
            skipped=submission.origin is Origin.SKIPPED,
            edited=(seconds(updated) or -math.inf) - (seconds(created) or math.inf) > EDIT_SECONDS,
            origin=None if submission.origin is Origin.UNKNOWN else submission.origin.value,
            ground_truth=None if source.is_flat else submission.is_ground_truth,
            suggestion=None if source.is_flat else outcome,
            held_out=None if source.is_flat or task.get("id") is None else is_held_out(task),
            seat=meta.seat,
            seat_position=meta.seat_position,
            treatment=meta.treatment,
            practice=meta.practice,
            source_task_id=meta.source_task_id,
            text=text,
            prelabels=read_prelabels(task),
        )


def with_labels(row: Annotation, questions: Questions, main: str | None) -> Annotation:
    """Finish a row that has been through JSON, once `questions` has noted them all."""
    submission = questions.with_split_names(Submission.from_json(row.label))
    row.answers = questions.cells(submission)
    row.labels = {
        name: label
        for name, label in questions.labels(submission).items()
        if label != NONE or not questions.controls[name].scale.is_numeric
    }
    if submission.span_edits:
        row.spans_kept, row.spans_changed, row.spans_removed, row.spans_added = submission.span_edits
    row.label = row.answers.get(main or "")
    stored, row.prelabels = row.prelabels, {}
    for version in stored if main in questions.controls else ():
        if (theirs := prelabel(stored, questions.controls[main or ""], version)) is not None:
            row.prelabels[version] = theirs
    if main and submission.suggested and main in submission.suggested:
        row.suggested_label = questions.cell(main, submission.suggested[main])
    return row


def _name(who: Json | int | str | None, source: Source) -> str | None:
    """`completed_by` is a number in some exports, an object in others, and an address in some CSV files."""
    return who.get("email") if isinstance(who, dict) else source.names.get(who) if isinstance(who, int) else who
