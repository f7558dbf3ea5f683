"""Reading an order whose state is not in a record.

ato 0.1 kept the state in notes: empty predictions with JSON for a model version. An admin may have deleted them.
"""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ato.runtime.json_types import Json
from ato.studio.api.client import SEQUENTIAL, Project, Studio
from ato.studio.api.predictions import delete_prediction, of_versions
from ato.studio.api.views import read_views
from ato.studio.queue.carriers import COPYING, UNCERTAINTY, UNIFORM, UNSHOWN, VERSION, rank_of
from ato.studio.queue.lanes import OLD_PREFIX, SKIPS_PASS_ON, SKIPS_RETURN, Lane
from ato.studio.queue.state import STATE, OrderState

PREFIX = "ato-note "
TASKS_TO_LOOK_AT = 1000


def state_without_record(studio: Studio, project: Project, versions: Collection[str]) -> OrderState | None:
    notes = _read_notes(versions)
    if not notes and not any(map(_may_hold_ranks, versions)):
        return None
    lanes = [lane for view in read_views(studio, project) if (lane := Lane.of_view(view))]
    state = _noted(project, notes, bool(lanes)) if notes else _guessed(studio, project, versions, bool(lanes))
    if state is None or not lanes:
        return state and replace(state, team=(), is_named=False, lanes="")
    team = state.team or tuple(sorted({lane.user for lane in lanes}))
    return replace(state, team=team, lanes=state.lanes or lanes[0].name)


def skip_queue_to_restore(project: Project, versions: Collection[str], has_record: bool) -> dict[str, str]:
    """The lanes of ato 0.1 sent a skipped task back to the one who skipped it, which doubles and strands tasks."""
    if notes := _read_notes(versions):
        was_ours = "skip_queue" in notes[-1][1].before
    else:
        was_ours = not has_record and any(version.startswith(OLD_PREFIX) for version in versions)
    return {"skip_queue": SKIPS_PASS_ON} if was_ours and project.fields["skip_queue"] == SKIPS_RETURN else {}


def delete_notes(studio: Studio, project: Project, versions: Iterable[str]) -> None:
    if any(version.startswith(PREFIX) for version in versions):
        for task in list(studio.tasks(project.id, ["predictions"], [of_versions([PREFIX])])):
            for prediction in task["predictions"]:
                if (prediction["model_version"] or "").startswith(PREFIX):
                    delete_prediction(studio, prediction["id"])


def _read_notes(versions: Iterable[str]) -> list[tuple[int, OrderState]]:
    """With their numbers, the one that holds last. Damaged ones are passed over."""
    notes = []
    for version in sorted(version for version in versions if version.startswith(PREFIX)):
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            note: Json = json.loads(version.removeprefix(PREFIX))
            renamed = {"options": note.get("shape", {}), "lanes": f"{note['deal']}." if note.get("deal") else ""}
            notes.append((int(note["number"]), STATE.validate_python(note | renamed)))
    return sorted(notes, key=lambda note: (note[1].band, note[0]))


def _noted(project: Project, notes: list[tuple[int, OrderState]], has_lanes: bool) -> OrderState:
    """A note lists only the settings that differed, and does not say whether the order was undone."""
    state = notes[-1][1]
    ours = {} if state.version == UNSHOWN else {"sampling": UNCERTAINTY, "model_version": state.version}
    before = {name: state.before.get(name, value) for name, value in ours.items()}
    after_undo = before | ({"sampling": UNIFORM} if ours and before == ours else {})
    is_undone = not has_lanes and all((project.fields[name] or "") == value for name, value in after_undo.items())
    versions = tuple(sorted({note.version for _, note in notes}))
    return replace(state, before=before, versions=versions, is_undone=is_undone)


def _guessed(studio: Studio, project: Project, versions: Collection[str], has_lanes: bool) -> OrderState | None:
    """From the carriers alone. The first settings are lost, so Label Studio's default stands in."""
    if project.fields["sampling"] != UNCERTAINTY and not has_lanes:
        return None
    for version in sorted(filter(_may_hold_ranks, versions), key=lambda each: each != project.fields["model_version"]):
        tasks = islice(studio.tasks(project.id, ["predictions"], [of_versions([version])]), TASKS_TO_LOOK_AT)
        if bands := [rank.band for task in tasks if (rank := rank_of(task["predictions"], version))]:
            before = {} if version == UNSHOWN else {"sampling": SEQUENTIAL, "model_version": ""}
            return OrderState(max(bands), version, topics="", before=before, versions=(version,))
    return None


def _may_hold_ranks(version: str) -> bool:
    return version in (VERSION, UNSHOWN) or version.startswith(COPYING)
