"""Label Studio's export files (JSON, JSON-MIN, CSV), as a stream of tasks in the shape of the full JSON."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import cast

from ato.corpus.errors import AtoError
from ato.corpus.formats import records
from ato.corpus.tables.names import SURE_TEXT_NAMES, listed, quoted
from ato.corpus.tables.nested import lookup
from ato.corpus.tables.reading import open_input, read_input
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import is_url
from ato.runtime.json_types import Json
from ato.studio.answers.kinds import whole_name
from ato.studio.config import LabelConfig, TextField
from ato.studio.exports import flat
from ato.studio.page import topic_line

SAMPLE = 500
FEWEST_LETTERS = 2

log = logging.getLogger(__name__)


class _Rows:
    """A file's objects, readable many times. JSON is streamed each time, as it may be far larger than memory."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self._source, reader = open_input(path, encoding)
        self._held = None if reader is records else flat.with_usual_names(read_input(self._source, reader))

    def __iter__(self) -> Iterator[Json]:
        for row in self._held or (item for _, item in records.stream(self._source)):
            if not isinstance(row, dict):
                raise _no_export(self.path)
            yield row


@dataclass(frozen=True)
class ExportFile:
    """An opened export.

    Attributes:
        answers: The answer columns of a CSV or JSON-MIN export; None for full JSON, which marks its answers.
        named: The controls that the user named, as the file spells them.
    """

    rows: _Rows
    answers: flat.Answers | None
    named: Sequence[str] = ()

    @classmethod
    def open(
        cls,
        path: Path,
        labels: Sequence[str] = (),
        *,
        text: str | None = None,
        encoding: str | None = None,
    ) -> "ExportFile":
        rows = _Rows(path, encoding)
        sample = list(islice(rows, SAMPLE))
        if any(map(is_task, sample)):
            return cls(rows, None, labels)
        if not any("lead_time" in row or "annotation_id" in row for row in sample):
            raise _no_export(path)
        if {"task_id", "sequence", "run_position", "after_break"} <= sample[0].keys():
            raise AtoError(f"{path} was written by `ato export`. Give Label Studio's own export, or --project.")
        names = Table(path, list({name: None for row in (rows if labels else sample) for name in row}), [])
        document = next(iter(names.matches(text)), None) if text else None
        stems = [label if names.matches(label) else whole_name(label) for label in labels]
        columns = [names.find(stem, "--label") for stem in stems]
        named = [column + label.removeprefix(stem) for column, label, stem in zip(columns, labels, stems, strict=True)]
        return cls(rows, flat.find_answers(rows, list(dict.fromkeys(columns)), document), named)

    @property
    def controls(self) -> Sequence[str] | None:
        return self.answers.names if self.answers else None

    def tasks(self) -> Iterator[Json]:
        """A flat export gives a task once for each of its annotations.

        Exports of two days that were joined have many annotations twice, and each is given once.
        """
        seen: dict[str | None, object] = {}
        repeats = edits = 0
        for task in self._tasks():
            given = task.get("annotations")
            if isinstance(given, list) and given:
                new = []
                for one in given:
                    if (mark := _mark(task, one)) in seen:
                        edits += str(one.get("updated_at")) > str(seen[mark])
                        continue
                    new.append(one)
                    if mark:
                        seen[mark] = one.get("updated_at")
                repeats += len(given) - len(new)
                if not new:
                    continue
                task = task | {"annotations": new}
            yield task
        if repeats:
            log.warning("%s: repeats of an annotation are left out (%s).", self.rows.path, f"{repeats:,}")
        if edits:
            log.warning("That loses later edits (%s). Put the newest export first in the file.", f"{edits:,}")

    def _tasks(self) -> Iterator[Json]:
        answers = self.answers
        return map(modernised, self.rows) if answers is None else (flat.as_task(row, answers) for row in self.rows)

    def config(self, text: str | None = None) -> LabelConfig:
        """As much of the label config as the file betrays: where the text is."""
        tasks = [task for task in islice(self._tasks(), SAMPLE) if isinstance(task.get("data"), dict)]
        data = [task["data"] for task in tasks]
        table = Table(self.rows.path, list({name: None for row in data for name in row}), data)
        key = table.find(text, "--text") if text else _text_key(table, tasks)
        if self.answers and (doubtful := [name for name in self.answers.doubtful if name != key]):
            log.warning(
                "The export does not say if these hold answers: %s. Name answers with --label.", listed(doubtful)
            )
        elif self.answers and not self.answers.names:
            log.warning("No column of the export seems to hold answers. If one does, name it with --label.")
        if key is None:
            log.warning("%s seems to hold no texts, so there are no topics or lengths.", self.rows.path)
        texts = (TextField(key, "text", is_link=False, turn_key="text"),) if key else ()
        return LabelConfig(texts, controls=(), answer_names=tuple(self.controls or ()), data_keys=())


