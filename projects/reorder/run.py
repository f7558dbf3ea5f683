"""`ato reorder`, wherever it runs."""

from ato.backend.store import Store
from ato.projects.reorder import settings
from ato.projects.reorder.options import ReorderOptions
from ato.projects.reorder.plan import Plan, plan_joining, plan_reorder
from ato.projects.reorder.snapshot import Snapshot
from ato.projects.reorder.summary import summarise, summarise_settings
from ato.projects.reorder.turns import taking_turns
from ato.projects.reorder.writing import store_order, switch_over
from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio
from ato.studio.api.views import delete_view


def reorder(studio: Studio, project: Project, wishes: ReorderOptions) -> Json:
    """Do as wished, and say what changed."""
    store = Store(studio.url, project.uid)

    def make_plan(snapshot: Snapshot) -> Plan | None:
        return plan_reorder(snapshot, wishes, store) if snapshot.tasks else None

    if wishes.undo:
        with taking_turns(store):
            summary = _undo(Snapshot(studio, studio.project(project.id)), wishes.dry_run)
    elif wishes.dry_run:
        plan = make_plan(snapshot := Snapshot(studio, project))
        summary = summarise(plan, None) if plan else _nothing_left(snapshot)
    else:
        with taking_turns(store):
            plans = store_order(studio, store, make_plan)
            views = switch_over(plans[-1]) if plans else {}
            if plans and studio.project(project.id).fields["task_number"] > project.fields["task_number"]:
                # The backend found the lock taken when it heard of these.
                join_missing(studio, store)
        summary = summarise(plans[0], views) if plans else _nothing_left(Snapshot(studio, project))
    return summary | {"dry_run": wishes.dry_run}


def join_missing(studio: Studio, store: Store) -> int:
    """Rank the tasks that an order in force lacks, and count them. The caller holds the lock."""

    def make_plan(snapshot: Snapshot) -> Plan | None:
        if snapshot.note is None or not snapshot.is_ordered or not snapshot.tasks:
            return None
        return plan_joining(snapshot, snapshot.note, store)

    plans = store_order(studio, store, make_plan)
    return len(plans[0].carriers) if plans else 0


def _nothing_left(snapshot: Snapshot) -> Json:
    return summarise_settings(snapshot, {}) | {"tasks": 0}


def _undo(snapshot: Snapshot, dry_run: bool) -> Json:
    changes = settings.undoing(snapshot)
    lanes = snapshot.lane_views
    if not dry_run:
        for lane in lanes:
            delete_view(snapshot.studio, lane.view)
        if changes:
            snapshot.studio.update_project(snapshot.project.id, **changes)
    return summarise_settings(snapshot, changes) | {"changed": bool(changes or lanes), "lanes_removed": len(lanes)}
