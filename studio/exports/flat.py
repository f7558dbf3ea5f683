"""CSV and JSON-MIN exports: a row per annotation, with task data and answers side by side and unmarked."""

import json
import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ato.corpus.tables.names import folded, listed
from ato.corpus.tables.table import Row, Table

log = logging.getLogger(__name__)

ALWAYS_THERE = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
FIELDS = (*ALWAYS_THERE, "agreement", "history")
VALUE_KEYS = {"rating", "number", "datetime", "choices", "taxonomy", "text", "labels", "start", "x", "points"}
MOST_CHOICES = 200
LONGEST_CHOICE = 80


@dataclass
class _Column:
    """The evidence on whether a column holds answers."""

    values: set[str] = field(default_factory=set)
    filled: int = 0
    is_answer: bool = False
    is_data: bool = False
    is_free: bool = False

    def could_be_choices(self) -> bool:
        return not (self.is_data or self.is_free) and len(self.values) <= max(2, self.filled // 2)


def with_usual_names(table: Table) -> list[Row]:
    """The rows, with Label Studio's own spelling of any of its columns that someone has retyped, as in "Lead Time"."""
    lacking = {folded(name): name for name in ALWAYS_THERE if name not in table.columns}
    names = {column: lacking.pop(folded(column), column) for column in table.columns}
    return [{names[column]: cell for column, cell in row.items()} for row in table.rows]


def find_controls(rows: Iterable[Row]) -> list[str]:
    """The columns that hold answers, the surest first.

    A single choice is a bare string, just as a category in the task data is. It is told apart by its place between
    `id` and `annotator`, by being empty on tasks with no annotation, or by differing between rows of one task.
    """
    columns: dict[str, _Column] = {}
    previous: Row = {}
    telling = False
    for row in rows:
        names = list(row)
        first, last = (names.index(name) if name in row else 0 for name in ("id", "annotator"))
        telling |= first < last or not _is_annotated(row)
        same_task = "id" in row and row["id"] == previous.get("id")
        for place, (name, cell) in enumerate(row.items()):
            if name in FIELDS or _is_empty(cell):
                continue
            column = columns.setdefault(name, _Column())
            column.filled += 1
            is_structured = _structure(cell) is not None
            # Plain cells at the far end were added in a spreadsheet.
            is_added = first < last < place and not is_structured
            column.is_data |= place < first < last or is_added or not _is_annotated(row)
            column.is_answer |= is_structured or (same_task and cell != previous.get(name))
            if isinstance(cell, str) and len(cell) <= LONGEST_CHOICE and len(column.values) < MOST_CHOICES:
                column.values.add(cell)
            else:
                column.is_free = True
        previous = row
    sure = [name for name, column in columns.items() if column.is_answer and not column.is_data]
    likely = [name for name, column in columns.items() if column.could_be_choices() and name not in sure]
    if telling or (not sure and len(likely) == 1):
        return sure + likely[::-1]
    if likely:
        log.warning("The export does not say if these hold answers: %s. Name answers with --label.", listed(likely))
    return sure


def as_task(row: Row, controls: Sequence[str]) -> Row:
    """The row in the shape of a full JSON export."""
    result = [
        {"from_name": name, "value": value}
        for name in controls
        if not _is_empty(row.get(name))
        for value in _structure(row[name]) or [{"choices": [row[name]]}]
    ]
    annotation = {
        "id": _number_or_text(row.get("annotation_id")),
        "completed_by": _number_or_text(row.get("annotator")),
        "created_at": row.get("created_at"),
        "updated_at": row.get("updated_at"),
        "lead_time": row.get("lead_time"),
        "result": result,
    }
    return {
        "id": _number_or_text(row.get("id")),
        "data": {name: cell for name, cell in row.items() if name not in FIELDS and name not in controls},
        "annotations": [annotation] if _is_annotated(row) else [],
    }


def _is_annotated(row: Row) -> bool:
    return not all(_is_empty(row.get(name)) for name in ("annotation_id", "created_at", "lead_time"))


def _is_empty(cell: Any) -> bool:
    return cell is None or cell == ""


def _structure(cell: Any) -> list[Row] | None:
    """The result values in a cell, if it holds any. CSV has them as JSON text."""
    if isinstance(cell, str) and cell.startswith(("[{", '{"')):
        try:
            cell = json.loads(cell)
        except ValueError:
            return None
    values = cell if isinstance(cell, list) else [cell]
    return values if values and all(isinstance(one, dict) and VALUE_KEYS & one.keys() for one in values) else None


def _number_or_text(cell: Any) -> Any:
    """4 and 4.0 are one id; 007 stays as typed."""
    number = re.fullmatch(r"(0|[1-9][0-9]{0,17})(\.0)?", str(cell))
    return int(number[1]) if number else None if _is_empty(cell) else cell
