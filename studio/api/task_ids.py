"""The ids of a project's tasks. Listing them is as slow as listing their texts, but most come in unbroken runs."""

from ato.studio.api.client import Project, Studio, where

LISTED_TOGETHER = 5000


def last_task_id(studio: Studio, project: Project) -> int | None:
    return next((task["id"] for task in studio.top_tasks(project.id, "id", [])[1]), None)


def last_task_time(studio: Studio, project: Project) -> str:
    """When it was made. On SQLite an import takes the ids of the last tasks that were deleted, so no id tells it."""
    return next((task["created_at"] for task in studio.top_tasks(project.id, "id", ["created_at"])[1]), "")


def first_reused_id(studio: Studio, project: Project, last_id: int, last_time: str) -> int | None:
    """Of the ids up to one that was in use at that time, the first that now names another task."""
    reused = [where("id", "less_or_equal", last_id), where("created_at", "greater", last_time, "Datetime")]
    return next((task["id"] for task in studio.tasks(project.id, [], reused)), None)


def all_task_ids(studio: Studio, project: Project) -> list[int]:
    """Rising."""

    def between(after: int, last: int) -> list[int]:
        stretch = [where("id", "greater", after), where("id", "less_or_equal", last)]
        count, top = studio.top_tasks(project.id, "id", [], stretch)
        if not top:
            return []
        last = top[0]["id"]
        unbroken = [where("id", "greater", last - count), where("id", "less_or_equal", last)]
        if studio.count_tasks(project.id, unbroken) == count:
            return list(range(last - count + 1, last + 1))
        if count <= LISTED_TOGETHER:
            return [task["id"] for task in studio.tasks(project.id, [], stretch)]
        return between(after, last - count // 2) + between(last - count // 2, last)

    return between(0, last_task_id(studio, project) or 0)
