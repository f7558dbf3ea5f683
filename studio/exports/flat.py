"""CSV and JSON-MIN exports: a row per annotation, with task data and answers side by side and unmarked."""

import json
import logging
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ato.corpus.tables.names import SURE_TEXT_NAMES, folded, listed
from ato.corpus.tables.table import Table
from ato.runtime.json_types import Json
from ato.studio import survey
from ato.studio.page import marker, topic_line

log = logging.getLogger(__name__)

ALWAYS_THERE = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")
FIELDS = (*ALWAYS_THERE, "agreement", "history", marker.NAME, topic_line.KEY, topic_line.COLOUR, survey.CHOICES_KEY)
ROW_NUMBERS = ("column 1", "Unnamed: 0")
"""What pandas and R add to a file that they save. It differs between the rows of a task, as an answer may."""
VALUE_KEYS = {
    "rating", "number", "datetime", "choices", "taxonomy", "text", "labels", "start", "x", "points",
    "selected", "ranker",
}  # fmt: skip
MOST_CHOICES = 200
LONGEST_CHOICE = 80


@dataclass(frozen=True)
class Answers:
    """The columns of a flat export that hold answers.

    Attributes:
        names: The surest first.
        typed: Those that hold free text. Any other plain cell is a choice.
        doubtful: Columns that are left as task data, but might hold answers.
    """

    names: list[str]
    typed: set[str]
    doubtful: list[str]


