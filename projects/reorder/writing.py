"""Carrying out a plan, in steps that each leave a working queue: predictions, then views, then settings."""

import logging
import time
from collections.abc import Callable

from ato.backend.store import Store
from ato.corpus.errors import AtoError
from ato.projects.reorder.plan import Plan
from ato.projects.reorder.snapshot import Snapshot
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.api.client import Studio
from ato.studio.api.connection import StudioError, UncertainWrite
from ato.studio.api.views import delete_view, ensure_default_view
from ato.studio.queue import carriers
from ato.studio.queue.lanes import read_lane_views, save_lane_view
from ato.studio.queue.notes import latest_note

ATTEMPTS = 5
PAUSE_SECONDS = 1.0

log = logging.getLogger(__name__)


class Overtaken(AtoError):
    """Another machine has written to the order since it was read."""

    def __init__(self) -> None:
        super().__init__("Another reorder of this project is running. Wait for it to end, then run this again.")


def store_order(studio: Studio, store: Store, make_plan: Callable[[Snapshot], Plan | None]) -> list[Plan]:
    """Plan and upload, and give every plan that it took. Nothing is sent twice: each try reads the server afresh."""
    plans: list[Plan] = []
    while True:
        project = studio.project(store.project_id)
        if project.uid != store.uid:
            raise AtoError(f"Project {project.id} at {studio.url} is not the one meant. Check LABEL_STUDIO_URL.")
        if (plan := make_plan(Snapshot(studio, project))) is None:
            return plans
        plans.append(plan)
        plan.topics.save(store)
        try:
            _upload(plan)
            return plans
        except (Overtaken, StudioError) as error:
            # A request that names a task deleted meanwhile is refused whole.
            may_pass = isinstance(error, Overtaken | UncertainWrite) or getattr(error, "status", 0) == 400
            if not may_pass or len(plans) == ATTEMPTS:
                raise
            log.info("Project %d: the upload did not go as planned. Reading the project again.", project.id)
            time.sleep(PAUSE_SECONDS * len(plans))


def switch_over(plan: Plan) -> dict[int, Json]:
    """Point the views and the settings at the stored order. Gives each user's view."""
    studio, project = plan.snapshot.studio, plan.snapshot.project
    if latest_note(carriers.read_versions(studio, project)) != plan.note:
        raise AtoError("Another reorder ended at the same moment, and its order stands. Run this again to replace it.")
    views: dict[int, Json] = {}
    if plan.team.emails:
        # Whoever opens the project lands on its first view, which must not be somebody's lane.
        ensure_default_view(studio, project)
    standing = read_lane_views(studio, project)
    for user, email in plan.team.emails.items():
        view = next((lane.view for lane in standing if lane.user == user), None)
        views[user] = save_lane_view(studio, project, user, email, plan.deal.name, view)
    for lane in standing:
        if lane.user not in views or views[lane.user]["id"] != lane.view["id"]:
            delete_view(studio, lane.view)
    if plan.settings:
        studio.update_project(project.id, **plan.settings)
    return views


def _upload(plan: Plan) -> None:
    snapshot, predictions = plan.snapshot, plan.predictions
    if not predictions:
        return
    versions = carriers.read_versions(snapshot.studio, snapshot.project)
    version = plan.note.version
    if latest_note(versions) != snapshot.note or versions.get(version) != snapshot.versions.get(version):
        raise Overtaken
    with progress.step("Writing ranks", len(predictions)) as advance:
        carriers.upload(snapshot.studio, snapshot.project, predictions, advance)
