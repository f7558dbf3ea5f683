"""One finding about a project's set-up."""

from dataclasses import dataclass
from typing import Literal

from ato.studio.api.client import Project


@dataclass(frozen=True)
class Check:
    """A `note` is something unknown or left out, which need not be wrong. A `fault` always has a fix."""

    name: str
    state: Literal["ok", "note", "fault"]
    detail: str
    fix: str | None = None


def reordering(project: Project) -> str:
    return f"Run: ato reorder --project {project.id}"
