"""Records: named JSON objects that ato keeps for a project on the server, where every machine can read them.

Each is one of the organisation's custom labels (`/api/labels`), which no page of Label Studio shows or deletes. It is
not linked to the project: the labelling page loads a project's links, and searches every annotation for each.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from ato.runtime.json_types import Json
from ato.studio.api.client import UID, Project, Studio
from ato.studio.api.connection import UncertainWrite

ATTEMPTS = 3
NEW_LINK = "LABEL_LINK_CREATED"
HELD_BACK = "X-Ato-Held-Back"
"""Marks a webhook that is not hearing of `NEW_LINK` just now. Its value says how to restore it."""
MOST_HEADERS = 10
_TITLE = re.compile(rf"ato: (?P<name>.+) of project \d+ \((?P<uid>{UID.pattern})\)")


def read_record(studio: Studio, project: Project, name: str) -> Json:
    """Empty if there is none. `name` is a few plain words, such as "queue order"."""
    label = _find(studio, _title(project, name))
    value = studio.get(f"/api/labels/{label['id']}/", include="value")["value"] if label else {}
    return value if isinstance(value, dict) else {}


def write_record(studio: Studio, project: Project, name: str, value: Json) -> None:
    """Replace the record whole. Of two writes at the same moment, one wins."""
    title = _title(project, name)
    label = _find(studio, title) or _create(studio, project, title)
    for link in label["links"]:
        studio.delete(f"/api/label_links/{link}/")
    studio.patch(f"/api/labels/{label['id']}/", {"value": value})


def delete_record(studio: Studio, project: Project, name: str) -> None:
    if label := _find(studio, _title(project, name)):
        delete_by_id(studio, [label["id"]])


def record_names(studio: Studio, project: Project) -> list[str]:
    return [title["name"] for title in map(_TITLE.fullmatch, _labels(studio)) if title and title["uid"] == project.uid]


def ids_by_project(studio: Studio) -> dict[str, list[int]]:
    """All records on the server, by their project's uid. Deleting a project leaves them there."""
    ids = defaultdict(list)
    for title, label in _labels(studio).items():
        if ours := _TITLE.fullmatch(title):
            ids[ours["uid"]].append(label["id"])
    return ids


def delete_by_id(studio: Studio, ids: Iterable[int]) -> None:
    for label_id in ids:
        studio.delete(f"/api/labels/{label_id}/")


def restore_webhooks(studio: Studio) -> None:
    """Undo `_unannounced`, also where its process was killed."""
    for webhook in studio.get("/api/webhooks/"):
        if HELD_BACK in webhook["headers"]:
            _restore(studio, webhook, webhook["headers"].pop(HELD_BACK))


def _title(project: Project, name: str) -> str:
    return f"ato: {name} of project {project.id} ({project.uid})"


def _find(studio: Studio, title: str) -> Json | None:
    return _labels(studio, title).get(title)


def _labels(studio: Studio, wanted: str | None = None) -> dict[str, Json]:
    """By title: all of the organisation's, or as many as it takes to reach the wanted one."""
    while True:
        seen: dict[str, Json] = {}
        page, more = 1, True
        while more:
            answer = studio.get("/api/labels/", include="id,title,links", page=page)
            seen |= {label["title"]: label for label in answer["results"]}
            page, more = page + 1, bool(answer["next"]) and wanted not in seen
        # The list has no fixed order, so a write between two pages can hide a label.
        if wanted in seen or len(seen) >= answer["count"]:
            return seen


def _create(studio: Studio, project: Project, title: str) -> Json:
    """A label can only be made with a link. It starts empty, since SQLite fails to search for a long value."""
    body = {"title": title, "value": {}, "description": "Kept by ato.", "project": project.id, "from_name": "ato"}
    for _ in range(ATTEMPTS):
        # Titles are unique, so sending it twice makes one label.
        with _unannounced(studio, project), suppress(UncertainWrite):
            studio.post("/api/labels/", [body])
        if label := _find(studio, title):
            return label
    raise UncertainWrite(f"Label Studio did not store {title!r}. Check its log and run this again.")


@contextmanager
def _unannounced(studio: Studio, project: Project) -> Iterator[None]:
    """Label Studio 1.23 fails to make a label while a webhook is to hear of it. Every other event still goes out."""
    with ExitStack() as restoring:
        for webhook in studio.get("/api/webhooks/"):
            if HELD_BACK in webhook["headers"]:
                restoring.callback(_restore, studio, webhook, webhook["headers"].pop(HELD_BACK))
            elif _hears_of_links(webhook, project):
                heard = "all" if webhook["send_for_all_actions"] else NEW_LINK
                actions = studio.get("/api/webhooks/info/") if heard == "all" else webhook["actions"]
                headers = webhook["headers"] | ({HELD_BACK: heard} if len(webhook["headers"]) < MOST_HEADERS else {})
                narrowed = {"send_for_all_actions": False, "actions": sorted(set(actions) - {NEW_LINK})}
                restoring.callback(_restore, studio, webhook, heard)
                studio.patch(f"/api/webhooks/{webhook['id']}/", narrowed | {"headers": headers})
        yield


def _hears_of_links(webhook: Json, project: Project) -> bool:
    is_on = webhook["is_active"] and webhook["project"] in (project.id, None)
    return is_on and (webhook["send_for_all_actions"] or NEW_LINK in webhook["actions"])


def _restore(studio: Studio, webhook: Json, heard: str) -> None:
    actions = [] if heard == "all" else sorted({*webhook["actions"], NEW_LINK})
    fields = {"send_for_all_actions": heard == "all", "actions": actions, "headers": webhook["headers"]}
    studio.patch(f"/api/webhooks/{webhook['id']}/", fields)
