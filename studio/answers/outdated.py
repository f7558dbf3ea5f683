"""Labels that the label config no longer allows, and what an admin has decided that they mean."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ato.corpus.tables.names import quoted

if TYPE_CHECKING:
    from ato.studio.api.client import Project, Studio

Renames = dict[str, dict[str, list[Any]]]
"""By control and old label, the parts of the answer that it now counts as: none if it was dismissed."""

RECORD = "label mappings"
MOST_NAMED = 8


@dataclass(frozen=True)
class Outdated:
    """One control's labels that are neither allowed, mapped nor dismissed.

    Attributes:
        counts: How many annotations have each, the commonest first.
        annotations, answered: How many annotations have any of them, and how many answer the control.
    """

    control: str
    counts: dict[str, int]
    annotations: int
    answered: int

    def __str__(self) -> str:
        named = ", ".join(f"{quoted(name)} ({count:,})" for name, count in list(self.counts.items())[:MOST_NAMED])
        more = f" and {len(self.counts) - MOST_NAMED:,} more" if len(self.counts) > MOST_NAMED else ""
        return (
            f"The label config no longer allows {self.annotations:,} of the {self.answered:,} answers to "
            f"{quoted(self.control)}: {named}{more}."
        )


def advice(project_id: int | None) -> str:
    return f"To map or dismiss them, run: ato labels --project {project_id}"


def read_renames(studio: "Studio", project: "Project") -> Renames:
    from ato.studio.api.records import read_record

    return read_record(studio, project, RECORD)


def write_renames(studio: "Studio", project: "Project", renames: Renames) -> None:
    from ato.studio.api.records import write_record

    write_record(studio, project, RECORD, renames)
