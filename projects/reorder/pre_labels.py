"""The model version for the carriers. A project shows one version only, so they must share it with its pre-labels."""

from ato.projects.reorder.snapshot import OpenTask, Snapshot
from ato.runtime.json_types import Json
from ato.studio.queue.carriers import COPYING, VERSION
from ato.studio.queue.ranks import Rank

RENAME = "Rename it under Settings > Model"


def carrier_version(snapshot: Snapshot) -> str:
    """A live backend's title; else `ato`, with the name of any stored predictions that are showing."""
    shown = snapshot.shown_version
    if (shown and shown in snapshot.backends) or shown == VERSION or shown.startswith(COPYING):
        return shown
    is_showing = snapshot.project.fields["show_collab_predictions"] and shown in snapshot.versions
    return COPYING + shown if is_showing else VERSION


def name_clash(snapshot: Snapshot, version: str) -> str | None:
    """Label Studio never asks a backend about a task that has a prediction of the version that the backend reports."""
    if version in snapshot.backends and snapshot.backends[version]["model_version"] == version:
        return f"The backend {version!r} gives its title as its model version, so ranks silence it."
    return None


def obstacle(snapshot: Snapshot, version: str) -> str | None:
    """Why Label All Tasks cannot follow carriers of this version and keep the pre-labels, and what would mend that."""
    scores = (
        prediction["score"]
        for task in snapshot.tasks.values()
        for prediction in task.predictions
        if prediction["model_version"] == version
    )
    if rivals := sum(score is None or score <= 0 for score in scores):
        return (
            f"{rivals} predictions of the version {version!r} have no score above 0, so they would jump the queue. "
            "Give them scores"
        )
    clash = name_clash(snapshot, version)
    return clash and f"{clash} {RENAME}"


def carrier(task_id: int, task: OpenTask, rank: Rank, version: str) -> Json:
    """The page fills in a task's newest prediction, so the carrier holds a copy of the pre-label."""
    return {"task": task_id, "result": _pre_label(task, version), "score": rank.score, "model_version": version}


def shows_pre_label(task: OpenTask, version: str) -> bool:
    """False where the other model has predicted again since the carrier was written."""
    own = [prediction["result"] for prediction in task.predictions if prediction["model_version"] == version]
    return (own[-1] if own else []) == _pre_label(task, version)


def _pre_label(task: OpenTask, version: str) -> list[Json]:
    sources = (version, version.removeprefix(COPYING))
    newest_first = (each["result"] for each in reversed(task.predictions) if each["model_version"] in sources)
    return next((result for result in newest_first if result and isinstance(result, list)), [])
