"""A project's predictions, and the annotations that Label Studio makes from them."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from operator import itemgetter

from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio, where
from ato.studio.api.connection import UncertainWrite

IDS_IN_AN_ADDRESS = 300
MOST_AT_ONCE = 150_000
LISTED_FOR_A_TASK = 10
"""The server lists about so many predictions on their own in the time that it takes to put one task's inside it."""


def read_versions(studio: Studio, project: Project) -> dict[str, int]:
    """How many predictions each model version has."""
    counts = studio.get(f"/api/projects/{project.id}/model-versions/")
    return {version: count for version, count in counts.items() if count}


def of_versions(versions: Sequence[str], operator: str = "contains") -> Json:
    """A filter for the tasks with a prediction whose version contains any of these, or with `not_contains` none."""
    return where("predictions_model_versions", operator, list(versions), "List")


def predictions_by_task(studio: Studio, project: Project) -> defaultdict[int, list[Json]]:
    """Oldest first. This is far faster than reading the tasks that hold them, but it has no pages."""
    by_task = defaultdict(list)
    for prediction in sorted(studio.get("/api/predictions/", task__project=project.id), key=itemgetter("id")):
        by_task[prediction["task"]].append(prediction)
    return by_task


def list_with_predictions(
    studio: Studio, project: Project, fields: Sequence[str], filters: Sequence[Json] = ()
) -> Iterator[Json]:
    """As `Studio.tasks` with the field `predictions`, by whichever way is quicker for so many tasks."""
    count, newest = studio.top_tasks(project.id, "updated_at", ["updated_at"], filters)
    if not count or sum(read_versions(studio, project).values()) > min(MOST_AT_ONCE, LISTED_FOR_A_TASK * count):
        yield from studio.tasks(project.id, [*fields, "predictions"], filters)
        return
    by_task, listed_after = predictions_by_task(studio, project), datetime.fromisoformat(newest[0]["updated_at"])
    for task in studio.tasks(project.id, [*fields, "updated_at"], filters):
        # An annotation that was made meanwhile may have begun from a suggestion that the list lacks.
        is_new = datetime.fromisoformat(task["updated_at"]) > listed_after
        own = studio.get("/api/predictions/", task=task["id"]) if is_new else by_task.pop(task["id"], [])
        yield task | {"predictions": own}


def tasks_with_predictions(
    studio: Studio, project: Project, ids: Sequence[int], fields: Sequence[str]
) -> Iterator[Json]:
    """Those of these tasks that exist, in the given order, each with its predictions, oldest first."""
    include = ",".join(["id", "predictions", "model_version", "score", "result", *fields])
    for start in range(0, len(ids), IDS_IN_AN_ADDRESS):
        part = list(ids[start : start + IDS_IN_AN_ADDRESS])
        query = json.dumps({"selectedItems": {"all": False, "included": part}}, separators=(",", ":"))
        page = studio.get(
            "/api/tasks/",
            project=project.id,
            query=query,
            include=include,
            fields="all",
            page_size=len(part),
            resolve_uri=False,
            review=True,
        )
        found = {task["id"]: task for task in page["tasks"]}
        for task in filter(None, map(found.get, part)):
            yield task | {"predictions": sorted(task["predictions"], key=itemgetter("id"))}


def replace_result(studio: Studio, prediction_id: int, result: list[Json]) -> None:
    studio.patch(f"/api/predictions/{prediction_id}/", {"result": result})


def add_predictions(studio: Studio, project: Project, predictions: Sequence[Json]) -> int:
    """One request, which gives the number stored. The server then recounts the project, also after an empty one."""
    return studio.post(f"/api/projects/{project.id}/import/predictions", predictions)["created"]


def add_prediction(studio: Studio, prediction: Json) -> None:
    """Slower for each than `add_predictions`, but the server does not recount the project."""
    studio.post("/api/predictions/", prediction)


def delete_annotation(studio: Studio, annotation_id: int) -> None:
    studio.delete(f"/api/annotations/{annotation_id}/")


def delete_prediction(studio: Studio, prediction_id: int) -> None:
    studio.delete(f"/api/predictions/{prediction_id}/")


def delete_all_predictions(studio: Studio, project: Project, tasks: Sequence[Json]) -> None:
    """Of tasks that each have the same number. Any that a task has gained since it was read is left."""
    # With an empty selection the action would take every task of the project; here that raises first.
    each = len(tasks[0]["predictions"])
    selection = {
        "selectedItems": {"all": False, "included": [task["id"] for task in tasks]},
        "filters": {"conjunction": "and", "items": [where("total_predictions", "equal", each)]},
    }
    with suppress(UncertainWrite):
        answer = studio.post("/api/dm/actions", selection, id="delete_tasks_predictions", project=project.id)
        if answer["processed_items"] == each * len(tasks):
            return
    for task in tasks:
        for prediction in task["predictions"]:
            delete_prediction(studio, prediction["id"])
