"""A project's predictions, and the annotations that Label Studio makes from them."""

from collections.abc import Sequence
from contextlib import suppress

from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio, where
from ato.studio.api.connection import UncertainWrite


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


def add_predictions(studio: Studio, project: Project, predictions: Sequence[Json]) -> int:
    """One request, which gives the number stored. The server then recounts the project, also after an empty one."""
    return studio.post(f"/api/projects/{project.id}/import/predictions", predictions)["created"]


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
