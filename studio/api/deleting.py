"""Deleting predictions."""

from collections.abc import Sequence
from contextlib import suppress

from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio, where
from ato.studio.api.connection import UncertainWrite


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
