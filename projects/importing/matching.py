"""Which of a file's tasks a project already holds."""

import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import Any

from ato.corpus.tables.names import folded, listed
from ato.corpus.tables.nested import UNDEFINED, lookup
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text
from ato.runtime.fingerprints import fingerprint
from ato.runtime.json_types import Json
from ato.studio.config import LabelConfig
from ato.studio.meta import TaskMeta
from ato.studio.texts import shown_value

log = logging.getLogger(__name__)

ID_NAMES = ("id", "docid", "documentid", "uid", "uuid", "guid")
MOST_NAMED = 20
SET_ASIDE = "_original"
"""Ends the name of a column whose own key went to another."""
_CODE = re.compile(r"[\w-]+")
_folded = lru_cache(maxsize=1024)(folded)

Identity = tuple[str | None, ...]
"""A digest of each shown field and then of the id; None for one that the task does not have."""


def match_rows(
    config: LabelConfig, tasks: list[Json], existing: Iterable[Json], earlier: Collection[int] = ()
) -> dict[int, Json]:
    """The existing task of each row that has one.

    A row is its id and all that the page shows of it; other columns may have been edited since. Copies are counted,
    so a row that the file holds three times and the project twice is added once. A part that either side lacks, such
    as the id, is not compared. Among copies, the `earlier` rows are paired first.
    """
    held_tasks, earlier = list(existing), set(earlier)
    if not held_tasks:
        return {}
    id_name = _id_name(tasks)
    rows = {i: _identity(config, tasks[i], id_name) for i in sorted(range(len(tasks)), key=lambda i: i not in earlier)}
    held = {i: _identity(config, task, id_name) for i, task in enumerate(held_tasks)}
    # Copies may differ in a column that is not shown, and then it matters which of them the project has.
    copies = {identity for identity, count in Counter(rows.values()).items() if count > 1}
    whole_rows = {i: _digest(_columns(tasks[i])) for i, identity in rows.items() if identity in copies}
    whole_held = {i: _digest(_columns(held_tasks[i])) for i, identity in held.items() if identity in copies}
    places = {i: row for i, task in enumerate(held_tasks) if (row := TaskMeta.of(task).row) in (earlier or rows)}
    pairs = _pairs(whole_rows, whole_held, places)
    for row, task in pairs.items():
        del rows[row], held[task]
    pairs |= _strike_pairs(rows, held, places)
    if rows and (overwritten := _before_overwriting(config, held_tasks, held)):
        left = len(rows)
        pairs |= _strike_pairs(rows, overwritten, places)
        if left > len(rows):
            log.warning(
                "%s rows are in the project already, but show another column as their text. ato changes no task: "
                "to have them as the file has them, import it under a new --title.",
                f"{left - len(rows):,}",
            )
    return {row: held_tasks[task] for row, task in pairs.items()}


def tell_of_edits(
    table: Table, tasks: list[Json], existing: list[Json], held: dict[int, Json], has_added: bool
) -> None:
    """Warn where the file has changed in a way that the project, and so its data set, does not follow."""
    changed = {
        row: names
        for row, task in sorted(held.items())
        if (names := _changed_columns(tasks[row]["data"], task["data"] | TaskMeta.of(task).hidden))
    }
    if changed:
        log.warning(
            "%s: the project has other values of %s, or none. ato changes no task, so the data set will have those.",
            table.where(*changed),
            listed(list({name: None for names in changed.values() for name in names})),
        )
    kept, files = {task["id"] for task in held.values()}, {task["id"]: TaskMeta.of(task).file for task in existing}
    votes = Counter(files[key] for key in kept)
    votes.subtract(file for key, file in files.items() if key not in kept)
    if has_added and (left := [key for key, file in files.items() if file and votes[file] > 0 and key not in kept]):
        log.warning(
            "%s no longer has the rows of these tasks: %s. If you corrected their texts, the project now has both "
            "versions: delete the old tasks in Label Studio.",
            table.path,
            ", ".join(map(str, left[:MOST_NAMED])) + f" and {len(left) - MOST_NAMED:,} more" * bool(left[MOST_NAMED:]),
        )


def _changed_columns(data: Json, stored: Json) -> list[str]:
    differing = (name for name, value in data.items() if value != stored.get(name) and not name.startswith("ato_"))
    return [name for name in differing if _spelled(data[name]) != _spelled(stored.get(name))]


