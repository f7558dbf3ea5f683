"""A file's rows as tasks for one label config."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ato.corpus.documents import documents_of
from ato.corpus.errors import AtoError
from ato.corpus.tables.names import folded, listed, quoted, shortened
from ato.corpus.tables.nested import UNDEFINED, lookup
from ato.corpus.tables.reading import read_table
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text, is_sendable, mended
from ato.projects.importing.annotations import answered_names, read_annotations
from ato.projects.importing.answers import find_answers
from ato.projects.importing.cells import Coded, read_labelled, read_prelabelled
from ato.projects.importing.files import ImportedFile
from ato.projects.importing.matching import SET_ASIDE, unpacked
from ato.projects.importing.predictions import read_predictions
from ato.runtime.json_types import Json
from ato.studio.config import DataField, LabelConfig
from ato.studio.exports.files import is_task
from ato.studio.exports.labelled import PREFIX
from ato.studio.meta import TaskMeta
from ato.studio.page import topic_line
from ato.studio.texts import shown_texts

log = logging.getLogger(__name__)

PRELABELS = "prelabels: "
"""With the column's name after it, the model version of --prelabels."""


def read_rows(file: Path, text: str | None, encoding: str | None, header: bool) -> Table:
    """The table to import. In a file with one document a line, `text` may name the first line as a header."""
    table = read_table(file, encoding=encoding, header=header)
    return documents_of(table, text).table if text and header and table.names_from == "nowhere" else table


