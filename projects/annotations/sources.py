"""Where annotations are read from: a live project or an export file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ato.runtime.ahead import read_ahead
from ato.runtime.json_types import Json
from ato.studio.answers import submissions
from ato.studio.answers.outdated import Renames, read_renames
from ato.studio.config import LabelConfig
from ato.studio.exports.files import ExportFile

if TYPE_CHECKING:
    from ato.ordering import TopicSpace
    from ato.studio.api.client import Project, Studio

TASKS_AHEAD = 2000


@dataclass(frozen=True)
class Source:
    """Tasks to read once, and what is known about them.

    Attributes:
        labels: The controls that the user named; the first gives the label.
        is_flat: A CSV or JSON-MIN export, which says nothing of suggestions and may hide the task's own id.
        names: Annotators' names by id.
        project_id: None for a file, whose `config` says no more than where the text is.
        shown_version: The model whose pre-labels the project shows.
    """

    title: str
    tasks: Iterable[Json]
    config: LabelConfig
    labels: Sequence[str] = ()
    is_flat: bool = False
    topics: "TopicSpace | None" = None
    names: dict[int, str] = field(default_factory=dict)
    total: int | None = None
    project_id: int | None = None
    renames: Renames = field(default_factory=dict)
    shown_version: str | None = None


def file_source(path: Path, text: str | None = None, labels: Sequence[str] = (), encoding: str | None = None) -> Source:
    export = ExportFile.open(path, labels, text=text, encoding=encoding)
    return Source(path.name, export.tasks(), export.config(text), export.named, export.controls is not None)


def project_source(studio: "Studio", project: "Project", labels: Sequence[str] = ()) -> Source:
    """The tasks that have an annotation or a skip."""
    from ato.studio.answers.decisions import collect_decisions
    from ato.studio.api.client import ANNOTATED
    from ato.studio.api.members import read_accounts
    from ato.studio.api.predictions import list_with_predictions

    collect_decisions(studio, project)
    listing = list_with_predictions(studio, project, ["data", "meta", *submissions.FIELDS], [ANNOTATED])
    tasks = read_ahead(listing, TASKS_AHEAD)
    # These load numba and scipy, so the server gets its work first.
    from ato.backend.forgetting import forget_deleted_texts
    from ato.backend.store import Store

    forget_deleted_texts(studio, project)
    return Source(
        project.fields["title"],
        tasks,
        project.config,
        labels,
        topics=Store(studio.url, project.uid).load("topics"),
        names=read_accounts(studio),
        total=project.fields["num_tasks_with_annotations"],
        project_id=project.id,
        renames=read_renames(studio, project),
        shown_version=submissions.shown_version(project.fields),
    )
