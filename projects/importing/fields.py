"""Which of a file's columns each field of the label config shows, and so what a task's data is."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ato.corpus.documents import documents_of
from ato.corpus.errors import AtoError
from ato.corpus.tables.names import listed, quoted
from ato.corpus.tables.nested import UNDEFINED, lookup
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text, is_sendable, mended
from ato.projects.importing.matching import SET_ASIDE, unpacked
from ato.runtime.json_types import Json
from ato.studio.config import DataField, LabelConfig
from ato.studio.page import topic_line
from ato.studio.texts import shown_texts

log = logging.getLogger(__name__)


def text_roots(config: LabelConfig) -> list[str]:
    roots = {field.key: field.root for field in config.fields}
    return list(dict.fromkeys(roots[field.key] for field in config.texts))


class Fields:
    """Each field gets the column of its name, which `columns` has by the field's key.

    `text` is the column for a text that has none of its own name. By default it is the wordiest.
    """

    def __init__(self, table: Table, config: LabelConfig, text: str | None) -> None:
        self._table, self._config, self._text_roots = table, config, text_roots(config)
        self._fields = {field.root: field for field in sorted(config.fields, key=lambda field: field.is_nested)}
        self.columns = {root: found[0] for root in self._fields if len(found := table.matches(root)) == 1}
        self._values = self._read_text(text)
        self._values |= {root: self._read(field) for root, field in self._fields.items() if root not in self._values}
        self._require_some_text()

    def data(self, index: int, hidden: Sequence[str] = ()) -> Json:
        data = dict(self._table.rows[index])
        for name in (UNDEFINED, topic_line.KEY, *hidden):
            _remove(data, name)
        moving = [
            root
            for root, values in self._values.items()
            if self.columns[root] != root or lookup(data, root) is not values[index]
        ]
        for root in moving:
            if (column := self.columns[root]) == root or (column in data and column not in self._values):
                _remove(data, column)
        for root in moving:
            _put(data, root, self._values[root][index])
        return data

    def _read_text(self, name: str | None) -> dict[str, list[Any]]:
        """Find the column of the one text that may lack its own, and read it as every command reads a text."""
        table, lacking = self._table, [root for root in self._text_roots if root not in self.columns]
        root = (lacking or self._text_roots)[0]
        found = table.matches(name) if name is not None else []
        if len(found) == 1 and found[0] in map(self.columns.get, self._text_roots):
            root = next(root for root in self._text_roots if self.columns.get(root) == found[0])
        elif name is not None and not lacking and len(self._text_roots) > 1:
            raise AtoError(f"Each text of the label config has a column of its name in {table.path}. Leave out --text.")
        elif len(lacking) > 1:
            raise self._no_column(*lacking)
        if self._fields[root].is_nested:
            self.columns |= {} if name is None else {root: table.find(name, "--text")}
            return {}
        if name is None and lacking and self.columns:
            free = [column for column in table.columns if column not in self.columns.values()]
            rows = [{column: row[column] for column in free if column in row} for row in table.rows]
            try:
                documents = documents_of(replace(table, columns=free, rows=rows))
            except AtoError:
                raise self._no_column(root) from None
            log.info("$%s shows the column %s.", root, quoted(documents.text_column))
        else:
            documents = documents_of(table, self.columns.get(root) if name is None else name)
        self.columns[root] = documents.text_column
        return {root: documents.shown}

    def _read(self, field: DataField) -> list[Any]:
        if field.root not in self.columns:
            raise self._no_column(field.root)
        values = self._table.values(self.columns[field.root])
        if not field.is_nested:
            return [self._flat(field, value, index) for index, value in enumerate(values)]
        return [self._nested(field, value, index) for index, value in enumerate(values)]

    def _flat(self, field: DataField, value: Any, index: int) -> Any:
        if isinstance(value, dict) and field.tag in ("text", "hypertext", "header", "markdown"):
            raise self._misfit(field, index, "text. Give the config the key of a text inside it")
        return value if isinstance(value, list | dict) else as_text(value)

    def _nested(self, field: DataField, value: Any, index: int) -> Any:
        value = [] if value in (None, "") else unpacked(value)
        if isinstance(value, list) or (isinstance(value, dict) and field.tag == "table"):
            return value if is_sendable(value) else mended(value)
        example = {"paragraphs": '[{"author": "A", "text": "Hello"}]', "table": '{"name": "value"}'}.get(field.tag)
        shape = f"JSON like {example}" if example else "a list in JSON"
        raise self._misfit(field, index, f"{shape}. Write it so, or show the column with a Text tag")

    def _misfit(self, field: DataField, index: int, needed: str) -> AtoError:
        place = f"{self._table.where(index)}, column {quoted(self.columns[field.root])}"
        return AtoError(f"{place}: the label config's {field.tag.title()} tag for ${field.root} needs {needed}.")

    def _no_column(self, *roots: str) -> AtoError:
        keys = " and ".join(f"${root}" for root in roots)
        is_one_text = len(roots) == 1 and roots[0] in self._text_roots
        return AtoError(
            f"The label config shows {keys}, but {self._table.path} has only {listed(self._table.fields)}. "
            f"Give a column the name of each key{', name it with --text' * is_one_text}, or change the config."
        )

    def _require_some_text(self) -> None:
        tasks = ({"data": self.data(index)} for index in range(len(self._table.rows)))
        if not any(text.strip() for task in tasks for text in shown_texts(self._config, task)):
            first = self._config.texts[0]
            inside = f", under {quoted(first.turn_key)} in each turn (textKey)" * (first.tag == "paragraphs")
            raise AtoError(
                f"No row of {self._table.path} has a text where the label config looks: ${first.key}{inside}. "
                "Correct the config's key."
            )

    def is_shown(self, name: str) -> bool:
        """A whole object or list is taken as shown where any tag shows it, or a part of the list."""
        return any(
            f"{name}.".startswith(f"{shown}.") or shown.startswith(f"{name}.") for shown in self.columns.values()
        )


def _remove(data: Json, key: str) -> None:
    """Nested objects are the file's own, so they are copied before they are changed."""
    if key in data:
        del data[key]
    elif "." not in key:
        return
    elif name := next((name for name in data if key.startswith(f"{name}.") and isinstance(data[name], dict)), None):
        data[name] = dict(data[name])
        _remove(data[name], key.removeprefix(f"{name}."))


def _put(data: Json, key: str, value: Any) -> None:
    """Label Studio reads a dotted key as a path. Whatever is in the way is set aside."""
    name, dot, rest = key.partition(".")
    if name in data and not (dot and isinstance(data[name], dict)):
        spare = name
        while spare in data:
            spare += SET_ASIDE
        data[spare] = data.pop(name)
    if dot:
        data[name] = dict(data.get(name, {}))
        _put(data[name], rest, value)
    else:
        data[name] = value
