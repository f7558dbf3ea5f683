"""Tasks added to a reordered project join its order. The backend looks after every burst of events."""

import json
import logging
from contextlib import suppress

from ato.backend.store import Store
from ato.corpus.errors import AtoError
from ato.projects.reorder.snapshot import Snapshot
from ato.projects.reorder.turns import taking_turns
from ato.runtime.json_types import Json
from ato.runtime.locks import Busy
from ato.studio.api.client import Project, Studio
from ato.studio.api.connection import StudioError

log = logging.getLogger(__name__)


def join_added(studio: Studio, project: Project) -> None:
    """It costs one small request if no task was added, and writes nothing to a project without an order in force."""
    store = Store(studio.url, project.uid)
    with suppress(Busy):
        # Whoever holds the lock looks again afterwards, so those who find it taken can go.
        while (seen := _tasks_seen(studio, project)) != store.read("joined"):
            with taking_turns(store, wait=0):
                try:
                    _join(studio, store)
                except AtoError as error:
                    # Only a fault of the server may pass by itself; the rest is not worth reading the project for.
                    if not isinstance(error, StudioError):
                        store.write("joined", seen)
                    raise
                store.write("joined", seen)
            project = studio.project(project.id)


def _join(studio: Studio, store: Store) -> None:
    if Snapshot(studio, studio.project(store.project_id)).is_ordered:
        from ato.projects.reorder.run import join_missing

        if count := join_missing(studio, store):
            log.info("Project %d: %d tasks joined the order.", store.project_id, count)


def _tasks_seen(studio: Studio, project: Project) -> Json:
    """The count alone would miss a task that replaced another, and the last id one that was committed late."""
    query = json.dumps({"ordering": ["-tasks:id"]})
    page = studio.get("/api/tasks/", project=project.id, query=query, include="id", page_size=1, review=True)
    return {"count": project.fields["task_number"], "last": page["tasks"]}