def unpacked(value: Any) -> Any:
    """The list or object that a cell spells in JSON, or else the value itself."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value, parse_constant=lambda _: None)
    return value


def _strike_pairs(rows: dict[int, Identity], held: dict[int, Identity], places: Mapping[int, Any]) -> dict[int, int]:
    """Take out each row that has a task, and that task. Those with the most parts in common are paired first."""
    pairs = {}
    kinds = product(_by_parts(rows).items(), _by_parts(held).items())
    for (ours, some_rows), (theirs, some_held) in sorted(kinds, key=lambda kind: -len(kind[0][0] & kind[1][0])):
        common = sorted(ours & theirs)
        row_keys = {i: tuple(rows[i][part] for part in common) for i in some_rows if i in rows}
        held_keys = {i: tuple(held[i][part] for part in common) for i in some_held if i in held}
        for row, task in _pairs(row_keys, held_keys, places).items() if common else ():
            pairs[row] = task
            del rows[row], held[task]
    return pairs


def _by_parts(identities: dict[int, Identity]) -> dict[frozenset[int], list[int]]:
    groups = defaultdict(list)
    for index, identity in identities.items():
        groups[frozenset(part for part, digest in enumerate(identity) if digest)].append(index)
    return groups


def _pairs(rows: Mapping[int, Hashable], held: Mapping[int, Hashable], places: Mapping[int, Any]) -> dict[int, int]:
    """The task of each row. Of several that are alike, it is the one whose place in the file was that row's."""
    pairs, waiting = {}, defaultdict(list)
    for task, key in held.items():
        if (row := places.get(task, -1)) in rows and row not in pairs and rows[row] == key:
            pairs[row] = task
        else:
            waiting[key].append(task)
    return pairs | {row: waiting[key].pop() for row, key in rows.items() if row not in pairs and waiting.get(key)}


def _before_overwriting(config: LabelConfig, tasks: list[Json], held: dict[int, Identity]) -> dict[int, Identity]:
    """Version 0.1 wrote the column that it took for the text over the config's first text, and so does --text."""
    key = next((field.key for field in config.texts if field.tag in ("text", "hypertext")), config.texts[0].key)
    part = config.data_keys.index(key)
    found = {}
    for index, identity in held.items():
        original = lookup(tasks[index]["data"], key + SET_ASIDE)
        if original is not None or identity[:-1].count(identity[part]) > 1:
            found[index] = (*identity[:part], None if original is None else _digest(original), *identity[part + 1 :])
    return found


def _id_name(tasks: list[Json]) -> str | None:
    """A column named as ids are, else the first that holds a different code in every row."""
    columns = list(tasks[0]["data"])
    for name in ID_NAMES:
        if name in map(folded, columns):
            return name
    for column in columns:
        codes = [as_text(task["data"].get(column)) for task in tasks]
        if all(map(_CODE.fullmatch, codes)) and len(set(codes)) == len(codes) > 1:
            return folded(column)
    return None


def _identity(config: LabelConfig, task: Json, id_name: str | None) -> Identity:
    data = task["data"]
    shown = {}
    for field in config.fields:
        is_there = lookup(data, field.root) is not None or (UNDEFINED in data and field.key == config.texts[0].key)
        value = shown_value(data, field.key)
        shown[field.key] = _digest(unpacked(value) if field.is_nested else value) if is_there else None
    code = next((as_text(value).strip() for name, value in data.items() if _folded(name) == id_name), "")
    return (*shown.values(), _digest(code) if code else None)


def _columns(task: Json) -> Json:
    return {_folded(name): value for name, value in (task["data"] | TaskMeta.of(task).hidden).items()}


def _digest(value: Any) -> str:
    return fingerprint(_spelled(value), 12)


def _spelled(value: Any) -> str:
    """Saving a file again changes line ends and stray spaces, and PostgreSQL changes the order of keys."""
    if isinstance(value, dict):
        value = [f"{name}\0{_spelled(value[name])}\0" for name in sorted(value)]
    if not isinstance(value, str):
        value = " ".join(map(_spelled, value)) if isinstance(value, list) else as_text(value)
    return " ".join(value.split())
