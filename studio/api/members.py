"""Who can work on a project, and what has lately happened in it."""

import re

from ato.studio.api.client import ANNOTATED, DRAFTED, UNFINISHED, Project, Studio

RECENT_TASKS = 300
IMPORTED = "imported@ato.invalid"
"""The account that imported labels belong to. It is not one of the team."""


def read_accounts(studio: Studio) -> dict[int, str]:
    """The address of each, by id."""
    return {user["id"]: user["email"] for user in studio.get("/api/users/")}


def read_emails(studio: Studio) -> dict[int, str]:
    """The people in the organisation, by id."""
    return {user: email for user, email in read_accounts(studio).items() if email != IMPORTED}


def imported_account(studio: Studio) -> int | None:
    return next((user for user, email in read_accounts(studio).items() if email == IMPORTED), None)


def invitation_link(studio: Studio) -> str:
    return f"{studio.url}/user/signup/?token={studio.get('/api/invite')['token']}"


def own_id(studio: Studio) -> int:
    return studio.get("/api/current-user/whoami")["id"]


def last_activity(studio: Studio) -> dict[int, str]:
    """When each member last used a page."""
    return {user["id"]: user["last_activity"] for user in studio.get("/api/users/")}


def recent_annotators(studio: Studio, project: Project) -> set[int]:
    """Those who labelled or skipped any of the last few hundred tasks to change."""
    if not (project.fields["total_annotations_number"] or project.fields["skipped_annotations_number"]):
        return set()
    _, tasks = studio.top_tasks(project.id, "updated_at", ["annotations", "completed_by"], [ANNOTATED], RECENT_TASKS)
    accounts = {annotation["completed_by"] for task in tasks for annotation in task["annotations"]}
    return accounts - {None, imported_account(studio)}


def draft_writers(studio: Studio, project: Project) -> dict[int, set[str]]:
    """The addresses of those who have a draft, by unfinished task. A list of tasks shows only the caller's drafts."""
    drafted = studio.tasks(project.id, [], [UNFINISHED, DRAFTED])
    return {task["id"]: {draft["user"] for draft in studio.get(f"/api/tasks/{task['id']}/drafts")} for task in drafted}


def is_community(studio: Studio) -> bool:
    """In the Community edition, everyone in the organisation sees every project, and no project has members."""
    return studio.get("/api/version/").get("edition", "Community") == "Community"


def counts_people(studio: Studio) -> bool:
    """Whether a task needs its labels from different people to be finished. In 1.20 two from one person will do."""
    release = re.findall(r"\d+", studio.get("/api/version/").get("release", ""))
    return tuple(map(int, release[:2])) >= (1, 23)
