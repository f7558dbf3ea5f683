"""Rank carriers: predictions whose scores order the queue, so that no task has to be touched."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta

from ato.corpus.errors import AtoError
from ato.runtime.json_types import Json
from ato.studio.api.client import ANNOTATED, Project, Studio, changed_since, where
from ato.studio.queue.notes import OrderState, latest_note
from ato.studio.queue.ranks import CEILING, Rank

VERSION = "ato"
COPYING = "ato+"
"""Starts a version whose carriers hold copies of the pre-labels of the version named after it."""
UNSHOWN = "ato-ranks"
"""Holds the order where only lanes can serve it."""
UNIFORM = "Uniform sampling"
UNCERTAINTY = "Uncertainty sampling"

OPEN = where("is_labeled", "equal", False, "Boolean")

# After each request the server recounts the whole project, so large requests are much the quickest. But SQLite is
# locked while it stores one, and an annotator's answer that waits five seconds fails.
MOST_PREDICTIONS = 32_000
MOST_AMONG_PEOPLE = 7_500
AT_WORK = timedelta(minutes=15)
MOST_BYTES = 50_000_000
RECOUNTS = 2


def read_versions(studio: Studio, project: Project) -> dict[str, int]:
    """How many predictions each model version has."""
    counts = studio.get(f"/api/projects/{project.id}/model-versions/")
    return {version: count for version, count in counts.items() if count}


def rank_of(predictions: Iterable[Json], version: str) -> Rank | None:
    """The rank that counts among one task's predictions."""
    scores = (each["score"] for each in predictions if each["model_version"] == version)
    return Rank.of(min(filter(Rank.of, scores), default=None))


def follows_ranks(project: Project, note: OrderState) -> bool:
    """Whether Label All Tasks serves the ranks that the note tells of."""
    return project.fields["sampling"] == UNCERTAINTY and project.fields["model_version"] == note.version


def pre_label(task_id: int, result: list[Json], confidence: float, version: str) -> Json:
    """A prediction for `upload` that leaves the task's rank as it is."""
    return {"task": task_id, "result": result, "score": max(confidence, CEILING), "model_version": version}


def version_for_pre_labels(studio: Studio, project: Project) -> str:
    """The model version that the project can be given, to show uploaded pre-labels and keep its order."""
    note = latest_note(read_versions(studio, project))
    if note is None or not follows_ranks(project, note):
        return VERSION
    if note.version != VERSION and not note.version.startswith(COPYING):
        raise AtoError(
            f"The queue's order rests on the backend {note.version!r}, whose pre-labels are showing. "
            f"Run ato reorder --project {project.id} --undo first."
        )
    return note.version


def upload(studio: Studio, project: Project, predictions: Sequence[Json], advance: Callable[[int], object]) -> None:
    """Add predictions, in order; their ids will rise the same way. Each request is stored whole or not at all."""
    path = f"/api/projects/{project.id}/import/predictions"
    is_large = len(predictions) > MOST_AMONG_PEOPLE
    is_busy = is_large and studio.count_tasks(project.id, [ANNOTATED, changed_since(datetime.now(UTC) - AT_WORK)])
    for part in _parts(predictions, MOST_AMONG_PEOPLE if is_busy else MOST_PREDICTIONS):
        created = studio.post(path, part)["created"]
        if created != len(part):
            raise AtoError(f"Label Studio stored {created} of {len(part)} predictions. Read its log for the reason.")
        advance(created)
    # The recount reads and then writes, so a label that came in between is left uncounted. An empty upload recounts.
    uncounted = [where("total_annotations", "equal", 0), where("cancelled_annotations", "equal", 0), ANNOTATED]
    for _ in range(RECOUNTS):
        if not predictions or not studio.count_tasks(project.id, uncounted):
            return
        studio.post(path, [])


def _parts(predictions: Iterable[Json], most: int) -> Iterator[list[Json]]:
    part: list[Json] = []
    size = 0
    for prediction in predictions:
        part.append(prediction)
        size += len(json.dumps(prediction["result"]))
        if len(part) == most or size > MOST_BYTES:
            yield part
            part, size = [], 0
    if part:
        yield part
