"""Projects and tasks of one Label Studio."""

import json
import logging
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any, Self

from ato.corpus.errors import AtoError
from ato.runtime.json_types import Json
from ato.studio.api.connection import Connection, StudioError
from ato.studio.config import LabelConfig
from ato.studio.page import topic_line

UID = re.compile(r"[0-9]{1,12}\.[0-9]{1,12}")
SEQUENTIAL = "Sequential sampling"
TWINS_WITHIN = timedelta(minutes=10)
# A change can reach the database this long after its time stamp, and so after a later one.
LATE_COMMIT = timedelta(seconds=10)
NESTED_FIELDS = {"annotations", "predictions", "drafts"}
# The server applies `include` to the annotations inside a task as well.
ANNOTATION_FIELDS = (
    "result", "completed_by", "was_cancelled", "ground_truth", "lead_time", "created_at", "updated_at",
    "parent_prediction",
)  # fmt: skip

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Project:
    """A project as it was when read; `fields` is the server's whole answer."""

    fields: Json

    @property
    def id(self) -> int:
        return self.fields["id"]

    @property
    def uid(self) -> str:
        return self.uid_of(self.fields)

    @staticmethod
    def uid_of(project: Any) -> str:
        """The id and the creation time, as in "1.1798865711". A request gives either that or the whole project."""
        try:
            if isinstance(project, dict):
                project = f"{project['id']}.{int(datetime.fromisoformat(project['created_at']).timestamp())}"
            if UID.fullmatch(project):
                return project
        except (KeyError, TypeError, ValueError):
            pass
        raise AtoError('A project is named by its id and creation time, like "1.1798865711".')

    @cached_property
    def config(self) -> LabelConfig:
        return LabelConfig.parse(self.fields["label_config"] or "<View/>")


def _is_stray_twin(project: Project, first: Project) -> bool:
    """What is left when a request to make `first` was sent again, and the lost one arrived after all."""
    made, first_made = (datetime.fromisoformat(each.fields["created_at"]) for each in (project, first))
    return not project.fields["task_number"] and project.config == first.config and made - first_made < TWINS_WITHIN


def where(field: str, operator: str, value: Any, kind: str = "Number") -> Json:
    """One Data Manager filter, such as `where("total_annotations", "greater", 0)`."""
    return {"filter": f"filter:tasks:{field}", "operator": operator, "type": kind, "value": value}


def changed_since(moment: datetime) -> Json:
    return where("updated_at", "greater_or_equal", f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}", "Datetime")


# Skips count too. The server's own counter can miss an annotation that came during an import of predictions.
ANNOTATED = where("annotators", "empty", False, "List")
UNFINISHED = where("is_labeled", "equal", False, "Boolean")
DRAFTED = where("draft_exists", "equal", True, "Boolean")


