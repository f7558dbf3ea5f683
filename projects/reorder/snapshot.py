"""A project as it stands on the server, which is all that a reorder goes by."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter

from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio, where
from ato.studio.queue import carriers
from ato.studio.queue.lanes import LaneView, read_lane_views
from ato.studio.queue.notes import OrderState, latest_note
from ato.studio.texts import read_texts

PREDICTION_FIELDS = ("id", "model_version", "score", "result")
# The list of predictions reads far faster than the tasks that hold them, but it has no pages.
MOST_AT_ONCE = 150_000


@dataclass(frozen=True)
class OpenTask:
    """An unfinished task; its predictions come oldest first."""

    text: str
    overlap: int
    predictions: Sequence[Json]


class Snapshot:
    """Each part is read when it is first needed, and then stays."""

    def __init__(self, studio: Studio, project: Project) -> None:
        self.studio, self.project = studio, project
        self.versions = carriers.read_versions(studio, project)
        self.note: OrderState | None = latest_note(self.versions)

    @property
    def shown_version(self) -> str:
        return self.project.fields["model_version"] or ""

    @property
    def is_ordered(self) -> bool:
        """Reordered, and not undone since."""
        return self.note is not None and (carriers.follows_ranks(self.project, self.note) or bool(self.lane_views))

    @cached_property
    def lane_views(self) -> list[LaneView]:
        return read_lane_views(self.studio, self.project)

    @cached_property
    def backends(self) -> dict[str, Json]:
        """By title."""
        return {backend["title"]: backend for backend in self.studio.get("/api/ml/", project=self.project.id)}

    @cached_property
    def tasks(self) -> dict[int, OpenTask]:
        """The unfinished tasks, by rising id."""
        self.project.config.require_text()
        total = self.project.fields["task_number"] - self.project.fields["finished_task_number"]
        tasks = []
        with progress.step("Reading tasks", total) as advance:
            for task in self.studio.tasks(self.project.id, ["data", "overlap"], [carriers.OPEN]):
                tasks.append(task)
                advance(1)
        texts, predictions = read_texts(self.project.config, tasks), self._predictions()
        return {task["id"]: OpenTask(texts[task["id"]], task["overlap"], predictions[task["id"]]) for task in tasks}

    def all_texts(self) -> list[str]:
        """Finished tasks' too, by rising id, so that labelling changes nothing in them."""
        with progress.step("Reading finished tasks"):
            finished = self.studio.tasks(self.project.id, ["data"], [where("is_labeled", "equal", True, "Boolean")])
            texts = read_texts(self.project.config, finished)
        texts |= {task_id: task.text for task_id, task in self.tasks.items()}
        return [texts[task_id] for task_id in sorted(texts)]

    def _predictions(self) -> dict[int, list[Json]]:
        by_task: dict[int, list[Json]] = defaultdict(list)
        # Those of other versions have no bearing on the order.
        if not (self.note or {carriers.VERSION, self.shown_version} & self.versions.keys()):
            return by_task
        with progress.step("Reading predictions"):
            if sum(self.versions.values()) <= MOST_AT_ONCE:
                listed = self.studio.get("/api/predictions/", task__project=self.project.id)
            else:
                tasks = self.studio.tasks(self.project.id, ["predictions"], [carriers.OPEN])
                listed = (prediction for task in tasks for prediction in task["predictions"])
            for prediction in listed:
                by_task[prediction["task"]].append({key: prediction[key] for key in PREDICTION_FIELDS})
        for predictions in by_task.values():
            predictions.sort(key=itemgetter("id"))
        return by_task
