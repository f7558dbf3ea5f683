"""`ato reorder`, wherever it runs. Each step leaves a working queue: the record, predictions, lines, tabs, settings."""

import logging
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ato.backend.forgetting import forget_deleted_projects, forget_deleted_texts
from ato.backend.store import Store
from ato.corpus.errors import AtoError
from ato.projects.finish import notice
from ato.projects.importing.overlap import follow_overlap
from ato.projects.reorder import settings
from ato.projects.reorder.lanes import leaving
from ato.projects.reorder.options import ReorderOptions
from ato.projects.reorder.plan import ReorderPlan, plan_joining, plan_reorder
from ato.projects.reorder.snapshot import Snapshot, remember, taking_turns
from ato.projects.reorder.summary import summarise, summarise_settings
from ato.runtime import progress
from ato.runtime.json_types import Json
from ato.studio.api.client import UNFINISHED, Project, Studio
from ato.studio.api.connection import StudioError
from ato.studio.api.predictions import read_versions, replace_result
from ato.studio.api.views import delete_view
from ato.studio.queue import carriers, lanes
from ato.studio.queue.state import read_state, write_state

ATTEMPTS = 5
PAUSE_SECONDS = 1.0

log = logging.getLogger(__name__)


class Overtaken(AtoError):
    """Another machine has written to the order since it was read."""

    def __init__(self) -> None:
        super().__init__("Another reorder of this project is running. Wait for it to end, then run this again.")


def reorder(studio: Studio, project: Project, options: ReorderOptions) -> Json:
    """Do as the options ask, and say what changed."""
    store = Store(studio.url, project.uid)
    if options.dry_run:
        plan = _plan(snapshot := Snapshot(studio, project), options, store)
        return (summarise(plan, None) if plan else _without_a_queue(snapshot, options)) | {"dry_run": True}
    with taking_turns(store), notice.set_aside(studio, project):
        forget_deleted_projects(studio, project)
        forget_deleted_texts(studio, project)
        follow_overlap(studio, project)
        return reorder_in_turn(studio, store, options) | {"dry_run": False}


def reorder_in_turn(studio: Studio, store: Store, options: ReorderOptions) -> Json:
    """The caller holds the lock."""
    snapshot, plans = _store_order(studio, store, lambda snapshot: _plan(snapshot, options, store))
    if not plans:
        return _without_a_queue(snapshot, options)
    tabs = _switch_over(plans[-1])
    if studio.project(store.project_id).fields["task_number"] > snapshot.project.fields["task_number"]:
        # The backend found the lock taken when it heard of these.
        join_missing(studio, store)
    return summarise(plans[0], tabs)


def serve_next(studio: Studio, project: Project, tasks: Iterable[int]) -> Json:
    """Put the unfinished ones of these tasks at the front, in topic order. The rest keep their order behind them."""
    return reorder(studio, project, ReorderOptions(first=tuple(tasks)))


def join_missing(studio: Studio, store: Store) -> int:
    """Add what an order in force lacks, and count the tasks ranked. The caller holds the lock."""

    def make_plan(snapshot: Snapshot) -> ReorderPlan | None:
        if snapshot.order is None or not snapshot.is_ordered or not snapshot.tasks:
            return None
        return plan_joining(snapshot, snapshot.order, store)

    _, plans = _store_order(studio, store, make_plan)
    return len(plans[0].carriers) if plans else 0


def _plan(snapshot: Snapshot, options: ReorderOptions, store: Store) -> ReorderPlan | None:
    return plan_reorder(snapshot, options, store) if snapshot.tasks and not options.undo else None