def _mark(task: Json, annotation: object) -> str | None:
    """An id alone is not enough, since two servers count from 1."""
    if not isinstance(annotation, dict) or annotation.get("id") is None or not annotation.get("created_at"):
        return None
    return f"{task.get('id')} {annotation['id']} {annotation['created_at']}"


def is_task(row: Json) -> bool:
    """Whether the row is of a full JSON export."""
    return "data" in row and isinstance(row.get("annotations", row.get("completions")), list)


def modernised(task: Json) -> Json:
    """A task as today's Label Studio writes it.

    Before version 1.0, annotations were called completions and had their times in seconds since 1970. A file that has
    been through a data frame may have 1.0 or "1" for the id 1.
    """
    task = topic_line.take_from(task)
    annotations = task.get("annotations", task.get("completions"))
    if not isinstance(annotations, list) or ("annotations" in task and not isinstance(task.get("id"), float | str)):
        return task
    renewed = []
    for old in annotations:
        if isinstance(old, dict):
            times = {key: _iso(old[key]) for key in ("created_at", "updated_at") if key in old}
            old = _with_whole_ids(old) | times | {"was_cancelled": bool(old.get("was_cancelled") or old.get("skipped"))}
        renewed.append(old)
    return _with_whole_ids(task) | {"annotations": renewed}


def _with_whole_ids(item: Json) -> Json:
    return item | {
        key: flat.as_id(item[key]) for key in ("id", "completed_by") if isinstance(item.get(key), float | str)
    }


def _iso(time: object) -> object:
    is_seconds = isinstance(time, int | float) and 0 <= time < 2**33
    return datetime.fromtimestamp(cast(float, time), UTC).isoformat() if is_seconds else time


def _text_key(table: Table, tasks: Sequence[Json]) -> str | None:
    """A field named like the tag that the answers point at, or else the one with the most text of each task's own."""
    letters = {field: _own_letters(table.values(field)) for field in table.fields}
    fields = [field for field in sorted(letters, key=lambda field: -letters[field]) if letters[field] >= FEWEST_LETTERS]
    names = SURE_TEXT_NAMES | {str(lookup(task, "annotations.0.result.0.to_name")) for task in tasks}
    if named := [field for field in table.fields if field in names]:
        return max(named, key=letters.__getitem__)
    if len(fields) > 1:
        log.info("The text is taken from %s; --text names another of: %s.", quoted(fields[0]), listed(fields[1:]))
    return fields[0] if fields else None


def _own_letters(values: Sequence[object]) -> float:
    """A field that many tasks share, such as the post around a sentence, is context and counts for less."""
    texts = {str(value) for value in values if isinstance(value, str | list) and not is_url(value)}
    return sum(sum(map(str.isalpha, text[:2000])) for text in texts) * len(texts) / len(values) ** 2


def _no_export(path: Path) -> AtoError:
    return AtoError(f"{path} is not a Label Studio export. Export the project as JSON, JSON-MIN or CSV.")
