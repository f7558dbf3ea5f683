"""One annotation with its circumstances: a row of `ato export`, and the input of every analysis."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from datetime import datetime
from itertools import compress
from typing import Any, TypeVar

from ato.corpus.holdout import blind_sample
from ato.corpus.scale import Label
from ato.runtime.json_types import Json

Key = TypeVar("Key")

UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


@dataclass(slots=True)
class Annotation:
    """docs/export.md describes each field that is a column. None means that the source does not say.

    Attributes:
        answers, labels: By control, the answer as a cell and as a point on the control's scale.
        group: The topic group in which ato put the task; None if it never did. `topic` may have been found anew.
        numbering: Groups can be compared only if this is the same: `ato reorder --new-topics` numbers them afresh.
        group_switch: Whether the annotator's previous task was in another group.
        pause: The seconds from the annotator's previous submission to the opening of this task; negative if `overlong`.
        columns: The task's other fields, as they were in its owner's file.
        prelabels: By model version, another model's label for the main control.
    """

    task_id: int | str | None = None
    annotation_id: int | str | None = None
    annotator: int | str | None = None
    annotator_name: str | None = None
    created_at: str | None = None
    updated_at: str | None = None
    lead_time: float | None = None
    label: Any = None
    gold: Any = None
    topic: int | None = None
    topic_words: str | None = None
    batch: int | None = None
    sequence: int = 1
    run_position: int | None = None
    topic_switch: bool | None = None
    length: int | None = None
    skipped: bool = False
    edited: bool = False
    idle: bool = False
    overlong: bool = False
    after_break: bool = False
    origin: str | None = None
    ground_truth: bool | None = None
    suggestion: str | None = None
    suggested_label: Any = None
    spans_kept: int | None = None
    spans_changed: int | None = None
    spans_removed: int | None = None
    spans_added: int | None = None
    held_out: bool | None = None
    seat: int | None = None
    seat_position: int | None = None
    treatment: str | None = None
    practice: bool | None = None
    source_task_id: int | None = None
    text: str | None = None
    answers: Json = field(default_factory=dict)
    labels: dict[str, Label] = field(default_factory=dict)
    group: int | None = None
    numbering: int = 0
    group_switch: bool | None = None
    pause: float = 0.0
    columns: Json = field(default_factory=dict)
    prelabels: Json = field(default_factory=dict)

    @property
    def is_timed(self) -> bool:
        """Whether the lead time measures the work of one label."""
        return bool(self.lead_time and self.lead_time > 0) and not (self.skipped or self.edited or self.idle)

    @property
    def work_seconds(self) -> float:
        """What the annotation adds to every total of time. Skips and edits are work; an idle tab is not."""
        return 0.0 if self.idle else max(self.lead_time or 0.0, 0.0)

    @property
    def day(self) -> str | None:
        """As 2025-01-31, in the time stamp's own zone."""
        return datetime.fromisoformat(self.created_at).date().isoformat() if self.created_at else None

    @property
    def was_suggested(self) -> bool:
        return self.suggestion in ("kept", "changed")

    @property
    def is_imported(self) -> bool:
        """The label came with its task, so its annotator, time stamp and place say nothing of any work."""
        return self.origin == "imported"

    @property
    def is_decision(self) -> bool:
        """A reviewer's, which was made in another project."""
        return self.origin == "reviewed"

    @property
    def document(self) -> tuple[Any, str | None]:
        """A study gives each seat its own copy of a task. In a flat export, the id may be one that texts share."""
        return (self.task_id if self.source_task_id is None else self.source_task_id), self.text

    @property
    def who(self) -> str:
        if self.annotator_name or isinstance(self.annotator, str):
            return str(self.annotator_name or self.annotator)
        return "Unknown annotator" if self.annotator is None else f"Annotator {self.annotator}"


STUDY_COLUMNS = ("seat", "seat_position", "treatment", "practice", "source_task_id")
SPAN_COLUMNS = ("spans_kept", "spans_changed", "spans_removed", "spans_added")
_FIELDS = [column.name for column in fields(Annotation)]
COLUMNS = tuple(_FIELDS[: _FIELDS.index("answers")])


def blind_ids(annotations: Iterable[Annotation]) -> set[int]:
    """The `id()` of each row that is in the `blind_sample`."""
    rows = sorted(annotations, key=lambda row: row.created_at or "")
    unassisted, imported = [not row.was_suggested for row in rows], [row.is_imported for row in rows]
    sample = blind_sample(unassisted, [bool(row.held_out) for row in rows], imported)
    return {id(row) for row in compress(rows, sample)}


def count_words(text: str) -> int:
    """A document's length. Chinese and Japanese have no spaces, so each of their characters counts."""
    return len((text if text.isascii() else UNSPACED.sub(" x ", text)).split())


def group_by(rows: Iterable[Annotation], key: Callable[[Annotation], Key | None]) -> dict[Key, list[Annotation]]:
    """The rows that have a key, under that key."""
    groups = defaultdict(list)
    for row in rows:
        if (value := key(row)) is not None:
            groups[value].append(row)
    return dict(groups)


def latest_of_each(rows: Iterable[Annotation]) -> list[Annotation]:
    """Each person's last of a document's rows. Whoever imported several labels did not make them."""
    return list({(row.annotator, row.is_imported and id(row)): row for row in rows}.values())
