"""Reviewers decide in a project of copies. Each decision is brought back as one more annotation of the real task.

Label Studio serves nobody a task that is finished, or one that they have labelled, so no queue of its own would do.
"""

from datetime import datetime

from ato.runtime.json_types import Json
from ato.studio.answers.submissions import DECISION, Origin, read_submissions
from ato.studio.api.client import ANNOTATED, LATE_COMMIT, Project, Studio, changed_since
from ato.studio.api.connection import StudioError
from ato.studio.api.records import read_record, write_record
from ato.studio.api.reviewing import add_once, change_annotation, read_annotations
from ato.studio.meta import TaskMeta

RECORD = "review"
"""`project` is the uid of the review project. `seen` has the time stamps of its tasks that were brought back last."""


def review_project(studio: Studio, project: Project) -> Project | None:
    return _named_in(studio, read_record(studio, project, RECORD))


def set_review_project(studio: Studio, project: Project, review: Project) -> None:
    write_record(studio, project, RECORD, {"project": review.uid})


def collect_decisions(studio: Studio, project: Project) -> None:
    """Bring back what is new or edited. Call it before reading labels: without a review, it costs one request."""
    record = read_record(studio, project, RECORD)
    if (review := _named_in(studio, record)) is None:
        return
    seen: dict[str, str] = record.get("seen", {})
    recent = [changed_since(max(map(datetime.fromisoformat, seen.values())) - LATE_COMMIT)] if seen else []
    tasks = list(studio.tasks(review.id, ["meta", "annotations", "updated_by", "updated_at"], [ANNOTATED, *recent]))
    if new := [task for task in tasks if seen.get(str(task["id"])) != task["updated_at"]]:
        for task in new:
            _bring_back(studio, project, review, task)
        stamps = {str(task["id"]): task["updated_at"] for task in tasks}
        since = max(map(datetime.fromisoformat, stamps.values())) - LATE_COMMIT
        seen = {key: stamp for key, stamp in stamps.items() if datetime.fromisoformat(stamp) >= since}
        write_record(studio, project, RECORD, record | {"seen": seen})


def _named_in(studio: Studio, record: Json) -> Project | None:
    """None if it was deleted."""
    if "project" not in record:
        return None
    try:
        review = studio.project(int(Project.uid_of(record["project"]).partition(".")[0]))
    except StudioError as error:
        if error.status != 404:
            raise
        return None
    return review if review.uid == record["project"] else None


def _bring_back(studio: Studio, project: Project, review: Project, copy: Json) -> None:
    read = zip(copy["annotations"], read_submissions(copy), strict=True)
    made = [annotation for annotation, submission in read if submission.origin.is_label]
    if not made or (task_id := TaskMeta.of(copy).source_task_id) is None:
        return
    there = read_annotations(studio, task_id)
    if not there or any(each["project"] != project.id for each in there):
        return
    latest = max(made, key=lambda annotation: annotation["updated_at"])
    result = [item | {"origin": "manual"} for item in latest["result"]]
    fields = {"result": result, "completed_by": latest["completed_by"]}
    ours = [
        each
        for each, one in zip(there, read_submissions({"annotations": there}), strict=True)
        if one.origin is Origin.REVIEWED
    ]
    if not ours:
        # The star tells other programs which label is final, but the server would take it from any that has one.
        star = not any(each["ground_truth"] for each in there)
        add_once(studio, task_id, fields | DECISION | {"ground_truth": star}, f"ato:{review.uid}:{copy['id']}")
    elif not fields.items() <= ours[-1].items():
        change_annotation(studio, ours[-1]["id"], fields)
