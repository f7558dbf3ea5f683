"""Lanes as Label Studio holds them: a view for each annotator over empty predictions of a version of their own.

A view can sort by one column only, and tasks are not ours to give one. But sorted by `predictions`, it follows the ids
of the predictions that its filter matched, which is the order in which they were uploaded.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio, where
from ato.studio.api.views import read_views, save_view

# The filter matches any part of a version, hence the full stop.
VERSION = re.compile(r"ato-lane-(?P<user>\d+)-(?P<deal>[0-9a-f]+)\.")
SORT = "predictions"


@dataclass(frozen=True)
class LaneView:
    user: int
    deal: str
    view: Json

    @property
    def is_sorted(self) -> bool:
        return self.view["data"].get("ordering") == [f"tasks:{SORT}"]


def lane_version(user: int, deal: str) -> str:
    return f"ato-lane-{user}-{deal}."


def lane_carrier(task_id: int, user: int, deal: str) -> Json:
    return {"task": task_id, "result": [], "score": 1.0, "model_version": lane_version(user, deal)}


def in_lanes(users: Iterable[int], deal: str, operator: str = "contains") -> Json:
    return where("predictions_model_versions", operator, [lane_version(user, deal) for user in users], "List")


def read_lane_views(studio: Studio, project: Project) -> list[LaneView]:
    """They are known by their filter, so renaming one does no harm."""
    return [
        LaneView(int(match["user"]), match["deal"], view)
        for view in read_views(studio, project)
        if (match := VERSION.search(str((view["data"] or {}).get("filters"))))
    ]


def save_lane_view(studio: Studio, project: Project, user: int, email: str, deal: str, view: Json | None) -> Json:
    title = view["data"].get("title", email) if view else f"Lane: {email}"
    return save_view(studio, project, title, [in_lanes([user], deal)], SORT, view)
