"""`--double-code`: a random share of the tasks needs labels from two people.

Each such task gets an overlap of its own, and the project's stays 1. Were that raised, Label Studio would choose the
tasks itself, anew at every import, and would serve half-done ones first and at random. This way it keeps the order.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ato.corpus.errors import AtoError
from ato.runtime import progress
from ato.studio.api import imported
from ato.studio.api.client import Project, Studio
from ato.studio.api.predictions import tasks_with_predictions
from ato.studio.api.records import read_record, write_record
from ato.studio.api.reviewing import empty_suggestions, set_overlap
from ato.studio.meta import TaskMeta
from ato.studio.queue.carriers import COPYING

RECORD = "double coding"
STRETCH = 20
BLIND = 0.75
"""The rest may show the first person a suggestion, which is how it is known who keeps wrong ones."""


@dataclass(frozen=True)
class DoubleCoding:
    share: float
    tasks: int

    def __str__(self) -> str:
        if not self.share:
            return "Double coding is off."
        return (
            f"Double coding {100 * self.share:g}%: {self.tasks:,} tasks need labels from two people, so the project "
            "takes two or more to finish."
        )


def check_overlap(project: Project) -> None:
    if (overlap := project.fields["maximum_annotations"]) > 1:
        raise AtoError(
            f"Project {project.id} asks for {overlap} labels a task by its own settings. Leave out --double-code."
        )


def double_code(studio: Studio, project: Project, share: float | None, dry_run: bool = False) -> DoubleCoding | None:
    """Without a `share`, that of an earlier run holds for new tasks too. None if there is neither."""
    if share:
        check_overlap(project)
    if project.fields["maximum_annotations"] > 1:
        return None
    record = read_record(studio, project, RECORD)
    if share is None and not (share := record.get("share")):
        return None
    changes, chosen, coded = [], 0, imported.labelled_tasks(studio, project.id)
    for task in studio.tasks(project.id, ["meta", "overlap", "total_annotations", "total_predictions"]):
        meta, (place, side) = TaskMeta.of(task), _draw(task["id"])
        is_chosen = place < share and task["id"] not in coded
        chosen += is_chosen
        if is_chosen and task["overlap"] == 1:
            # A label that is there already may have begun from a suggestion.
            blind = (side < BLIND and not task["total_annotations"]) or None
            changes.append((task, 2, replace(meta, double_coded=True, blind=meta.blind or blind)))
        elif not is_chosen and meta.double_coded and task["total_annotations"] < task["overlap"]:
            changes.append((task, 1, replace(meta, double_coded=None, blind=None)))
    if not dry_run:
        if share != record.get("share", 0):
            write_record(studio, project, RECORD, {"share": share})
        with progress.step("Marking tasks for double coding", len(changes)) as advance:
            for task, needed, meta in changes:
                set_overlap(studio, task["id"], needed, task["total_annotations"], meta.over(task["meta"]))
                advance(1)
        predicted = [task["id"] for task, _, meta in changes if meta.blind and task["total_predictions"]]
        for task in tasks_with_predictions(studio, project, predicted, []):
            own = (each for each in task["predictions"] if not (each["model_version"] or "").startswith(COPYING))
            empty_suggestions(studio, own, project.config.default_result())
    return DoubleCoding(share, chosen)


def _draw(task_id: int) -> tuple[float, float]:
    """Two numbers from 0 to 1 that never change. The first are spread evenly in every stretch of tasks."""
    return _stretch(task_id // STRETCH)[task_id % STRETCH]


@lru_cache(maxsize=1)
def _stretch(number: int) -> list[tuple[float, float]]:
    rng = np.random.RandomState(number)  # Unlike a Generator, it draws the same in every release of numpy.
    places = (rng.permutation(STRETCH) + rng.random_sample()) / STRETCH
    return list(zip(places.tolist(), rng.random_sample(STRETCH).tolist(), strict=True))
