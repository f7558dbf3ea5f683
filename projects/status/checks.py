"""One finding about a project's set-up."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Check:
    """A `note` is something unknown or left out, which need not be wrong. A `fault` always has a fix."""

    name: str
    state: Literal["ok", "note", "fault"]
    detail: str
    fix: str | None = None
