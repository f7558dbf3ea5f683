"""Asking for a second label on a task, keeping suggestions off it, and storing a reviewer's decision on it."""

import uuid
from collections.abc import Iterable

from ato.runtime.json_types import Json
from ato.studio.answers.submissions import OURS
from ato.studio.api.client import Studio
from ato.studio.api.connection import StudioError
from ato.studio.api.predictions import replace_result


def set_overlap(studio: Studio, task_id: int, overlap: int, labels: int, meta: Json) -> None:
    """The server does not work out anew whether the task is finished. `labels` may be out of date by now."""
    task = studio.patch(f"/api/tasks/{task_id}/", {"overlap": overlap, "is_labeled": labels >= overlap, "meta": meta})
    people = {each["completed_by"] for each in task["annotations"] if not each["was_cancelled"]}
    if task["is_labeled"] != (is_labelled := len(people) >= overlap):
        studio.patch(f"/api/tasks/{task_id}/", {"is_labeled": is_labelled})


def empty_suggestions(studio: Studio, predictions: Iterable[Json], defaults: list[Json]) -> None:
    """Suggestions, pushed pre-labels and copies of another model's. That model's own are never changed.

    They are not deleted, since Label Studio refuses an answer from a screen whose prediction is gone.
    """
    for each in predictions:
        if OURS.match(each["model_version"] or "") and each["result"] != defaults:
            replace_result(studio, each["id"], defaults)


def read_annotations(studio: Studio, task_id: int) -> list[Json] | None:
    """None if the task was deleted."""
    try:
        return studio.get(f"/api/tasks/{task_id}/annotations/")
    except StudioError as error:
        if error.status != 404:
            raise
        return None


def add_once(studio: Studio, task_id: int, annotation: Json, name: str) -> None:
    """The server refuses a second annotation of the same `name`, so any number of callers add one."""
    unique = {"unique_id": str(uuid.uuid5(uuid.NAMESPACE_URL, name))}
    try:
        studio.post(f"/api/tasks/{task_id}/annotations/", annotation | unique)
    except StudioError as error:
        if error.status != 409:
            raise


def change_annotation(studio: Studio, annotation_id: int, fields: Json) -> None:
    studio.patch(f"/api/annotations/{annotation_id}/", fields)
