"""How far a project is from its goal, and whether Label Studio is serving the goal's tasks."""

from ato.backend.store import Store
from ato.corpus.errors import AtoError
from ato.projects.finish.record import read_goal
from ato.projects.reorder.snapshot import Snapshot
from ato.projects.status.checks import Check
from ato.runtime.json_types import Json

NAME = "goal"


def check_goal(snapshot: Snapshot, has_backend: bool) -> tuple[Json | None, list[Check]]:
    """The goal's progress, if there is one."""
    studio, project = snapshot.studio, snapshot.project
    record = read_goal(studio, project)
    if record is None or record.goal is None or not project.fields["task_number"]:
        return None, []
    from ato.projects.finish.reading import Reader
    from ato.projects.finish.run import look

    again = f"ato finish --project {project.id}"
    try:
        found = look(Reader(studio, Store(studio.url, project.uid)), project, record)
    except AtoError as error:
        return None, [Check(NAME, "fault", str(error), f"Do that, set a new goal, or run: {again} --drop")]
    progress = found.progress
    if progress["state"] == "done":
        check = Check(NAME, "ok", "It is met.", f"To write the data set, run: {again} -o OUT.csv")
    elif not snapshot.is_ordered or not record.is_queued:
        check = Check(NAME, "fault", "Label Studio does not serve the goal's tasks first.", f"Run: {again}")
    elif found.step and len(found.step.queue) <= found.work.ahead(found.step.queue) and not has_backend:
        check = Check(NAME, "note", "The batch is used up, and no backend queues the next.", f"Run: {again}")
    else:
        check = Check(NAME, "ok", "Its tasks are served first.")
    return progress, [check, *(Check(NAME, "note", warning) for warning in progress["warnings"])]
