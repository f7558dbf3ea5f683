"""Labels that were made elsewhere. They belong to an account of their own, so that they pass for nobody's work."""

from contextlib import suppress

from ato.runtime.json_types import Json
from ato.studio.api.client import Studio, where
from ato.studio.api.connection import StudioError
from ato.studio.api.members import IMPORTED, imported_account


def ensure_account(studio: Studio) -> int:
    """It has no password, so nobody can log in as it."""
    if (found := imported_account(studio)) is not None:
        return found
    try:
        fields = {"email": IMPORTED, "username": "imported", "first_name": "Imported", "last_name": "label"}
        return studio.post("/api/users/", fields)["id"]
    except StudioError as error:
        with suppress(StudioError):
            if (found := imported_account(studio)) is not None:
                return found
        raise StudioError(
            f"Imported labels need the account {IMPORTED}, which could not be made. Invite it to the organisation, "
            f"and run this again. {error}",
            error.status,
        ) from None


def annotation(result: list[Json], account: int) -> Json:
    """With no lead time, and without the star of ground truth that an import would give it."""
    return {"result": result, "completed_by": account, "ground_truth": False}


def add_annotation(studio: Studio, task_id: int, result: list[Json], account: int) -> None:
    studio.post(f"/api/tasks/{task_id}/annotations/", annotation(result, account) | {"last_action": "imported"})


def labelled_tasks(studio: Studio, project_id: int) -> set[int]:
    """Those that have an imported label, whether it came with the task or later."""
    if (account := imported_account(studio)) is None:
        return set()
    return {task["id"] for task in studio.tasks(project_id, [], [where("annotators", "contains", account, "List")])}


def finish_task(studio: Studio, task_id: int, labelled_by: int) -> None:
    """Have it need no more people than have labelled it."""
    studio.patch(f"/api/tasks/{task_id}/", {"overlap": labelled_by, "is_labeled": True})
