"""Lanes as Label Studio holds them: a tab for each annotator, over predictions of a model version of their own.

A view can sort by one column only, and tasks are not ours to give one. But sorted by `predictions`, it follows the ids
of the predictions that its filter matched, which is the order in which they were uploaded. A task leaves a lane by
getting one more prediction, which the filter rules out. So a page that is still open on the lane loses the task too.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio, where
from ato.studio.api.predictions import of_versions
from ato.studio.api.views import ensure_default_view, put_first, save_view

SKIPS_RETURN = "REQUEUE_FOR_ME"
SKIPS_PASS_ON = "REQUEUE_FOR_OTHERS"
SKIPS_COUNT = "IGNORE_SKIPPED"

OLD_PREFIX = "ato-lane-"
"""As ato 0.1 spelled a lane's version. The names of such lanes end in a full stop."""
VERSION = re.compile(rf"(?:ato (?:left the )?lane of user |{OLD_PREFIX})(\d+)(?: \(|-)([0-9a-f]+\.?)")
SORT = "predictions"
TITLE = "Lane: "
FIRST_TAB = "Open your own lane"
NO_TASKS = [where("id", "less", 1)]
COPY = re.compile(r" Copy( \(\d+\))?$")


class Lane(NamedTuple):
    """`name` is shared by the lanes that were made together."""

    user: int
    name: str

    @classmethod
    def of(cls, text: str | None) -> Self | None:
        match = VERSION.search(text or "")
        return match and cls(int(match[1]), match[2])

    @classmethod
    def of_view(cls, view: Json) -> Self | None:
        """None also for a copy that someone has made of a lane's tab."""
        data = view["data"] or {}
        return None if COPY.search(data.get("title") or "") else cls.of(str(data.get("filters")))

    @property
    def is_old(self) -> bool:
        return self.name.endswith(".")

    @property
    def entering(self) -> str:
        """The model version that puts a task in the lane."""
        return f"{OLD_PREFIX}{self.user}-{self.name}" if self.is_old else f"ato lane of user {self.user} ({self.name})"

    @property
    def leaving(self) -> str:
        """The model version that takes a task out for good."""
        return f"ato left the lane of user {self.user} ({self.name})"

    @property
    def filters(self) -> list[Json]:
        return [of_versions([self.entering]), of_versions([self.leaving], "not_contains")]

    def is_shown_by(self, view: Json) -> bool:
        has_filters = _filters_by(view, self.filters) or (self.is_old and _filters_by(view, self.filters[:1]))
        return has_filters and view["data"].get("ordering") == [f"tasks:{SORT}"]


def lanes_of(predictions: Sequence[Json]) -> dict[Lane, int]:
    """The lanes that one task is in, each with a number to sort the lane by."""
    found = [(lane, each) for each in predictions if (lane := Lane.of(each["model_version"]))]
    left = {lane for lane, each in found if each["model_version"] == lane.leaving}
    return {lane: each["id"] for lane, each in reversed(found) if lane not in left}


def lane_carrier(task_id: int, version: str, defaults: list[Json]) -> Json:
    """A task that is opened from the Data Manager's list may be filled in from any prediction, hence the defaults."""
    return {"task": task_id, "result": defaults, "score": 1.0, "model_version": version}


def own_tabs(views: Iterable[Json], ids: Mapping[int, int], title: str) -> dict[int, Json]:
    """The views that ato made, by user. One whose id is not yet stored is known by its filter and its title's start."""
    by_id = {view["id"]: view for view in sorted(views, key=lambda view: -view["id"])}
    oldest = {
        lane.user: view
        for view in by_id.values()
        if (lane := Lane.of_view(view)) and lane.user not in ids and view["data"].get("title", "").startswith(title)
    }
    return oldest | {user: by_id[view_id] for user, view_id in ids.items() if view_id in by_id}


def save_lane_tab(studio: Studio, project: Project, lane: Lane, email: str, view: Json | None) -> Json:
    title = view["data"].get("title", email) if view else TITLE + email
    return save_view(studio, project, title, lane.filters, SORT, view)


def first_tab(views: Iterable[Json]) -> Json | None:
    return next((view for view in views if (view["data"] or {}).get("title") == FIRST_TAB), None)


def opens_on_no_tasks(views: Sequence[Json]) -> bool:
    return bool(views) and views[0] is first_tab(views) and _filters_by(views[0], NO_TASKS)


def save_first_tab(studio: Studio, project: Project) -> None:
    """Label Tasks As Displayed gives everyone on one tab the same tasks, so the project opens on a tab with none."""
    ensure_default_view(studio, project)
    put_first(studio, project, save_view(studio, project, FIRST_TAB, NO_TASKS))


def _filters_by(view: Json, filters: Sequence[Json]) -> bool:
    group = view["data"].get("filters") or {}
    found = [{key: item.get(key) for key in filters[0]} for item in group.get("items", ())]
    return found == list(filters) and group.get("conjunction") == "and"
