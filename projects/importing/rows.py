"""A file's rows as tasks for one label config."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ato.corpus.documents import documents_of
from ato.corpus.errors import AtoError
from ato.corpus.tables.names import folded, listed, quoted, shortened
from ato.corpus.tables.nested import UNDEFINED, lookup
from ato.corpus.tables.reading import read_table
from ato.corpus.tables.table import Table
from ato.projects.importing.annotations import answered_names, read_annotations
from ato.projects.importing.answers import find_answers
from ato.projects.importing.cells import Coded, read_labelled, read_prelabelled
from ato.projects.importing.fields import Fields, text_roots
from ato.projects.importing.files import ImportedFile
from ato.projects.importing.matching import SET_ASIDE
from ato.projects.importing.predictions import PRELABELS, read_predictions
from ato.runtime.json_types import Json
from ato.studio.config import LabelConfig
from ato.studio.exports.files import is_task
from ato.studio.exports.labelled import PREFIX
from ato.studio.meta import TaskMeta
from ato.studio.page import topic_line

log = logging.getLogger(__name__)

_NO_META = TaskMeta()


def read_rows(file: Path, text: str | None, encoding: str | None, header: bool) -> Table:
    """The table to import. In a file with one document a line, `text` may name the first line as a header."""
    table = read_table(file, encoding=encoding, header=header)
    return documents_of(table, text).table if text and header and table.names_from == "nowhere" else table


class Layout:
    """Where each column goes. Making one checks that the file suits the config.

    Answers go to `meta`, which no page shows; every other column stays in `data`. `gold` names a column of answers,
    whatever its values.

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
        self._config, self.table = config, table
        coded = coded or Coded()
        self._holds_tasks = _holds_tasks(table, text_roots(config), text)
        if self._holds_tasks:
            data = [row["data"] for row in table.rows]
            table = replace(table, columns=list({name: None for row in data for name in row}), rows=data)
            text, gold = (name and name.removeprefix("data.") for name in (text, gold))
        self._data, self._fields = table, Fields(table, config, text)
        self._unshown = [name for name in table.fields if not self._fields.is_shown(name)]
        self._gold = None if gold is None else self._find_unshown(gold, "--gold")
        self._coded: list[str] = []
        self._hidden: list[str] = []
        self.labels = self._read_labels(coded)
        self.prelabels = self._read_prelabels(coded)

    def file(self) -> ImportedFile:
        """Where `tasks` has put each column."""
        columns = [name for name in self._data.columns if name not in (UNDEFINED, topic_line.KEY)]
        shown = self._fields.columns
        keys = {column: root for root, column in shown.items() if column not in (*shown, *self._hidden)}
        for root, column in shown.items():
            if column != root and root in columns and root not in (*self._hidden, *keys):
                keys[root] = root + SET_ASIDE
                while keys[root] in columns:
                    keys[root] += SET_ASIDE
        return ImportedFile(self.table.path.name, len(self._data.rows), columns, keys)

    def tasks(self, existing: Sequence[Json] = ()) -> list[Json]:
        """One for each row. What the project's `existing` tasks keep from annotators is kept from them here too."""
        hidden, gold = self._answer_columns([TaskMeta.of(task) for task in existing if task.get("meta")])
        self._hidden = hidden
        if open_to_all := [name for name in hidden if name not in self._fields.columns and _is_in_any(existing, name)]:
            log.warning(
                "The project's earlier tasks have %s in their data, where View Task Source shows it. ato changes no "
                "task: to keep it from annotators, import the file under a new --title.",
                listed(open_to_all),
            )
        for root, column in self._fields.columns.items():
            if column != root and root in self._data.columns and root not in hidden:
                log.info(
                    "$%s shows %s, so the column of that name is kept as %s.", root, quoted(column), root + SET_ASIDE
                )
        tasks = [self._task(index, hidden, gold) for index in range(len(self._data.rows))]
        if self._holds_tasks:
            for index, predictions in read_predictions(self.table, self._config).items():
                tasks[index]["predictions"] = predictions
        for index, prediction in self.prelabels.items():
            tasks[index]["predictions"] = [*tasks[index].get("predictions", ()), prediction]
        return tasks

    def _find_unshown(self, name: str, flag: str) -> str:
        column = self._data.find(name.removeprefix("data.") if self._holds_tasks else name, flag)
        if self._fields.is_shown(column):
            raise AtoError(f"{quoted(column)} is shown to annotators. Give {flag} a column that is not.")
        return column

    def _read_labels(self, coded: Coded) -> dict[int, list[list[Json]]]:
        """In a file of tasks, --label may also name the control that the annotations answer."""
        has_annotations = self._holds_tasks and coded.annotations and any(map(is_task, self.table.rows))
        controls = answered_names(self.table) if has_annotations and coded.labels else ()
        names = [
            name
            for name in coded.labels
            if folded(name.removeprefix(PREFIX)) not in controls or self._data.matches(name)
        ]
        columns = list(dict.fromkeys(self._find_unshown(name, "--label") for name in names))
        self._coded += columns
        cells = read_labelled(self._data, columns, self._config, coded.unlabelled, self._bare_tasks)
        annotations = read_annotations(self.table, self._config, coded) if has_annotations else {}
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
        results = read_prelabelled(self._data, column, self._config, coded.unlabelled, self._bare_tasks)
        version = PRELABELS + shortened(column)
        return {row: {"result": self._config.marked(each), "model_version": version} for row, each in results.items()}

    def _answer_columns(self, held: Sequence[TaskMeta]) -> tuple[list[str], str | None]:
        # Labels that are judged against themselves would all be right, and a model's are no gold.
        found = find_answers(self._data, [name for name in self._unshown if name not in self._coded], self._config)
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

    def _bare_tasks(self) -> list[Json]:
        return [{"data": self._fields.data(index)} for index in range(len(self._data.rows))]

    def _task(self, index: int, hidden: list[str], gold: str | None) -> Json:
        row, data = self._data.rows[index], self._fields.data(index, hidden)
        task = {"data": data, "meta": self.table.rows[index].get("meta") if self._holds_tasks else {}}
        answers = {name: value for name in hidden if (value := lookup(row, name)) is not None or name in row}
        theirs = TaskMeta.of(task) if task["meta"] else _NO_META
        known, imported = answers.get(gold, theirs.gold) if gold else theirs.gold, index in self.labels or None
        ours = TaskMeta(known, theirs.hidden | answers, row=index, imported=imported)
        return task | {"meta": ours.over(task["meta"])}


def _holds_tasks(table: Table, text_roots: list[str], text: str | None) -> bool:
    """Whether the rows are tasks, as opposed to rows that have their text beside a column called `data`."""
    beside = set(map(folded, table.columns)) & {folded(name.partition(".")[0]) for name in text_roots}
    is_beside = bool(beside) if text is None else folded(text) in map(folded, table.columns)
    return not is_beside and all(isinstance(row.get("data"), dict) for row in table.rows)


def _is_in_any(tasks: Sequence[Json], name: str) -> bool:
    return any(lookup(task["data"], name) is not None for task in tasks)
