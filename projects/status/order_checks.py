"""Whether annotators get the tasks in topic order."""

from collections.abc import Iterator

from ato.projects.reorder import pre_labels
from ato.projects.reorder.snapshot import Snapshot
from ato.projects.reorder.team import standing_team, why_lanes
from ato.projects.status.backend_checks import reconnecting
from ato.projects.status.checks import Check
from ato.runtime.json_types import Json
from ato.studio.api.client import SEQUENTIAL, where
from ato.studio.queue.carriers import OPEN, UNCERTAINTY, UNSHOWN, VERSION, rank_of
from ato.studio.queue.lanes import in_lanes
from ato.studio.queue.notes import OrderState
from ato.studio.queue.ranks import CEILING

IMPORTED = where("meta", "contains", '"ato":', "String")


def check_order(snapshot: Snapshot) -> Iterator[Check]:
    fields, note = snapshot.project.fields, snapshot.note
    if not (left := _count(snapshot)):
        yield Check("rank coverage", "ok", "No task is unfinished.")
        return
    fix = f"Run: ato reorder --project {snapshot.project.id}"
    sampling = fields["sampling"]
    imported = 0 if snapshot.is_ordered or (note and sampling == UNCERTAINTY) else _count(snapshot, IMPORTED)
    if imported:
        if sampling == SEQUENTIAL:
            yield Check("sampling", "ok", "Sequential sampling, which follows the order of the import.")
        else:
            detail = f"{sampling} does not follow the order of the import."
            yield Check("sampling", "fault", detail, "Choose Sequential sampling under Settings > General.")
        yield _coverage(imported, left, "were imported in order", fix)
    elif note is None:
        yield Check("sampling", "ok", f"{sampling}.")
        yield _coverage(0, left, "have a rank", fix)
    elif note.version == UNSHOWN and snapshot.lane_views:
        yield Check("sampling", "note", f"{sampling}. Only the lanes are in topic order.")
    else:
        yield from _check_ranks(snapshot, note, left, fix)
    if note and snapshot.lane_views:
        yield _check_lanes(snapshot, note, left, fix)
    elif reason := why_lanes(snapshot):
        yield Check("lanes", "fault", reason, fix)


def check_model_version(snapshot: Snapshot, backend: Json | None) -> Check:
    """`backend` is ato's own, if it is connected."""
    shown, note, project = snapshot.shown_version, snapshot.note, snapshot.project
    name = "model version"
    is_ranked = note is not None and note.version != UNSHOWN and project.fields["sampling"] == UNCERTAINTY
    if backend and not (shown == backend["title"] and project.fields["show_collab_predictions"]):
        then = f", then: ato reorder --project {project.id}" if is_ranked and note and note.version != VERSION else ""
        fix = f"Run: {reconnecting(project, backend['url'])}{then}"
        return Check(name, "fault", "The project is not set to show the backend's suggestions.", fix)
    if note and is_ranked and shown != note.version:
        detail = f"It is {shown!r} and the ranks are under {note.version!r}, so tasks come at random."
        return Check(name, "fault", detail, f"Run: ato reorder --project {project.id}")
    if is_ranked and (clash := pre_labels.name_clash(snapshot, shown)):
        return Check(name, "fault", clash, f"{pre_labels.RENAME}, then run: ato reorder --project {project.id}")
    return Check(name, "ok", f"{shown!r}." if shown else "None is set, and none is needed.")


def _check_ranks(snapshot: Snapshot, note: OrderState, left: int, fix: str) -> Iterator[Check]:
    sampling = snapshot.project.fields["sampling"]
    if sampling == UNCERTAINTY:
        yield Check("sampling", "ok", "Uncertainty sampling, which follows the ranks.")
    else:
        yield Check("sampling", "fault", f"{sampling} does not follow the ranks.", fix)
    if snapshot.shown_version != note.version:
        yield _coverage(0, left, "have a rank under the project's model version", fix)
        return
    # The server gives each task's mean score cheaply. Only the tasks where that is no rank need a closer look.
    doubtful = (where("predictions_score", "greater_or_equal", CEILING), where("predictions_score", "empty", True))
    unranked = sum(
        rank_of(task["predictions"], note.version) is None
        for doubt in doubtful
        for task in snapshot.studio.tasks(snapshot.project.id, ["predictions"], [OPEN, doubt])
    )
    yield _coverage(left - unranked, left, "have a rank", fix)


def _check_lanes(snapshot: Snapshot, note: OrderState, left: int, fix: str) -> Check:
    team = standing_team(snapshot).emails
    working = {lane.user for lane in snapshot.lane_views if lane.deal == note.deal and lane.is_sorted}
    if broken := [email for user, email in team.items() if user not in working]:
        return Check("lanes", "fault", f"The lane of {', '.join(broken)} was closed or changed.", fix)
    if stranded := _count(snapshot, in_lanes(team, note.deal, "not_contains")):
        return Check("lanes", "fault", f"{stranded:,} of {left:,} unfinished tasks are in no lane.", fix)
    counts = {email: _count(snapshot, in_lanes([user], note.deal)) for user, email in team.items()}
    detail = f"Unfinished tasks: {', '.join(f'{email} {count:,}' for email, count in counts.items())}."
    return Check("lanes", "ok", detail) if all(counts.values()) else Check("lanes", "note", detail, fix)


def _coverage(covered: int, left: int, have: str, fix: str) -> Check:
    detail = f"{covered:,} of {left:,} unfinished tasks {have}."
    return Check("rank coverage", "ok", detail) if covered >= left else Check("rank coverage", "fault", detail, fix)


def _count(snapshot: Snapshot, *filters: Json) -> int:
    return snapshot.studio.count_tasks(snapshot.project.id, [OPEN, *filters])
