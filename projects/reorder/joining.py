"""Keeping an order whole: added tasks join it, skipped ones change lanes, and copies follow their pre-labels."""

import logging
from contextlib import suppress

from ato.backend.store import Store
from ato.corpus.errors import AtoError
from ato.projects.reorder import run, settings
from ato.projects.reorder.options import ReorderOptions
from ato.projects.reorder.snapshot import Snapshot, taking_turns
from ato.runtime.fingerprints import fingerprint
from ato.runtime.json_types import Json
from ato.runtime.locks import Busy
from ato.studio.api.client import Project, Studio
from ato.studio.api.connection import StudioError
from ato.studio.api.predictions import read_versions
from ato.studio.api.task_ids import last_task_time
from ato.studio.queue.carriers import COPYING, source

# A skipped task goes to the end of a lane, so it can wait until the end is near. Each upload slows a large project.
NEAR_THE_END = 1000

log = logging.getLogger(__name__)


def join_added(studio: Studio, project: Project) -> None:
    """It costs one small request if nothing is new, and writes nothing to a project without an order in force."""
    if not project.fields["sampling"]:
        # A goal that was met has closed the queue. Added tasks join the order once it opens again.
        return
    store = Store(studio.url, project.uid)
    with suppress(Busy):
        # Whoever holds the lock looks again afterwards, so those who find it taken can go.
        while (seen := _seen(studio, project)) != (before := store.read("joined")):
            with taking_turns(store, wait=0):
                try:
                    _join(studio, store, only_skips=before | {"skips": seen["skips"]} == seen)
                except AtoError as error:
                    # Only a fault of the server may pass by itself; the rest is not worth reading the project for.
                    if not isinstance(error, StudioError):
                        store.write("joined", seen)
                    raise
                store.write("joined", seen)
            project = studio.project(project.id)


def _join(studio: Studio, store: Store, only_skips: bool) -> None:
    snapshot = Snapshot(studio, studio.project(store.project_id))
    shown = snapshot.shown_version
    if snapshot.follows_ranks and shown.startswith(COPYING) and settings.carrier_version(snapshot) != shown:
        # The pre-labels that the carriers copy are all deleted, so the ranks move to a version without them.
        run.reorder_in_turn(studio, store, ReorderOptions())
        return
    # Only in a lane does a skip move a task.
    may_lack_tasks = snapshot.has_lanes or (snapshot.follows_ranks and not only_skips)
    if may_lack_tasks and (count := run.join_missing(studio, store)):
        log.info("Project %d: %d tasks joined the order.", store.project_id, count)


def _seen(studio: Studio, project: Project) -> Json:
    """The count alone would miss a task that replaced another, and the last task one that was committed late."""
    fields, shown = project.fields, project.fields["model_version"] or ""
    is_ending = fields["task_number"] - fields["finished_task_number"] <= NEAR_THE_END
    return {
        "count": fields["task_number"],
        "last": last_task_time(studio, project),
        "defaults": fingerprint(project.config.default_result()),
        "copied": read_versions(studio, project).get(source(shown)) if shown.startswith(COPYING) else None,
        "skips": fields["skipped_annotations_number"] if is_ending else 0,
    }