@dataclass
class _Column:
    """The evidence on whether a column holds answers."""

    values: set[int] = field(default_factory=set)
    filled: int = 0
    spaces: int = 0
    characters: int = 0
    is_answer: bool = False
    is_data: bool = False
    is_long: bool = False
    has_lines: bool = False

    @property
    def is_free(self) -> bool:
        return self.is_long or len(self.values) > min(max(2, self.filled // 2), MOST_CHOICES - 1)

    @property
    def is_wordy(self) -> bool:
        return self.spaces >= 2 * self.filled

    @property
    def is_typed(self) -> bool:
        """A class may have a long name too, but it is chosen again and again."""
        return self.has_lines or (self.is_wordy and len(self.values) > max(2, 0.9 * min(self.filled, MOST_CHOICES)))


def with_usual_names(table: Table) -> list[Json]:
    """The rows, with Label Studio's own spelling of any of its columns that someone has retyped, as in "Lead Time"."""
    lacking = {folded(name): name for name in ALWAYS_THERE if name not in table.columns}
    names = {column: lacking.pop(folded(column), column) for column in table.columns}
    return [{names[column]: cell for column, cell in row.items()} for row in table.rows]


def find_answers(rows: Iterable[Json], named: Sequence[str] = (), text: str | None = None) -> Answers:
    """The answer columns: those that the user names, or else those that the file betrays. `text` is never one.

    A choice or a comment is a bare string, just as the task's data is. It is told apart by its place between
    `id` and `annotator`, by being empty on tasks with no annotation, or by differing between rows of one task.
    """
    documents = {text} if text else SURE_TEXT_NAMES
    columns, is_telling = _evidence(rows, documents)
    typed = {name for name, column in columns.items() if column.is_typed}
    if named:
        return Answers(list(named), typed, [])
    undecided = {name: column for name, column in columns.items() if not column.is_data and name != text}
    sure = [name for name, column in undecided.items() if column.is_answer]
    choices = [name for name, column in undecided.items() if not column.is_free and name not in sure][::-1]
    free = [name for name in undecided if name in typed and name not in sure]
    names = sure + choices if is_telling or (not sure and len(choices) == 1) else sure
    # If the task's data has an `id` of its own, the rest of that data stands after it, and the document may be there.
    known = [name for name in columns if name in documents] or [name for name in columns if columns[name].is_wordy]
    if free and is_telling and any(columns[name].is_data for name in known):
        log.info(
            "The free text in %s is taken as an answer. If it is not, name the answers with --label.", listed(free)
        )
        names = names + free
    return Answers(names, typed, [name for name in (choices + free if names else undecided) if name not in names])


def _evidence(rows: Iterable[Json], documents: Collection[str]) -> tuple[dict[str, _Column], bool]:
    """Also whether the order of the columns, or a task with no annotation, tells data from answers."""
    columns: dict[str, _Column] = {}
    previous: Json = {}
    is_telling = False
    changes: set[frozenset[str]] = set()
    for row in rows:
        names = list(row)
        first, last = (names.index(name) if name in row else 0 for name in ("id", "annotator"))
        is_telling |= first < last or not _is_annotated(row)
        if "id" in row and row["id"] == previous.get("id"):
            changes.add(frozenset(name for name, cell in row.items() if cell != previous.get(name)))
        for place, (name, cell) in enumerate(row.items()):
            if name in FIELDS or name in ROW_NUMBERS or _is_empty(cell):
                continue
            column = columns.setdefault(name, _Column())
            column.filled += 1
            is_structured = (values := _structure(cell)) is not None
            # Free text is a bare string, unless someone gave several.
            column.has_lines |= values is not None and values[0].keys() == {"text"}
            # Plain cells at the far end were added in a spreadsheet.
            is_added = first < last < place and not is_structured
            column.is_data |= place < first < last or is_added or not _is_annotated(row)
            column.is_answer |= is_structured
            is_plain = isinstance(cell, str) and not is_structured
            column.is_long |= not is_plain or len(cell) > LONGEST_CHOICE
            if is_plain:
                column.spaces += cell.count(" ", 0, 2000)
                column.characters += len(cell)
                if len(column.values) < MOST_CHOICES:
                    column.values.add(hash(cell))
        previous = row
    # An id of the owner's, such as a respondent's, may be shared by tasks. Their documents then differ too.
    document = max(columns, key=lambda name: (name in documents, columns[name].characters), default=None)
    for name in {name for names in changes if document not in names for name in names} & columns.keys():
        columns[name].is_answer = True
    return columns, is_telling


def as_task(row: Json, answers: Answers) -> Json:
    """The row in the shape of a full JSON export."""
    result = [
        {"from_name": name, "value": value}
        for name in answers.names
        if not _is_empty(row.get(name))
        for value in _structure(row[name]) or [{"text" if name in answers.typed else "choices": [row[name]]}]
    ]
    annotation = {
        "id": as_id(row.get("annotation_id")),
        "completed_by": as_id(row.get("annotator")),
        "created_at": row.get("created_at"),
        "updated_at": row.get("updated_at"),
        "lead_time": row.get("lead_time"),
        "result": result,
    }
    return {
        "id": as_id(row.get("id")),
        "data": {name: cell for name, cell in row.items() if name not in FIELDS and name not in answers.names},
        "annotations": [annotation] if _is_annotated(row) else [],
    }


def _is_annotated(row: Json) -> bool:
    return not all(_is_empty(row.get(name)) for name in ("annotation_id", "created_at", "lead_time"))


def _is_empty(cell: Any) -> bool:
    return cell is None or cell == ""


def _structure(cell: Any) -> list[Json] | None:
    """The result values in a cell, if it holds any. CSV has them as JSON text."""
    if isinstance(cell, str) and cell.startswith(("[{", '{"')):
        try:
            cell = json.loads(cell)
        except ValueError:
            return None
    values = cell if isinstance(cell, list) else [cell]
    return values if values and all(isinstance(one, dict) and VALUE_KEYS & one.keys() for one in values) else None


def as_id(cell: Any) -> Any:
    """4 and 4.0 are one id; 007 stays as typed."""
    number = re.fullmatch(r"(0|[1-9][0-9]{0,17})(\.0)?", str(cell))
    return int(number[1]) if number else None if _is_empty(cell) else cell
