"""Label Studio's export files (JSON, JSON-MIN, CSV), as a stream of tasks in the shape of the full JSON."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ato.corpus.errors import AtoError
from ato.corpus.formats import records
from ato.corpus.tables.links import is_url
from ato.corpus.tables.names import SURE_TEXT_NAMES, listed, quoted
from ato.corpus.tables.nested import lookup
from ato.corpus.tables.reading import open_input, read_input
from ato.corpus.tables.table import Table
from ato.runtime.json_types import Json
from ato.studio.config import LabelConfig, TextField
from ato.studio.exports import flat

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
        controls: The answer columns of a CSV or JSON-MIN export; None for full JSON, which marks its answers.
    """

    rows: _Rows
    controls: Sequence[str] | None

    @classmethod
    def open(
        cls, path: Path, labels: Sequence[str] = (), *, encoding: str | None = None, header: bool = True
    ) -> "ExportFile":
        if not header:
            raise AtoError("An export is read by the names of its columns. Keep its header, and leave out --no-header.")
        rows = _Rows(path, encoding)
        sample = list(islice(rows, SAMPLE))
        if any(isinstance(row.get("annotations"), list) and "data" in row for row in sample):
            return cls(rows, None)
        if not any("lead_time" in row or "annotation_id" in row for row in sample):
            raise _no_export(path)
        if not labels:
            return cls(rows, flat.find_controls(rows))
        names = list({name: None for row in rows for name in row})
        return cls(rows, [Table(path, names, []).find(label, "--label") for label in labels])

    def tasks(self) -> Iterator[Json]:
        """A flat export gives a task once for each of its annotations."""
        controls = self.controls
        return iter(self.rows) if controls is None else (flat.as_task(row, controls) for row in self.rows)

    def config(self, text: str | None = None) -> LabelConfig:
        """As much of the label config as the file betrays: where the text is."""
        tasks = [task for task in islice(self.tasks(), SAMPLE) if isinstance(task.get("data"), dict)]
        data = [task["data"] for task in tasks]
        table = Table(self.rows.path, list({name: None for row in data for name in row}), data)
        key = table.find(text, "--text") if text else _text_key(table, tasks)
        texts = (TextField(key, "text", is_link=False, turn_key="text"),) if key else ()
        return LabelConfig(texts, controls=(), answer_names=tuple(self.controls or ()), data_keys=())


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