class Studio(Connection):
    @classmethod
    def from_environment(cls) -> Self:
        return cls(*cls.settings())

    def probe(self, key_must_fit: bool = False) -> str | None:
        """Why the server cannot be used just now, or None. It waits for nothing to pass."""
        try:
            self.attempt("GET", "/api/current-user/whoami", timeout=3)
        except StudioError as error:
            if key_must_fit and error.status == 401:
                raise
            return str(error)
        return None

    def project(self, project_id: int) -> Project:
        try:
            return Project(self.get(f"/api/projects/{project_id}/"))
        except StudioError as error:
            if error.status != 404:
                raise
            raise StudioError(
                f"Label Studio at {self.url} has no project {project_id}. Its id is in the address of its page.", 404
            ) from None

    def project_titles(self) -> dict[int, str]:
        return {project["id"]: project["title"] for project in self._projects()}

    def project_uids(self) -> set[str]:
        return {Project.uid_of(project) for project in self._projects()}

    def _projects(self) -> Iterator[Json]:
        page, more = 1, True
        while more:
            answer = self.get("/api/projects/", include="id,title,created_at", page=page, page_size=100)
            yield from answer["results"]
            page, more = page + 1, bool(answer["next"])

    def project_titled(self, title: str) -> Project | None:
        found = self._ids_titled(title)
        if not found:
            return None
        first = self.project(found[0])
        if not all(_is_stray_twin(self.project(other), first) for other in found[1:]):
            raise AtoError(f"Projects {', '.join(map(str, found))} share the title {title!r}. Choose with --project.")
        return first

    def ensure_project(self, title: str, **settings: Any) -> tuple[Project, bool]:
        """Make a project whose title was free a moment ago. False if another request got there first."""
        body = {"title": title, **settings}
        made = self.post_until_answered("/api/projects/", body, lambda: self._ids_titled(title))
        found = self._ids_titled(title)
        if isinstance(made, dict):
            if made["id"] == min(found, default=made["id"]):
                return Project(made), True
            self.delete_project(made["id"])
        return self.project(found[0]), False

    def _ids_titled(self, title: str) -> list[int]:
        return sorted(project_id for project_id, other in self.project_titles().items() if other == title)

    def delete_project(self, project_id: int) -> None:
        self.delete(f"/api/projects/{project_id}/")

    def update_project(self, project_id: int, **settings: Any) -> Project:
        return Project(self.patch(f"/api/projects/{project_id}/", settings))

    def ensure_settings(self, project: Project, **settings: Any) -> None:
        """Write only if the project, as it was read, differs."""
        if any(project.fields[name] != value for name, value in settings.items()):
            self.update_project(project.id, **settings)

    def backends(self, project_id: int) -> list[Json]:
        """The server calls each backend to answer this."""
        return self.get("/api/ml/", project=project_id)

    def page_url(self, project_id: int) -> str:
        return f"{self.url}/projects/{project_id}/data"

    def count_tasks(self, project_id: int, filters: Sequence[Json] = ()) -> int:
        return self._page(project_id, ["id"], filters, 1)["total"]

    def top_tasks(
        self, project_id: int, column: str, fields: Sequence[str], filters: Sequence[Json] = (), size: int = 1
    ) -> tuple[int, list[Json]]:
        """How many tasks pass the filters, and those of them with the highest values in `column`."""
        page = self.get("/api/tasks/", **_page_query(project_id, ["id", *fields], filters, size, f"-{column}"))
        return page["total"], page["tasks"]

    def tasks(self, project_id: int, fields: Sequence[str], filters: Sequence[Json] = ()) -> Iterator[Json]:
        """The tasks that pass every filter, by rising id, with `id` and the named fields. Few fields read faster.

        Each page starts after the last id seen, so tasks that change meanwhile shift nothing. A task's topic line
        is moved out of its `data`.
        """
        size = most = 1000 if NESTED_FIELDS.intersection(fields) else 5000
        fields = [*fields, *ANNOTATION_FIELDS] if "annotations" in fields else fields
        last = 0
        while True:
            after = [*filters, where("id", "greater", last)]
            page = self._page_unless_broken(project_id, ["id", *fields], after, size)
            if page is None:
                size = max(1, size // 8)
                continue
            size = min(2 * size, most)
            # A filter on annotations can list a task once for each.
            yield from {task["id"]: topic_line.take_from(task) for task in page["tasks"]}.values()
            if not page["tasks"] or len(page["tasks"]) >= page["total"]:
                return
            last = page["tasks"][-1]["id"]

    def _page_unless_broken(
        self, project_id: int, fields: Sequence[str], filters: Sequence[Json], size: int
    ) -> Json | None:
        """The server stores an answer that holds half an emoji, and then fails on every page with it. None says so."""
        if "result" not in fields:
            return self._page(project_id, fields, filters, size)
        page = self._unless_failing("/api/tasks/", _page_query(project_id, fields, filters, size))
        if page is not None or size > 1:
            return page
        page = self._page(project_id, [field for field in fields if field != "result"], filters, 1)
        for task in page["tasks"]:
            task["annotations"] = [whole for one in task["annotations"] if (whole := self._with_result(task, one))]
        return page

    def _with_result(self, task: Json, annotation: Json) -> Json | None:
        path = f"/api/annotations/{annotation['id']}/"
        for pause in (0, 0.5, 1.5):  # A busy database fails too, but not for long.
            time.sleep(pause)
            if whole := self._unless_failing(path, {}):
                return annotation | {"result": whole["result"]}
        _log.warning(
            "Annotation %d of task %d is left out: Label Studio fails to send it, as it does if a span cuts an emoji "
            "in half. To label the task again, first send the request DELETE %s to Label Studio.",
            annotation["id"],
            task["id"],
            path,
        )
        return None

    def _unless_failing(self, path: str, params: Json) -> Any:
        """None in place of the server's own error, which `get` would try to wait out."""
        try:
            return self.attempt("GET", path, params=params)
        except StudioError as error:
            return None if error.status == 500 else self.get(path, **params)

    def _page(self, project_id: int, fields: Sequence[str], filters: Sequence[Json], size: int) -> Json:
        return self.get("/api/tasks/", **_page_query(project_id, fields, filters, size))


def _page_query(project_id: int, fields: Sequence[str], filters: Sequence[Json], size: int, sort: str = "id") -> Json:
    query = {"filters": {"conjunction": "and", "items": list(filters)}, "ordering": [f"tasks:{sort}"]}
    return {
        "project": project_id,
        "query": json.dumps(query),
        "include": ",".join(fields),
        "fields": "all" if NESTED_FIELDS.intersection(fields) else "task_only",
        "page_size": size,
        "resolve_uri": False,
        # Leaves out the Data Manager's summary columns, and never makes the server ask a backend for predictions.
        "review": True,
    }
