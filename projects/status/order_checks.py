"""Whether annotators get the tasks in topic order, with the right answers filled in."""

from collections import Counter
from collections.abc import Iterator

from ato.projects.reorder import settings
from ato.projects.reorder.snapshot import Snapshot
from ato.projects.reorder.team import standing_team, why_lanes, why_not_lanes
from ato.projects.status.backend_checks import reconnecting
from ato.projects.status.checks import Check, reordering
from ato.runtime.json_types import Json
from ato.studio.api.client import SEQUENTIAL, UNFINISHED, where
from ato.studio.api.views import BUTTON
from ato.studio.queue.carriers import COPYING, UNCERTAINTY, UNSHOWN, VERSION, fills_in_rightly, rank_of
from ato.studio.queue.lanes import FIRST_TAB, Lane, opens_on_no_tasks
from ato.studio.queue.ranks import CEILING
from ato.studio.queue.state import OrderState

IMPORTED = where("meta", "contains", '"ato":', "String")


def check_order(snapshot: Snapshot) -> Iterator[Check]:
    order, fix = snapshot.order, reordering(snapshot.project)
    if snapshot.skip_queue_fix:
        yield Check("skips", "fault", "An earlier ato changed skip_queue, which can double and strand tasks.", fix)
    if not (left := _count(snapshot)):
        yield Check("rank coverage", "ok", "No task is unfinished.")
        return
    sampling = snapshot.project.fields["sampling"]
    if order is None and snapshot.state is not None:
        yield Check("sampling", "ok", f"{sampling}. The order was switched off with ato reorder --undo.")
        return
    imported = 0 if snapshot.is_ordered or (order and sampling != SEQUENTIAL) else _count(snapshot, IMPORTED)
    if imported:
        if sampling == SEQUENTIAL:
            yield Check("sampling", "ok", "Sequential sampling, which follows the order of the import.")
        else:
            detail = f"{sampling} does not follow the order of the import."
            yield Check("sampling", "fault", detail, "Choose Sequential sampling under Settings > General.")
        yield _coverage(imported, left, "were imported in order", fix)
    elif order is None:
        yield Check("sampling", "ok", f"{sampling}.")
        yield _coverage(0, left, "have a rank", fix)
    elif order.version == UNSHOWN and snapshot.has_lanes:
        yield Check("sampling", "note", f"{sampling}. Only the lanes are in topic order.")
    else:
        yield from _check_ranks(snapshot, order, left, fix)
    if order and snapshot.has_lanes:
        yield _check_lanes(snapshot, order, fix)
    elif reason := why_lanes(snapshot):
        yield Check("lanes", "note", reason, f"{fix} --lanes")


def check_model_version(snapshot: Snapshot, backend: Json | None) -> Check:
    """`backend` is ato's own, if it is connected."""
    shown, order, project = snapshot.shown_version, snapshot.order, snapshot.project
    name, again = "model version", f"ato reorder --project {project.id}"
    is_ranked = order is not None and order.version != UNSHOWN and project.fields["sampling"] == UNCERTAINTY
    if backend and not (shown == backend["title"] and project.fields["show_collab_predictions"]):
        then = f", then: {again}" if is_ranked and order and order.version != VERSION else ""
        fix = f"Run: {reconnecting(project, backend['url'])}{then}"
        return Check(name, "fault", "The project is not set to show the backend's suggestions.", fix)
    if order and is_ranked and shown != order.version:
        detail = f"It is {shown!r} and the ranks are under {order.version!r}, so tasks come at random."
        return Check(name, "fault", detail, reordering(project))
    if is_ranked and (obstacle := settings.obstacle(snapshot, shown)):
        return Check(name, "fault", obstacle[0], f"{obstacle[1]}, or run: {again} --undo")
    return Check(name, "ok", f"{shown!r}." if shown else "None is set, and none is needed.")


def _check_ranks(snapshot: Snapshot, order: OrderState, left: int, fix: str) -> Iterator[Check]:
    sampling = snapshot.project.fields["sampling"]
    if sampling == UNCERTAINTY:
        yield Check("sampling", "ok", "Uncertainty sampling, which follows the ranks.")
    else:
        yield Check("sampling", "fault", f"{sampling} does not follow the ranks.", fix)
    if snapshot.shown_version != order.version:
        yield _coverage(0, left, "have a rank under the project's model version", fix)
        return
    # The server gives each task's mean score cheaply. Only the tasks where that is no rank need a closer look.
    doubtful = (where("predictions_score", "greater_or_equal", CEILING), where("predictions_score", "empty", True))
    unranked = sum(
        rank_of(task["predictions"], order.version) is None
        for doubt in doubtful
        for task in snapshot.studio.tasks(snapshot.project.id, ["predictions"], [UNFINISHED, doubt])
    )
    yield _coverage(left - unranked, left, "have a rank", fix)
    if order.version.startswith(COPYING) or order.defaults != snapshot.defaults_name:
        tasks = snapshot.tasks.values()
        if stale := sum(not fills_in_rightly(task.predictions, order.version, snapshot.defaults) for task in tasks):
            detail = f"On {stale:,} tasks, the pre-label or the default answer has changed since the last reorder."
            yield Check("pre-labels", "fault", detail, fix)


def _check_lanes(snapshot: Snapshot, order: OrderState, fix: str) -> Check:
    team, tabs = standing_team(snapshot).emails, snapshot.tabs
    if refusal := why_not_lanes(snapshot, team):
        return Check("lanes", "fault", refusal, fix)
    working = {user for user, tab in tabs.items() if Lane(user, order.lanes).is_shown_by(tab)}
    if broken := [email for user, email in team.items() if user not in working]:
        return Check("lanes", "fault", f"The tab of {', '.join(broken)} was closed, filtered or sorted.", fix)
    if not opens_on_no_tasks(snapshot.views):
        detail = f"The project does not open on the empty tab {FIRST_TAB!r}, so {BUTTON} there can double tasks."
        return Check("lanes", "fault", detail, fix)
    on_server = snapshot.tasks_by_lane(snapshot.tasks)
    lanes = {email: on_server[Lane(user, order.lanes)] for user, email in team.items()}
    holders = Counter(task for lane in lanes.values() for task in lane)
    if short := sum(
        holders[task] < min(snapshot.labels_needed(task), sum(user not in snapshot.visitors[task] for user in team))
        for task in snapshot.tasks
    ):
        return Check("lanes", "fault", f"Added or skipped tasks that are in too few lanes: {short:,}.", fix)
    detail = f"Tasks left: {', '.join(f'{email} {len(lane):,}' for email, lane in lanes.items())}."
    return Check("lanes", "ok", detail) if all(lanes.values()) else Check("lanes", "note", detail, fix)


def _coverage(covered: int, left: int, have: str, fix: str) -> Check:
    detail = f"{covered:,} of {left:,} unfinished tasks {have}."
    return Check("rank coverage", "ok", detail) if covered >= left else Check("rank coverage", "fault", detail, fix)


def _count(snapshot: Snapshot, *filters: Json) -> int:
    return snapshot.studio.count_tasks(snapshot.project.id, [UNFINISHED, *filters])
