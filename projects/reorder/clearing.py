"""`ato clear-ranks`: delete the carriers of past orders, slowly enough for annotators to go on."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from ato.backend.store import Store
from ato.projects.reorder.snapshot import Snapshot, remember, taking_turns
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.answers import submissions
from ato.studio.api import members
from ato.studio.api.client import Project, Studio
from ato.studio.api.predictions import (
    delete_all_predictions,
    delete_annotation,
    delete_prediction,
    list_with_predictions,
)
from ato.studio.queue.carriers import VERSION
from ato.studio.queue.lanes import Lane
from ato.studio.queue.ranks import Rank

FIELDS = ("is_labeled", *submissions.FIELDS)
PREDICTIONS_AT_ONCE = 25
QUIET = timedelta(hours=1)


@dataclass(frozen=True)
class Cleared:
    """Counts of old carriers.

    Attributes:
        referenced: Kept, since an annotation began from them and deleting one would change it.
        in_use: Kept for now, since Label Studio refuses an answer whose prediction is gone.
        annotations: Not carriers, but the annotations that Label Studio had made from them, now deleted.
    """

    project: int
    deleted: int
    referenced: int
    in_use: int
    annotations: int
    dry_run: bool


def clear_ranks(
    studio: Studio, project: Project, *, nobody_working: bool, dry_run: bool, annotations: bool = False
) -> Cleared:
    """With `annotations`, those that Label Studio made from carriers go first, which opens their tasks again."""
    with taking_turns(Store(studio.url, project.uid)):
        snapshot = Snapshot(studio, studio.project(project.id))
        with progress.step("Reading predictions"):
            tasks = list(list_with_predictions(studio, project, FIELDS))
        made = [each for task in tasks for each in _made_from_carriers(task)] if annotations else []
        if made and not dry_run:
            with progress.step("Deleting annotations made from carriers", len(made)) as advance:
                for annotation_id in made:
                    delete_annotation(studio, annotation_id)
                    advance(1)
            tasks = list(list_with_predictions(studio, project, FIELDS))
        open_tasks = set() if nobody_working else _maybe_open(snapshot, tasks)
        doomed: list[tuple[Json, list[Json]]] = []
        referenced = in_use = 0
        gone = set(made)
        for task in tasks:
            parents = {each.get("parent_prediction") for each in task["annotations"] if each["id"] not in gone}
            old = _old_carriers(snapshot, task)
            free = [prediction for prediction in old if prediction["id"] not in parents]
            referenced += len(old) - len(free)
            if task["id"] in open_tasks:
                in_use += len(free)
            else:
                doomed.append((task, free))
        total = sum(len(old) for _, old in doomed)
        if not dry_run:
            remember(snapshot, snapshot.state and replace(snapshot.state, tabs=snapshot.tab_ids))
            _delete(studio, project, doomed, total)
    return Cleared(project.id, total, referenced, in_use, len(made), dry_run)


def _made_from_carriers(task: Json) -> list[int]:
    """The ids of the annotations that Create Annotations From Predictions made of the task's carriers."""
    return [each.id for each in submissions.read_submissions(task) if each.origin is submissions.Origin.FROM_CARRIER]


def _old_carriers(snapshot: Snapshot, task: Json) -> list[Json]:
    """All but the one that gives the task its place in the order, and those of the lanes in force. Oldest first."""
    order = snapshot.order
    predictions = sorted(task["predictions"], key=lambda prediction: prediction["id"])
    ranks = {each["id"]: rank for each in predictions if (rank := _rank(snapshot, each))}
    own = [each for each in predictions if order and each["id"] in ranks and each["model_version"] == order.version]
    last = min(reversed(own), key=lambda each: each["score"], default=None)
    if order and last and (ranks[last["id"]].band == order.band or not task["is_labeled"]):
        del ranks[last["id"]]
    return [
        each
        for each in predictions
        if each["id"] in ranks
        or ((lane := Lane.of(each["model_version"])) and not (order and lane.name == order.lanes))
    ]


def _rank(snapshot: Snapshot, prediction: Json) -> Rank | None:
    """Another model's score can be as small as a rank."""
    is_ours = prediction["model_version"] in (VERSION, *(snapshot.state.versions if snapshot.state else ()))
    return Rank.of(prediction["score"]) if is_ours else None


def _maybe_open(snapshot: Snapshot, tasks: Sequence[Json]) -> set[int]:
    """No API shows which tasks are on a screen, so while anyone is about, all that could be are spared."""
    activity, me = members.last_activity(snapshot.studio), members.own_id(snapshot.studio)
    moments = [moment for user, moment in activity.items() if user != me]
    moments += [annotation["updated_at"] for task in tasks for annotation in task["annotations"]]
    if all(datetime.now(UTC) - datetime.fromisoformat(moment) > QUIET for moment in moments):
        return set()
    lines: dict[object, list[tuple[int, int]]] = defaultdict(list)
    for task in tasks:
        for prediction in () if task["is_labeled"] else task["predictions"]:
            if rank := _rank(snapshot, prediction):
                lines[rank.band].append((rank.position, task["id"]))
            elif Lane.of(prediction["model_version"]):
                lines[prediction["model_version"]].append((prediction["id"], task["id"]))
    first_in_line = {task for line in lines.values() for _, task in sorted(line)[: 2 * len(activity)]}
    started = {task["id"] for task in tasks if task["annotations"] and not task["is_labeled"]}
    return first_in_line | started | members.draft_writers(snapshot.studio, snapshot.project).keys()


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
