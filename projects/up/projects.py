"""The project that `ato up` opens."""

from dataclasses import dataclass
from pathlib import Path

from ato.corpus.documents import Documents, read_documents
from ato.projects import connecting
from ato.projects.importing.rows import Layout
from ato.projects.importing.run import Plan, import_documents
from ato.projects.up import sample
from ato.studio.api.client import Studio
from ato.studio.config import LabelConfig, default_config, read_config

TITLE_LENGTH = 50


@dataclass(frozen=True)
class Work:
    documents: Documents
    title: str
    label_config: str | None
    plan: Plan


def prepare(file: Path | None, title: str | None, text: str | None, label_config: str | None, plan: Plan) -> Work:
    """Read and check the input, so that a fault in it is told before any server starts."""
    xml = read_config(label_config)
    if file is None:
        documents, sample_xml = sample.sample()
        return Work(documents, title or sample.TITLE, xml or sample_xml, plan)
    documents = read_documents(file, text)
    Layout(documents, LabelConfig.parse(xml or default_config()), plan.gold)
    # Label Studio takes titles of 3 to 50 characters.
    return Work(documents, title or file.resolve().name[-TITLE_LENGTH:].ljust(3, "_"), xml, plan)


def open_project(work: Work, backend_url: str) -> tuple[str, str]:
    """Import and connect. Gives the project's page, and the link that invites more annotators."""
    studio = Studio.from_environment()
    imported = import_documents(studio, work.documents, work.title, work.label_config, work.plan)
    connecting.connect(studio, imported.project, backend_url, {})
    # Earlier projects follow the backend when its port has changed.
    for project_id in studio.project_titles().keys() - {imported.project}:
        backends = studio.backends(project_id)
        if any(backend["title"] == connecting.TITLE and backend["url"] != backend_url for backend in backends):
            connecting.connect(studio, project_id, backend_url, {}, replace=True)
    return imported.url, f"{studio.url}/user/signup/?token={studio.get('/api/invite')['token']}"
