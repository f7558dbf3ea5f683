"""Giving a project the rows that it lacks, in topic order, and the labels and predictions that go with them."""

import logging
from collections.abc import Collection
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ato.backend.forgetting import forget_deleted_projects, forget_deleted_texts
from ato.backend.store import Store
from ato.ordering import TopicSpace, order
from ato.projects.importing import coded, predictions
from ato.projects.importing.files import note_file
from ato.projects.importing.matching import match_rows, tell_of_edits
from ato.projects.importing.options import Imported, ImportOptions
from ato.projects.importing.overlap import keep_finished
from ato.projects.importing.rows import Layout
from ato.projects.importing.upload import Uploader
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.api import imported
from ato.studio.api.client import SEQUENTIAL, Project, Studio
from ato.studio.api.connection import UncertainWrite
from ato.studio.api.views import hide_unshown_columns
from ato.studio.meta import TaskMeta
from ato.studio.page import topic_line
from ato.studio.texts import task_text

log = logging.getLogger(__name__)

ATTEMPTS = 8


@dataclass(frozen=True)
class _Gap:
    """What a project of these `existing` tasks lacks.

    Attributes:
        held: The project's task for each row that has one.
        there: Those rows, and the ones that it had earlier.
        missing: The task to add for each row, in the order to send them.
    """

    existing: list[Json]
    held: dict[int, Json]
    there: set[int]
    missing: dict[int, Json]


def drawn_rows(size: int, seed: int) -> list[int]:
    """A sample is the start of this. It depends on the seed alone, so a second run completes the first's sample."""
    return np.random.default_rng([seed, 1]).permutation(size).tolist()


