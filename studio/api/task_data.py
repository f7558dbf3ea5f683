"""Writing to the data of tasks that exist."""

from collections.abc import Callable, Sequence

from ato.studio.api.client import Project, Studio

AT_ONCE = 900
"""SQLite is locked while it stores a request, and some of its builds take at most 999 ids."""


def set_data(
    studio: Studio, project: Project, tasks: Sequence[int], key: str, text: str, advance: Callable[[int], object]
) -> None:
    """Give these tasks one more key. This Data Manager action is a hundred times as quick as a PATCH of each."""
    for start in range(0, len(tasks), AT_ONCE):
        # Never empty, which would mean every task.
        ids = list(tasks[start : start + AT_ONCE])
        field = {"value_name": key, "value_type": "String", "value": text}
        body = field | {"selectedItems": {"all": False, "included": ids}}
        studio.post_until_answered("/api/dm/actions", body, id="add_data_field", project=project.id)
        advance(len(ids))
