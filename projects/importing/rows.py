"""A file's rows as tasks for one label config."""

import logging
from copy import deepcopy
from typing import Any

from ato.corpus.documents import Documents
from ato.corpus.errors import AtoError
from ato.corpus.tables.names import folded, listed, quoted
from ato.corpus.tables.nested import UNDEFINED, lookup
from ato.corpus.tables.values import as_text
from ato.runtime.json_types import Json
from ato.studio.config import LabelConfig

log = logging.getLogger(__name__)


GOLD_NAMES = ("gold", "goldlabel", "groundtruth", "truelabel", "label", "labels", "rating", "stars", "target", "answer")


class Layout:
    """Where each column goes. Making one checks that the file suits the config.

    Answers go to `meta`, which no page shows; every other column stays in `data`.
    """

    def __init__(self, documents: Documents, config: LabelConfig, gold: str | None = None) -> None:
        field = config.require_text()
        if field.tag == "paragraphs":
            raise AtoError("A Paragraphs tag needs turns, not a text. Import in Label Studio, then run `ato reorder`.")
        self._documents, self._key = documents, field.key
        self._source = _in_data(documents, documents.text_column)
        names = dict.fromkeys(name for index in range(len(documents.texts)) for name in documents.data(index))
        others = [name for name in names if name != self._source]
        self._shown = {k: _column_for(k, documents) for k in {f.root for f in config.fields} if k != field.key}
        self._hidden = _answer_columns(documents, config, others, gold)
        self._displaced = _spare_name(field.key, others) if field.key in others else None

    def tasks(self) -> list[Json]:
        table = self._documents.table
        if self._hidden:
            log.info("Kept from annotators as gold labels, in each task's meta: %s.", listed(self._hidden))
        if self._displaced:
            log.info(
                "The text goes under %s, so that column is kept as %s.", quoted(self._key), quoted(self._displaced)
            )
        if any(row.get("annotations") for row in table.rows if isinstance(row.get("data"), dict)):
            log.warning("%s holds annotations, which are not imported: only the tasks' data is.", table.path)
        return [self._task(index) for index in range(len(table.rows))]

    def _task(self, index: int) -> Json:
        row, data = self._documents.table.rows[index], self._documents.data(index)
        meta = dict(row["meta"]) if data is not row and isinstance(row.get("meta"), dict) else {}
        if answers := {name: data[name] for name in self._hidden if name in data}:
            meta |= {"gold": answers.get(self._hidden[0]), "hidden": answers}
        data = {name: value for name, value in data.items() if name not in (self._source, UNDEFINED, *answers)}
        if self._displaced and self._key in data:
            data[self._displaced] = data.pop(self._key)
        for key, values in self._shown.items():
            if not isinstance(lookup(data, key), str | list | dict):
                _put(data, key, values[index] if isinstance(values[index], list | dict) else as_text(values[index]))
        _put(data, self._key, self._documents.shown[index])
        return {"data": data, "meta": meta}


def imported_batch(task: Json) -> int:
    """The batch in which `ato import` placed a task, or -1."""
    try:
        return int(task["meta"]["ato"]["batch"])
    except (KeyError, TypeError, ValueError):
        return -1


def _in_data(documents: Documents, column: str) -> str:
    """A column's name inside the data, where the rows are tasks already."""
    return column if documents.data(0) is documents.table.rows[0] else column.removeprefix("data.")


def _column_for(key: str, documents: Documents) -> list[Any]:
    try:
        return documents.table.values(documents.table.find(key))
    except AtoError:
        raise AtoError(
            f"The label config shows ${key}, but {documents.table.path} has only {listed(documents.table.fields)}. "
            "Add that column, or change the config."
        ) from None


def _answer_columns(documents: Documents, config: LabelConfig, columns: list[str], gold: str | None) -> list[str]:
    """The named gold column first, then those named as a control is, or as answers usually are."""
    shown = {folded(key) for key in config.data_keys}
    names = [*map(folded, config.answer_names), *GOLD_NAMES]
    found = [column for name in names for column in columns if folded(column) == name and name not in shown]
    if gold is not None:
        column = _in_data(documents, documents.table.find(gold, "--gold"))
        if column not in columns or folded(column) in shown:
            raise AtoError(f"{quoted(column)} is shown to annotators or nested. Give --gold a plain, unseen column.")
        found.insert(0, column)
    return list(dict.fromkeys(found))


def _spare_name(name: str, taken: list[str]) -> str:
    while name in taken:
        name += "_original"
    return name


def _put(data: Json, key: str, value: Any) -> None:
    """Label Studio reads a dotted key as a path."""
    *path, last = key.split(".")
    for step in path:
        data[step] = deepcopy(data[step]) if isinstance(data.get(step), dict) else {}
        data = data[step]
    data[last] = value
