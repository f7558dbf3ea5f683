"""A project's labelled tasks in memory, kept in step with Label Studio by reading only what changed."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from ato.corpus.scale import Label
from ato.runtime.json_types import Json
from ato.studio.answers import answered, consensus, was_suggested
from ato.studio.api.client import ANNOTATED, Project, Studio, changed_since
from ato.studio.meta import TaskMeta
from ato.studio.texts import task_text

FIELDS = ("data", "meta", "annotations", "predictions", "updated_at")
# A change can reach the database this long after its time stamp, and so after a later one.
LATE_COMMIT = timedelta(seconds=10)


@dataclass(frozen=True)
class Example:
    """A labelled task.

    Attributes:
        labels: By control name; a control that nobody answered is absent.
        sequence: Rises with the time of the first answer.
        batch: That of its import, or -1.
        changed: The task's time stamp.
        unassisted: No answer began from a suggestion.
    """

    text: str
    labels: dict[str, Label]
    sequence: int
    batch: int
    changed: datetime
    unassisted: bool


class LabelCache:
    def __init__(self, studio: Studio, project: Project) -> None:
        self.config = project.config
        self.examples: dict[int, Example] = {}
        self._studio, self._project_id = studio, project.id

    def update(self) -> None:
        if not self.examples:
            self._read([])
            return
        newest = max(example.changed for example in self.examples.values())
        self._read_changed(self._stamps([changed_since(newest - LATE_COMMIT)]))
        # Deleting a task, or its last annotation, leaves nothing to list: only the count shows it.
        if self._studio.count_tasks(self._project_id, [ANNOTATED]) != len(self.examples):
            stamps = self._stamps([])
            self.examples = {key: example for key, example in self.examples.items() if key in stamps}
            self._read_changed(stamps)

    def _stamps(self, filters: list[Json]) -> dict[int, datetime]:
        tasks = self._studio.tasks(self._project_id, ["updated_at"], [ANNOTATED, *filters])
        return {task["id"]: datetime.fromisoformat(task["updated_at"]) for task in tasks}

    def _read_changed(self, stamps: dict[int, datetime]) -> None:
        known = self.examples
        if changed := [stamp for key, stamp in stamps.items() if key not in known or known[key].changed != stamp]:
            self._read([changed_since(min(changed))])

    def _read(self, filters: list[Json]) -> None:
        """All or nothing: half a read would move the newest time stamp past changes that were not read."""
        tasks = self._studio.tasks(self._project_id, FIELDS, [ANNOTATED, *filters])
        self.examples |= {task["id"]: self._example(task) for task in tasks}

    def _example(self, task: Json) -> Example:
        annotations = answered(task)
        labels = {control.name: consensus(control, annotations) for control in self.config.controls}
        return Example(
            text=task_text(self.config, task),
            labels={name: label for name, label in labels.items() if label is not None},
            sequence=annotations[0]["id"] if annotations else 0,
            batch=-1 if (batch := TaskMeta.of(task).batch) is None else batch,
            changed=datetime.fromisoformat(task["updated_at"]),
            unassisted=not any(was_suggested(task, annotation) for annotation in annotations),
        )