class Layout:
    """Where each column goes. Making one checks that the file suits the config.

    Each field of the config gets the column of its name. Answers go to `meta`, which no page shows; every other
    column stays in `data`.

    Args:
        text: The column for a text of the config that has none of its own name. By default it is the wordiest.
        gold: A column of answers, whatever its values.

    Attributes:
        labels: For each row that is labelled already, the result of each annotation.
        prelabels: Each row's prediction from --prelabels.
    """

    def __init__(
        self,
        table: Table,
        config: LabelConfig,
        text: str | None = None,
        gold: str | None = None,
        coded: Coded | None = None,
    ) -> None:
        config.require_text()
        config.require_readable_keys()
        self._config, self._file = config, table
        self._fields = {field.root: field for field in sorted(config.fields, key=lambda field: field.is_nested)}
        roots = {field.key: field.root for field in config.fields}
        self._text_roots = list(dict.fromkeys(roots[field.key] for field in config.texts))
        self._holds_tasks = _holds_tasks(table, self._text_roots, text)
        if self._holds_tasks:
            data = [row["data"] for row in table.rows]
            table = replace(table, columns=list({name: None for row in data for name in row}), rows=data)
            text, gold = (name and name.removeprefix("data.") for name in (text, gold))
        self._table = table
        self._columns = {root: found[0] for root in self._fields if len(found := table.matches(root)) == 1}
        self._values = self._read_text(text)
        self._values |= {root: self._read(field) for root, field in self._fields.items() if root not in self._values}
        self._require_some_text()
        self._unshown = [name for name in self._table.fields if not self._is_shown(name)]
        self._gold = None if gold is None else self._find_unshown(gold, "--gold")
        self._coded: list[str] = []
        self._hidden: list[str] = []
        self.labels = self._read_labels(coded or Coded())
        self.prelabels = self._read_prelabels(coded or Coded())

    @property
    def table(self) -> Table:
        return self._file

    def file(self) -> ImportedFile:
        """Where `tasks` has put each column."""
        columns = [name for name in self._table.columns if name not in (UNDEFINED, topic_line.KEY)]
        keys = {column: root for root, column in self._columns.items() if column not in (*self._values, *self._hidden)}
        for root, column in self._columns.items():
            if column != root and root in columns and root not in (*self._hidden, *keys):
                keys[root] = root + SET_ASIDE
                while keys[root] in columns:
                    keys[root] += SET_ASIDE
        return ImportedFile(self._file.path.name, len(self._table.rows), columns, keys)

    def tasks(self, existing: Sequence[Json] = ()) -> list[Json]:
        """One for each row. What the project's `existing` tasks keep from annotators is kept from them here too."""
        hidden, gold = self._answer_columns([TaskMeta.of(task) for task in existing if task.get("meta")])
        self._hidden = hidden
        if open_to_all := [name for name in hidden if name not in self._values and _is_in_any(existing, name)]:
            log.warning(
                "The project's earlier tasks have %s in their data, where View Task Source shows it. ato changes no "
                "task: to keep it from annotators, import the file under a new --title.",
                listed(open_to_all),
            )
        for root, column in self._columns.items():
            if column != root and root in self._table.columns and root not in hidden:
                log.info(
                    "$%s shows %s, so the column of that name is kept as %s.", root, quoted(column), root + SET_ASIDE
                )
        tasks = [self._task(index, hidden, gold) for index in range(len(self._table.rows))]
        if self._holds_tasks:
            for index, predictions in read_predictions(self._file, self._config).items():
                tasks[index]["predictions"] = predictions
        for index, prediction in self.prelabels.items():
            tasks[index]["predictions"] = [*tasks[index].get("predictions", ()), prediction]
        return tasks

    def _find_unshown(self, name: str, flag: str) -> str:
        column = self._table.find(name.removeprefix("data.") if self._holds_tasks else name, flag)
        if self._is_shown(column):
            raise AtoError(f"{quoted(column)} is shown to annotators. Give {flag} a column that is not.")
        return column

    def _read_labels(self, coded: Coded) -> dict[int, list[list[Json]]]:
        """In a file of tasks, --label may also name the control that the annotations answer."""
        has_annotations = self._holds_tasks and coded.annotations and any(map(is_task, self._file.rows))
        controls = answered_names(self._file) if has_annotations and coded.labels else ()
        names = [
            name
            for name in coded.labels
            if folded(name.removeprefix(PREFIX)) not in controls or self._table.matches(name)
        ]
        columns = list(dict.fromkeys(self._find_unshown(name, "--label") for name in names))
        self._coded += columns
        cells = read_labelled(self._table, columns, self._config, coded.unlabelled, self._bare_tasks)
        annotations = read_annotations(self._file, self._config, coded) if has_annotations else {}
        return {row: [result] for row, result in cells.items()} | annotations

    def _read_prelabels(self, coded: Coded) -> dict[int, Json]:
        if coded.prelabels is None:
            return {}
        column = self._find_unshown(coded.prelabels, "--prelabels")
        if column in (*self._coded, self._gold):
            raise AtoError(
                f"{quoted(column)} cannot hold both people's answers and a model's. Give --prelabels another."
            )
        self._coded.append(column)
        results = read_prelabelled(self._table, column, self._config, coded.unlabelled, self._bare_tasks)
        version = PRELABELS + shortened(column)
        return {row: {"result": self._config.marked(each), "model_version": version} for row, each in results.items()}

    def _read_text(self, name: str | None) -> dict[str, list[Any]]:
        """Find the column of the one text that may lack its own, and read it as every command reads a text."""
        table, lacking = self._table, [root for root in self._text_roots if root not in self._columns]
        root = (lacking or self._text_roots)[0]
        found = table.matches(name) if name is not None else []
        if len(found) == 1 and found[0] in map(self._columns.get, self._text_roots):
            root = next(root for root in self._text_roots if self._columns.get(root) == found[0])
        elif name is not None and not lacking and len(self._text_roots) > 1:
            raise AtoError(f"Each text of the label config has a column of its name in {table.path}. Leave out --text.")
        elif len(lacking) > 1:
            raise self._no_column(*lacking)
        if self._fields[root].is_nested:
            self._columns |= {} if name is None else {root: table.find(name, "--text")}
            return {}
        if name is None and lacking and self._columns:
            free = [column for column in table.columns if column not in self._columns.values()]
            rows = [{column: row[column] for column in free if column in row} for row in table.rows]
            try:
                documents = documents_of(replace(table, columns=free, rows=rows))
            except AtoError:
                raise self._no_column(root) from None
            log.info("$%s shows the column %s.", root, quoted(documents.text_column))
        else:
            documents = documents_of(table, self._columns.get(root) if name is None else name)
        self._columns[root] = documents.text_column
        return {root: documents.shown}

    def _read(self, field: DataField) -> list[Any]:
        if field.root not in self._columns:
            raise self._no_column(field.root)
        values = self._table.values(self._columns[field.root])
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
        place = f"{self._table.where(index)}, column {quoted(self._columns[field.root])}"
        return AtoError(f"{place}: the label config's {field.tag.title()} tag for ${field.root} needs {needed}.")

    def _no_column(self, *roots: str) -> AtoError:
        keys = " and ".join(f"${root}" for root in roots)
        is_one_text = len(roots) == 1 and roots[0] in self._text_roots
        return AtoError(
            f"The label config shows {keys}, but {self._table.path} has only {listed(self._table.fields)}. "
            f"Give a column the name of each key{', name it with --text' * is_one_text}, or change the config."
        )

    def _require_some_text(self) -> None:
        if not any(self._text(index).strip() for index in range(len(self._table.rows))):
            first = self._config.texts[0]
            inside = f", under {quoted(first.turn_key)} in each turn (textKey)" * (first.tag == "paragraphs")
            raise AtoError(
                f"No row of {self._table.path} has a text where the label config looks: ${first.key}{inside}. "
                "Correct the config's key."
            )

    def _is_shown(self, name: str) -> bool:
        """A whole object or list is taken as shown where any tag shows it, or a part of the list."""
        return any(
            f"{name}.".startswith(f"{shown}.") or shown.startswith(f"{name}.") for shown in self._columns.values()
        )

    def _answer_columns(self, held: Sequence[TaskMeta]) -> tuple[list[str], str | None]:
        # Labels that are judged against themselves would all be right, and a model's are no gold.
        found = find_answers(self._table, [name for name in self._unshown if name not in self._coded], self._config)
        names = {name for meta in held for name in meta.hidden}
        before = {name: column for name in names for column in self._unshown if folded(column) == folded(name)}
        known = [meta for meta in held if meta.hidden and meta.gold not in (None, "")]
        was_gold = sorted(
            name for name in before if known and all(meta.hidden.get(name) == meta.gold for meta in known)
        )
        gold = self._gold or next((before[name] for name in was_gold if before[name] not in self._coded), found.gold)
        hidden = list(dict.fromkeys([*filter(None, [gold]), *self._coded, *found.hidden, *sorted(before.values())]))
        if hidden:
            log.info("Kept from annotators as answers, in each task's meta: %s.", listed(hidden))
        if gold is None and found.rivals:
            log.info("%s could each be the gold labels, so none is. --gold names one.", listed(found.rivals))
        elif gold is not None and self._gold is None:
            log.info("The gold labels are taken from %s; --gold names another column.", quoted(gold))
        return hidden, gold

    def _text(self, index: int) -> str:
        return "\n".join(shown_texts(self._config, {"data": self._data(index)}))

    def _data(self, index: int, hidden: Sequence[str] = ()) -> Json:
        data = dict(self._table.rows[index])
        for name in (UNDEFINED, topic_line.KEY, *hidden):
            _remove(data, name)
        moving = [
            root
            for root, values in self._values.items()
            if self._columns[root] != root or lookup(data, root) is not values[index]
        ]
        for root in moving:
            if (column := self._columns[root]) == root or (column in data and column not in self._values):
                _remove(data, column)
        for root in moving:
            _put(data, root, self._values[root][index])
        return data

    def _bare_tasks(self) -> list[Json]:
        return [{"data": self._data(index, [])} for index in range(len(self._table.rows))]

    def _task(self, index: int, hidden: list[str], gold: str | None) -> Json:
        row, data = self._table.rows[index], self._data(index, hidden)
        task = {"data": data, "meta": self._file.rows[index].get("meta") if self._holds_tasks else {}}
        answers = {name: value for name in hidden if (value := lookup(row, name)) is not None or name in row}
        theirs = TaskMeta.of(task)
        ours = TaskMeta(answers.get(gold) if gold in answers else theirs.gold, theirs.hidden | answers, row=index)
        ours = replace(ours, imported=True) if index in self.labels else ours
        return task | {"meta": ours.over(task["meta"])}


def _holds_tasks(table: Table, text_roots: list[str], text: str | None) -> bool:
    """Whether the rows are tasks, as opposed to rows that have their text beside a column called `data`."""
    beside = set(map(folded, table.columns)) & {folded(name.partition(".")[0]) for name in text_roots}
    is_beside = bool(beside) if text is None else folded(text) in map(folded, table.columns)
    return not is_beside and all(isinstance(row.get("data"), dict) for row in table.rows)


def _is_in_any(tasks: Sequence[Json], name: str) -> bool:
    return any(lookup(task["data"], name) is not None for task in tasks)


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
