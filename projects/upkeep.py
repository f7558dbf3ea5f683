"""What the backend does for a project after a fit. While people only label, it asks the server little or nothing."""

import math
import time

from ato.backend.forgetting import forget_deleted_texts
from ato.projects.finish.reading import Reader
from ato.projects.finish.record import read_goal
from ato.projects.finish.run import follow
from ato.projects.importing.overlap import follow_overlap
from ato.projects.reorder.joining import join_added
from ato.studio.api.client import Project

LOOK_SECONDS = 60
"""Some changes leave no sign on the project, such as a task that took the place of another."""
SIGNS = ("task_number", "skipped_annotations_number", "sampling", "model_version", "label_config")


class Upkeep:
    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self._signs: object = None
        self._labels = self._predictions = 0
        self._looked, self._has_goal = -math.inf, False

    def run(self, project: Project) -> None:
        studio, store, fields = self.reader.studio, self.reader.store, project.fields
        follow_overlap(studio, project)
        # The corpus is fitted again when a text has changed.
        signs = [fields[name] for name in SIGNS], store.stamp("corpus")
        labels, predictions = fields["total_annotations_number"], fields["total_predictions_number"]
        # A label brings at most one suggestion. More are a command's ranks, and fewer were deleted.
        is_only_labelling = 0 <= predictions - self._predictions <= labels - self._labels
        if signs != self._signs or not is_only_labelling or time.monotonic() - self._looked > LOOK_SECONDS:
            learnt = self.reader.trainer.take_texts() if store.read("options").get("encoder") else None
            forget_deleted_texts(studio, project, learnt, has_trained=True)
            join_added(studio, project)
            record = read_goal(studio, project)
            self._signs, self._looked, self._has_goal = signs, time.monotonic(), bool(record and record.goal)
        self._labels, self._predictions = labels, predictions
        if self._has_goal:
            follow(self.reader, project)