class Filling:
    def __init__(
        self, studio: Studio, project: Project, layout: Layout, options: ImportOptions, earlier: Collection[int]
    ) -> None:
        self._studio, self._project, self._layout = studio, project, layout
        self._options, self._earlier = options, earlier
        self._store, self._uploader = Store(studio.url, project.uid), Uploader(studio, project)
        self._tasks: list[Json] = []
        self._learnt: dict[int, str] = {}

    def fill(self, unchanged: Collection[int]) -> Imported:
        studio, project, layout = self._studio, self._project, self._layout
        with self._store.lock("import"):
            forget_deleted_projects(studio, project)
            forget_deleted_texts(studio, project)
            existing = self._read_tasks()
            tasks = self._tasks = layout.tasks(existing)
            gap = self._gap_in(existing)
            with coded.showing_no_new_model(studio, project) if layout.prelabels and gap.missing else nullcontext():
                first, last = self._close(gap)
            if self._learnt:
                forget_deleted_texts(studio, project, self._learnt)
            rows = sorted(last.there | last.missing.keys())
            created = set(rows) - first.there
            self._restore_what_was_dropped(created)
            hide_unshown_columns(studio, project, {name for row in rows for name in tasks[row]["data"]})
            held = {row: first.held[row] for row in first.held.keys() - set(unchanged)}
            labelled = len(created & layout.labels.keys()) + coded.label_held(studio, project, layout, held)
            stored = coded.prelabel_held(studio, project, layout.prelabels, held)
            if layout.labels:
                keep_finished(studio, project)
        in_order = project.fields["sampling"] == SEQUENTIAL or self._join_the_order()
        predictions.tell_of(studio, project, [tasks[row] for row in created], [tasks[row] for row in first.there])
        tell_of_edits(layout.table, tasks, first.existing, first.held, has_added=bool(created))
        stored += sum(len(tasks[row].get("predictions", ())) for row in created)
        if layout.prelabels and stored:
            log.info(predictions.PRELABELS_ARE_HIDDEN)
        counts = len(created), len(rows) - len(created), len(tasks) - len(rows)
        return Imported(project.id, studio.page_url(project.id), *counts, in_order, stored, labelled, rows)

    @cached_property
    def _texts(self) -> list[str]:
        return [task_text(self._project.config, task) for task in self._tasks]

    def _read_tasks(self) -> list[Json]:
        with progress.step("Reading the project"):
            return list(self._studio.tasks(self._project.id, ["data", "meta"]))

    def _gap_in(self, existing: list[Json]) -> _Gap:
        held = match_rows(self._project.config, self._tasks, existing, self._earlier)
        there = {*held, *self._earlier}
        missing = self._with_labels([row for row in sorted(self._layout.labels) if row not in there])
        if to_label := self._sample(there, held):
            missing |= self._ordered(to_label, existing)
        if missing:
            note_file(self._studio, self._project, self._layout.file(), list(missing.values()), held, existing)
        return _Gap(existing, held, there, missing)

    def _with_labels(self, rows: list[int]) -> dict[int, Json]:
        if not rows:
            return {}
        account, labels = imported.ensure_account(self._studio), self._layout.labels
        return {
            row: self._tasks[row] | {"annotations": [imported.annotation(result, account) for result in labels[row]]}
            for row in rows
        }

    def _sample(self, there: set[int], held: dict[int, Json]) -> list[int]:
        """The unlabelled rows to add."""
        budget, labelled = self._options.budget, self._layout.labels
        free = [
            row for row in drawn_rows(len(self._tasks), self._options.seed) if not (row in there or row in labelled)
        ]
        if budget is None:
            return sorted(free)
        spent = sum(not TaskMeta.of(held[row]).imported if row in held else row not in labelled for row in there)
        return sorted(free[: max(budget - spent, 0)])

    def _ordered(self, rows: list[int], existing: list[Json]) -> dict[int, Json]:
        options, config, placed = self._options, self._project.config, list(map(TaskMeta.of, existing))
        topics = stored = self._store.load("topics")
        if stored is None and len(rows) < len(self._texts):
            topics = TopicSpace.fit(self._texts, method=options.method, n_topics=options.n_topics, seed=options.seed)
        found = order(
            [self._texts[row] for row in rows],
            method=options.method,
            batch_size=options.batch_size,
            n_topics=options.n_topics,
            annotators=options.annotators,
            n_labelled=sum(not meta.imported for meta in placed),
            encoder=options.encoder,
            topics=topics,
            seed=options.seed,
        )
        if stored is None:
            forget_deleted_texts(
                self._studio, self._project, {task["id"]: task_text(config, task) for task in existing}
            )
            self._store.save("topics", found.topics)
        first_batch = 1 + max((meta.batch for meta in placed if meta.batch is not None), default=-1)
        ordered = {rows[index]: self._tasks[rows[index]] for index in found.indices.tolist()}
        lines = [topic_line.line_for(topic, found.topics.words(topic)) for topic in range(len(found.topics))]
        for task, topic, batch in zip(ordered.values(), found.topic.tolist(), found.batch.tolist(), strict=True):
            TaskMeta.update(task, topic=topic, batch=first_batch + batch)
            if config.has_topic_line:
                task["data"] = task["data"] | {topic_line.KEY: lines[topic]}
        return ordered

    def _close(self, gap: _Gap) -> tuple[_Gap, _Gap]:
        """Gives the gap as it was before anything was sent, and before the last attempt."""
        first, failures = None, 0
        while gap.missing:
            try:
                with self._uploader.turn():
                    if self._studio.count_tasks(self._project.id) != len(gap.existing):
                        gap, failures = self._gap_in(self._read_tasks()), 0
                    first = first or gap
                    self._upload(gap.missing)
                break
            except UncertainWrite:
                if (failures := failures + 1) == ATTEMPTS:
                    raise
                log.warning("Label Studio gave no clear answer. Looking at what arrived, then going on.")
        return first or gap, gap

    def _upload(self, tasks: dict[int, Json]) -> None:
        rows = iter(tasks)
        with progress.step("Importing", len(tasks)) as advance:
            for number, ids in enumerate(self._uploader.send(list(tasks.values()))):
                self._learnt |= {task_id: self._texts[next(rows)] for task_id in ids}
                # At once, so that no annotator meets a page that shows every column.
                if number == 0 and len(ids) < len(tasks):
                    hide_unshown_columns(self._studio, self._project)
                advance(len(ids))

    def _join_the_order(self) -> bool:
        """False if the project has none in force."""
        from ato.projects.reorder.joining import join_added
        from ato.projects.reorder.snapshot import Snapshot

        if is_ordered := Snapshot(self._studio, self._project).is_ordered:
            join_added(self._studio, self._studio.project(self._project.id))
        return is_ordered

    def _restore_what_was_dropped(self, created: set[int]) -> None:
        tasks, layout = self._tasks, self._layout
        if not self._uploader.is_whole and any(
            row in layout.labels or tasks[row].get("predictions") for row in created
        ):
            stored = match_rows(self._project.config, tasks, self._read_tasks(), self._earlier)
            bare = {row: stored[row] for row in created & stored.keys()}
            coded.label_held(self._studio, self._project, layout, bare)
            coded.restore_predictions(self._studio, self._project, tasks, bare)
