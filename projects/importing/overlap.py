"""Rows that came with a label stay finished, however many people the project's other tasks need."""

from ato.backend.store import Store
from ato.runtime import progress
from ato.studio.api import imported
from ato.studio.api.client import ANNOTATED, UNFINISHED, Project, Studio
from ato.studio.api.members import imported_account


def keep_finished(studio: Studio, project: Project) -> None:
    """Where tasks need several people, one with an imported label would be half done, and be served first."""
    overlap = project.fields["maximum_annotations"]
    if overlap == 1 or (account := imported_account(studio)) is None:
        return
    begun = {
        task["id"]: {each["completed_by"] for each in task["annotations"] if not each["was_cancelled"]}
        for task in studio.tasks(project.id, ["overlap", "annotations"], [UNFINISHED, ANNOTATED])
        if task["overlap"] == overlap
    }
    if done := {task: len(people) for task, people in begun.items() if account in people}:
        with progress.step("Marking imported rows as finished", len(done)) as advance:
            for task, people in done.items():
                imported.finish_task(studio, task, people)
                advance(1)


def follow_overlap(studio: Studio, project: Project) -> None:
    """A change of the project's overlap reopens the imported rows. This costs no request unless there was one."""
    store, fields = Store(studio.url, project.uid), project.fields
    share = fields["overlap_cohort_percentage"]
    # With only a share of the tasks in overlap, Label Studio deals it out anew whenever tasks come or go.
    seen = {"overlap": fields["maximum_annotations"], "share": share, "tasks": fields["task_number"] * (share < 100)}
    if seen != (store.read("overlap") or seen | {"overlap": 1}):
        keep_finished(studio, project)
        store.write("overlap", seen)