def _store_order(
    studio: Studio, store: Store, make_plan: Callable[[Snapshot], ReorderPlan | None]
) -> tuple[Snapshot, list[ReorderPlan]]:
    """Plan and upload, and give every plan that it took. Each try reads the server afresh."""
    plans: list[ReorderPlan] = []
    while True:
        project = studio.project(store.project_id)
        if project.uid != store.uid:
            raise AtoError(f"Project {project.id} at {studio.url} is not the one meant. Check LABEL_STUDIO_URL.")
        if (plan := make_plan(snapshot := Snapshot(studio, project))) is None:
            return snapshot, plans
        plans.append(plan)
        if not plan.topics.is_stored:
            forget_deleted_texts(studio, project, learnt=snapshot.texts)
            plan.topics.save(store)
        try:
            if plan.predictions or plan.state != snapshot.recorded:
                _check_not_overtaken(snapshot, plan.state.version)
            remember(snapshot, plan.state)
            _upload(snapshot, plan.predictions)
            for prediction_id in plan.emptied:
                replace_result(studio, prediction_id, snapshot.defaults)
            plan.lines.write(snapshot)
            return snapshot, plans
        except (Overtaken, StudioError) as error:
            # A request that names a task deleted meanwhile is refused whole.
            if (isinstance(error, StudioError) and error.status not in (400, 404)) or len(plans) == ATTEMPTS:
                raise
            log.info("Project %d changed during the upload. Reading it again.", project.id)
            time.sleep(PAUSE_SECONDS * len(plans))


def _check_not_overtaken(snapshot: Snapshot, version: str) -> None:
    studio, project = snapshot.studio, snapshot.project
    count = read_versions(studio, project).get(version)
    if count != snapshot.versions.get(version) or read_state(studio, project) != snapshot.recorded:
        raise Overtaken


def _upload(snapshot: Snapshot, predictions: Sequence[Json]) -> None:
    if predictions:
        with progress.step("Writing the order", len(predictions)) as advance:
            carriers.upload(snapshot.studio, snapshot.project, predictions, advance)


def _switch_over(plan: ReorderPlan) -> dict[int, Json]:
    """Point the tabs and the settings at the stored order. Gives each user's tab."""
    snapshot, studio, project = plan.snapshot, plan.snapshot.studio, plan.snapshot.project
    recorded = read_state(studio, project)
    if recorded and replace(recorded, tabs=plan.state.tabs) != plan.state and recorded.band >= plan.state.band:
        raise AtoError("Another reorder ended at the same moment, and its order stands. Run this again to replace it.")
    if plan.team.emails:
        lanes.save_first_tab(studio, project)
    tabs = {
        user: lanes.save_lane_tab(studio, project, lanes.Lane(user, plan.state.lanes), email, snapshot.tabs.get(user))
        for user, email in plan.team.emails.items()
    }
    _delete_tabs(snapshot, kept=tabs)
    if (state := replace(plan.state, tabs={user: tab["id"] for user, tab in tabs.items()})) != recorded:
        write_state(studio, project, state)
    studio.ensure_settings(project, **plan.settings)
    return tabs


def _delete_tabs(snapshot: Snapshot, kept: dict[int, Json]) -> None:
    for user, tab in snapshot.tabs.items():
        if user not in kept:
            delete_view(snapshot.studio, tab)
    if not kept and (first := lanes.first_tab(snapshot.views)):
        delete_view(snapshot.studio, first)


def _without_a_queue(snapshot: Snapshot, options: ReorderOptions) -> Json:
    """`--undo`, or a run on a finished project."""
    studio, project, order = snapshot.studio, snapshot.project, snapshot.order
    changes = settings.for_undo(snapshot) if options.undo else {}
    ends_lanes = options.undo or options.lanes is False
    summary = summarise_settings(snapshot, changes) | ({} if options.undo else {"tasks": 0})
    if ends_lanes:
        summary["lanes_removed"] = len(snapshot.tabs)
        summary["changed"] |= bool(order and (options.undo or order.team or order.tabs))
    if options.dry_run:
        return summary
    state = order and replace(order, tabs=snapshot.tab_ids)
    remember(snapshot, state or snapshot.state)
    if state and ends_lanes:
        if state.team:
            unfinished = (task["id"] for task in studio.tasks(project.id, [], [UNFINISHED]))
            _upload(snapshot, leaving(snapshot, snapshot.tasks_by_lane(unfinished), {}))
        _delete_tabs(snapshot, kept={})
        studio.ensure_settings(project, **changes)
        ended = replace(state, team=(), is_named=False, lanes="", tabs={}, is_undone=options.undo)
        if ended != state:
            write_state(studio, project, ended)
    return summary
