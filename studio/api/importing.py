"""Importing tasks under a ticket, so that a request that was given up can never take effect later.

A ticket is a tiny file uploaded to the project, which each imported task names as the file that it came from. Once the
file is deleted, the database refuses a request that names it, whole; tasks that are in already just lose the link.
The server lists only one's own uploads, so each ticket also has a record, which every account can read.
"""

import re
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio
from ato.studio.api.connection import StudioError, Upload
from ato.studio.api.predictions import add_predictions
from ato.studio.api.records import delete_record, record_names, write_record

_FILE = Upload("ato-import.json", b'[{"data": {"note": "Marks a run of ato import. It holds no task."}}]')
_NAME = re.compile(r"import (\d+) from (\w+)")


class Ticket(NamedTuple):
    """`upload` rises with time. `home` tells apart the machines that import."""

    upload: int
    home: str

    def __str__(self) -> str:
        return f"import {self.upload} from {self.home}"


def issue_ticket(studio: Studio, project: Project, home: str) -> Ticket:
    ticket = Ticket(_import(studio, project, _FILE, commit_to_project=False)["file_upload_ids"][0], home)
    write_record(studio, project, str(ticket), {})
    return ticket


def read_tickets(studio: Studio, project: Project) -> set[Ticket]:
    found = map(_NAME.fullmatch, record_names(studio, project))
    return {Ticket(int(name[1]), name[2]) for name in found if name}


def revoke_ticket(studio: Studio, project: Project, ticket: Ticket) -> None:
    """After this, each request under the ticket has either been stored or never will be."""
    # A record's name is anyone's to write, so the file is deleted only within this project.
    studio.request("DELETE", f"/api/projects/{project.id}/file-uploads", {"file_upload_ids": [ticket.upload]})
    delete_record(studio, project, str(ticket))


def import_tasks(studio: Studio, project: Project, tasks: Sequence[Json], ticket: Ticket) -> tuple[list[int], bool]:
    """All tasks or none. Under a revoked ticket the server answers 500, which is an `UncertainWrite`.

    Gives their ids, and False if they were stored without their annotations and predictions.
    """
    answer = _import(
        studio, project, [task | {"file_upload_id": ticket.upload} for task in tasks], return_task_ids=True
    )
    return answer["task_ids"], not _were_stripped(tasks, answer)


def import_for_ids(studio: Studio, project: Project, tasks: Sequence[Json]) -> list[int]:
    """For tasks with no annotations. It needs no ticket, since their project is deleted if anything fails."""
    answer = _import(studio, project, list(tasks), return_task_ids=True)
    if _were_stripped(tasks, answer):
        stored = zip(answer["task_ids"], tasks, strict=True)
        lost = [each | {"task": task_id} for task_id, task in stored for each in task.get("predictions", ())]
        add_predictions(studio, project, lost)
    return answer["task_ids"]


def _were_stripped(tasks: Sequence[Json], answer: Json) -> bool:
    """If SQLite is busy, Label Studio tries again with tasks whose annotations and predictions it has taken out."""
    kinds = "annotation", "prediction"
    return any(answer.get(f"{kind}_count") == 0 and any(task.get(f"{kind}s") for task in tasks) for kind in kinds)


def _import(studio: Studio, project: Project, body: Any, **params: Any) -> Json:
    answer = studio.post(f"/api/projects/{project.id}/import", body, **params)
    # Editions other than Community import in the background.
    if job := answer.get("import"):
        while (answer := studio.get(f"/api/projects/{project.id}/imports/{job}/"))["status"] != "completed":
            if answer["status"] == "failed":
                raise StudioError(f"Label Studio's import {job} failed. Check its log and run this again.")
            time.sleep(0.5)
    return answer
