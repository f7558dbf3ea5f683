"""Views, the tabs of a project's Data Manager. Label Tasks As Displayed serves a view's tasks in its sort order."""

from collections.abc import Collection, Sequence

from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio
from ato.studio.api.connection import StudioError

BUTTON = "Label Tasks As Displayed"


def read_views(studio: Studio, project: Project) -> list[Json]:
    return studio.get("/api/dm/views/", project=project.id)


def view_url(studio: Studio, project: Project, view: Json) -> str:
    return f"{studio.page_url(project.id)}?tab={view['id']}"


def ensure_default_view(studio: Studio, project: Project) -> None:
    """Make the first view, before a browser makes one that shows every column. Call it once there are tasks."""
    if not read_views(studio, project):
        save_view(studio, project, "Default")


def hide_unshown_columns(studio: Studio, project: Project, columns: Collection[str] = ()) -> None:
    """In every view, and nothing else of it changes. `columns` may be too new for the server to list them yet."""
    for view in read_views(studio, project) or [save_view(studio, project, "Default")]:
        data = view["data"] or {}
        hidden = _hidden_columns(studio, project, data.get("hiddenColumns"), columns)
        if hidden != data.get("hiddenColumns"):
            studio.patch(
                f"/api/dm/views/{view['id']}/", {"project": project.id, "data": data | {"hiddenColumns": hidden}}
            )


def save_view(
    studio: Studio,
    project: Project,
    title: str,
    filters: Sequence[Json] = (),
    sort: str | None = None,
    view: Json | None = None,
) -> Json:
    """Make `view`, or else the view of that title, show these tasks; it is created if need be, and never twice.

    Data columns that the label config does not show are hidden, since they may hold the answers. Nothing is written
    if the view is as asked.

    Args:
        filters: Made by `where`. A browser drops any that its own filter panel could not have made.
        sort: A column such as "id" or "data.rank".
    """
    view = view or _titled(studio, project, title)
    data = (view and view["data"]) or {}
    wanted = {
        "title": title,
        "filters": {"conjunction": "and", "items": list(filters)},
        "ordering": [f"tasks:{sort}"] if sort else [],
        "hiddenColumns": _hidden_columns(studio, project, data.get("hiddenColumns")),
    }
    body = {"project": project.id, "data": {"type": "list", "target": "tasks"} | data | wanted}
    if view is None:
        return studio.post_until_answered("/api/dm/views/", body, lambda: _titled(studio, project, title))
    if all(data.get(key, []) == value for key, value in wanted.items()):
        return view
    return studio.patch(f"/api/dm/views/{view['id']}/", body)


def put_first(studio: Studio, project: Project, view: Json) -> None:
    """Make it the one that the project opens on."""
    ids = [each["id"] for each in read_views(studio, project)]
    if ids[0] != view["id"]:
        try:
            studio.post("/api/dm/views/order/", {"project": project.id, "ids": [*dict.fromkeys([view["id"], *ids])]})
        except StudioError:
            # Its answer is empty even when it has worked.
            if read_views(studio, project)[0]["id"] != view["id"]:
                raise


def delete_view(studio: Studio, view: Json) -> None:
    studio.delete(f"/api/dm/views/{view['id']}/")


def _titled(studio: Studio, project: Project, title: str) -> Json | None:
    return next((view for view in read_views(studio, project) if (view["data"] or {}).get("title") == title), None)


def _hidden_columns(studio: Studio, project: Project, hidden: Json | None, more: Collection[str] = ()) -> Json:
    """What the view hides already, or else what the server hides by default, and the data that is not shown."""
    columns = studio.get("/api/dm/columns/", project=project.id)["columns"]
    in_data = [*(column["id"] for column in columns if column.get("parent") == "data"), *sorted(more)]
    unshown = [f"tasks:data.{name}" for name in in_data if name not in project.config.data_keys]
    by_default = {
        page: [
            f"tasks:{column['id']}"
            for column in columns
            if "parent" not in column and not column.get("visibility_defaults", {}).get(page, True)
        ]
        for page in ("explore", "labeling")
    }
    return {page: list(dict.fromkeys([*names, *unshown])) for page, names in (by_default | (hidden or {})).items()}
