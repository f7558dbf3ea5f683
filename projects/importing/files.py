"""Which row of which file each task is, so that the user's table can be written again as they had it."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

from ato.corpus.tables.nested import lookup
from ato.runtime.fingerprints import fingerprint
from ato.runtime.json_types import Json
from ato.studio.api.client import Project, Studio
from ato.studio.api.records import read_record, record_names, write_record
from ato.studio.meta import TaskMeta

RECORD = "file "
FORMAT = 1


@dataclass(frozen=True)
class ImportedFile:
    """`keys` has the key in a task's data of each column that is not under its own name.

    It `overlaps` if the project held some of its rows from elsewhere, as for a new version of a file.
    """

    name: str
    rows: int
    columns: list[str]
    keys: dict[str, str]
    overlaps: bool = False

    def row_of(self, task: Json) -> Json:
        hidden = TaskMeta.of(task).hidden
        row = {name: hidden.get(name, lookup(task["data"], self.keys.get(name, name))) for name in self.columns}
        for name in hidden:
            if name not in row and name.partition(".")[0] in row:
                row = _with(row, name.split("."), hidden[name])
        return row


@dataclass(frozen=True)
class ImportedFiles:
    """Those of one project, by the key that their tasks have in `TaskMeta.file`."""

    files: Mapping[str, ImportedFile]

    @classmethod
    def read(cls, studio: Studio, project: Project) -> Self:
        names = [name for name in record_names(studio, project) if name.startswith(RECORD)]
        records = {name.removeprefix(RECORD): read_record(studio, project, name) for name in names}
        return cls({key: ImportedFile(**each["file"]) for key, each in records.items() if each.get("format") == FORMAT})

    def rows_left_out(self, tasks: Sequence[Json]) -> int:
        """As by a budget. Where files overlap it is the least that it can be."""
        held = Counter(TaskMeta.of(task).file for task in tasks)
        files = [(file, held[key]) for key, file in self.files.items() if held[key]]
        if any(file.overlaps for file, _ in files):
            return max(0, *(file.rows - len(tasks) for file, _ in files))
        return sum(max(file.rows - count, 0) for file, count in files)

    def table(self, tasks: Iterable[Json]) -> tuple[list[str], list[Json], list[Json]]:
        """The columns, a row for each task, and the tasks, all in the user's order. Tasks need id, data and meta.

        Files follow each other as they were imported. Tasks that came another way are in the order of their ids.
        """
        groups: dict[str | None, list[Json]] = {}
        for task in sorted(tasks, key=lambda task: task["id"]):
            key = TaskMeta.of(task).file
            groups.setdefault(key if key in self.files else None, []).append(task)
        rows: list[Json] = []
        ordered: list[Json] = []
        for key, group in groups.items():
            if key is not None:
                group.sort(key=lambda task: TaskMeta.of(task).row or 0)
            ordered += group
            rows += map(_as_it_is if key is None else self.files[key].row_of, group)
        columns = list({name: None for row in rows for name in row})
        return columns, [row if len(row) == len(columns) else dict.fromkeys(columns) | row for row in rows], ordered


def note_file(
    studio: Studio,
    project: Project,
    file: ImportedFile,
    new: Sequence[Json],
    held: Mapping[int, Json],
    existing: Sequence[Json],
) -> None:
    """Record the file, and name it in its `new` tasks. `held` has the `existing` task of each row that has one.

    A file is one that was imported before if most rows of that have kept their places, as when more are added below.
    """
    votes: Counter[str | None] = Counter()
    places = {task["id"]: row for row, task in held.items()}
    for task in existing if held else ():
        meta = TaskMeta.of(task)
        votes[meta.file] += 1 if meta.row == places.get(task["id"]) else -1
    key = next((name for name, lead in votes.most_common() if name and lead > 0), None)
    before = read_record(studio, project, RECORD + key).get("file") if key else None
    if key and before and before["keys"] == file.keys:
        file = replace(file, columns=list(dict.fromkeys([*file.columns, *before["columns"]])))
    else:
        key = fingerprint((file, new[0]["data"]))
    file = replace(file, overlaps=any(TaskMeta.of(task).file != key for task in held.values()))
    if before != asdict(file):
        write_record(studio, project, RECORD + key, {"format": FORMAT, "file": asdict(file)})
    for task in new:
        TaskMeta.update(task, file=key)


def _as_it_is(task: Json) -> Json:
    return {name: value for name, value in task["data"].items() if not name.startswith("ato_")} | {
        name: value for name, value in TaskMeta.of(task).hidden.items() if name not in task["data"]
    }


def _with(data: object, steps: Sequence[str], value: object) -> Json:
    data = data if isinstance(data, dict) else {}
    return data | {steps[0]: _with(data.get(steps[0]), steps[1:], value) if steps[1:] else value}
