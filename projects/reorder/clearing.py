"""`ato clear-ranks`: delete the carriers of past orders, slowly enough for annotators to go on."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from ato.backend.store import Store
from ato.projects.reorder.leftovers import Leftovers
from ato.projects.reorder.snapshot import Snapshot
from ato.projects.reorder.turns import taking_turns
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.api import members
from ato.studio.api.client import Project, Studio
from ato.studio.api.deleting import delete_all_predictions, delete_prediction
from ato.studio.queue import notes

PREDICTIONS_AT_ONCE = 25
QUIET = timedelta(hours=1)


@dataclass(frozen=True)
class Cleared:
    """Counts of old carriers.

    Attributes:
        referenced: Kept, since an annotation began from them and deleting one would change it.
        in_use: Kept for now, since Label Studio refuses an answer whose prediction is gone.
    """

    project: int
    deleted: int
    referenced: int
    in_use: int
    dry_run: bool


def clear_ranks(studio: Studio, project: Project, *, nobody_working: bool, dry_run: bool) -> Cleared:
    with taking_turns(Store(studio.url, project.uid)):
        snapshot = Snapshot(studio, studio.project(project.id))
        leftovers = Leftovers(snapshot)
        fields = ["is_labeled", "predictions", "annotations"]
        with progress.step("Reading predictions"):
            tasks = list(studio.tasks(project.id, fields)) if snapshot.versions else []
        open_tasks = set() if nobody_working else _maybe_open(snapshot, leftovers, tasks)
        doomed: list[tuple[Json, list[Json]]] = []
        referenced = in_use = 0
        for task in tasks:
            parents = {annotation.get("parent_prediction") for annotation in task["annotations"]}
            old = leftovers.of(task)
            free = [prediction for prediction in old if prediction["id"] not in parents]
            referenced += len(old) - len(free)
            if task["id"] in open_tasks:
                in_use += len(free)
            else:
                doomed.append((task, free))
        # Notes go last, and only with all the rest: they say which versions hold carriers.
        old_notes = [(task, [each for each in old if _is_note(each)]) for task, old in doomed]
        doomed = [(task, [each for each in old if not _is_note(each)]) for task, old in doomed]
        if in_use:
            in_use += sum(len(old) for _, old in old_notes)
        else:
            doomed += old_notes
        total = sum(len(old) for _, old in doomed)
        if not dry_run:
            _delete(studio, project, doomed, total)
    return Cleared(project.id, total, referenced, in_use, dry_run)


def _is_note(prediction: Json) -> bool:
    return prediction["model_version"].startswith(notes.PREFIX)


def _maybe_open(snapshot: Snapshot, leftovers: Leftovers, tasks: list[Json]) -> set[int]:
    """No API shows which tasks are on a screen, so while anyone is about, all that could be are spared."""
    studio = snapshot.studio
    users, me = studio.get("/api/users/"), members.own_id(studio)
    moments = [user["last_activity"] for user in users if user["id"] != me]
    moments += [annotation["updated_at"] for task in tasks for annotation in task["annotations"]]
    if all(datetime.now(UTC) - datetime.fromisoformat(moment) > QUIET for moment in moments):
        return set()
    started = {task["id"] for task in tasks if task["annotations"] and not task["is_labeled"]}
    drafted = members.draft_writers(studio, snapshot.project).keys()
    return leftovers.first_in_line(tasks, 2 * len(users)) | started | drafted


def _delete(studio: Studio, project: Project, doomed: list[tuple[Json, list[Json]]], total: int) -> None:
    whole: dict[int, list[Json]] = defaultdict(list)
    single = []
    for task, old in doomed:
        if old and len(old) == len(task["predictions"]):
            whole[len(old)].append(task)
        else:
            single += old
    with progress.step("Deleting old carriers", total) as advance:
        for each, tasks in whole.items():
            size = max(PREDICTIONS_AT_ONCE // each, 1)
            for start in range(0, len(tasks), size):
                with _then_resting():
                    delete_all_predictions(studio, project, tasks[start : start + size])
                advance(each * len(tasks[start : start + size]))
        for prediction in single:
            with _then_resting():
                delete_prediction(studio, prediction["id"])
            advance(1)


@contextmanager
def _then_resting() -> Iterator[None]:
    """Leave the database to the annotators for as long as the step took."""
    started = time.monotonic()
    yield
    time.sleep(time.monotonic() - started)
