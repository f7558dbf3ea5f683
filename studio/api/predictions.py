"""A project's predictions, and the annotations that Label Studio makes from them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from operator import itemgetter

from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio, where
from ato.studio.api.connection import UncertainWrite

IDS_IN_AN_ADDRESS = 300


def read_versions(studio: Studio, project: Project) -> dict[str, int]:
    """How many predictions each model version has."""
    counts = studio.get(f"/api/projects/{project.id}/model-versions/")
    return {version: count for version, count in counts.items() if count}


def of_versions(versions: Sequence[str], operator: str = "contains") -> Json:
    """A filter for the tasks with a prediction whose version contains any of these, or with `not_contains` none."""
    return where("predictions_model_versions", operator, list(versions), "List")


def list_predictions(studio: Studio, project: Project) -> list[Json]:
    """Far faster than reading the tasks that hold them, but it has no pages."""
    return studio.get("/api/predictions/", task__project=project.id)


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
