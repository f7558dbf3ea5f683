"""JSON and JSON Lines. One reader serves both, since each is often saved under the other's ending."""

import json
import logging
import re
import sys
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from ato.corpus.errors import AtoError
from ato.corpus.formats import grid, streams
from ato.corpus.tables.names import added_names, listed, names_text, quoted
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import TOO_DEEP, plain
from ato.runtime import limits
from ato.runtime.json_types import Json

_BLOCK = 2**20
_SPACE = re.compile(r"[\s\ufeff]*")

_log = logging.getLogger(__name__)


def _object(pairs: list[tuple[str, Any]]) -> Json:
    # Interned, a million rows share one copy of each key.
    found = {sys.intern(key): value for key, value in pairs}
    if len(found) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise AtoError(f"has the key {quoted(key)} twice. Give each its own name.")
    return found


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_constant=lambda name: None, parse_float=lambda text: plain(float(text))
)


class _Cursor:
    """A place in a JSON text of which only the next block is in memory."""

    def __init__(self, file: TextIO, path: Path) -> None:
        self._file, self._path = file, path
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0

    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def fault(self, text: str) -> AtoError:
        return AtoError(f"{self._path}, line {self.line()} {text}")

    def _extend(self) -> bool:
        self.line()
        rest = self._text[self._at :]
        if len(rest) >= limits.ROW_CHARACTERS:
            raise self.fault(f"starts a row of over {limits.ROW_CHARACTERS:,} characters. Save one document per row.")
        more = self._file.read(min(max(_BLOCK, len(rest)), limits.ROW_CHARACTERS - len(rest)))
        self._text, self._at, self._counted = rest + more, 0, 0
        return bool(more)

    def peek(self) -> str:
        """The next character after any space, or nothing at the end."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._extend():
                return self._text[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self._at += found
        return found

    def value(self) -> Any:
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._text, self._at)
                return value
            except json.JSONDecodeError as error:
                ahead = error.pos - self._at
                may_be_cut = error.msg.startswith("Unterminated") or len(self._text) - error.pos < 20
                if not (may_be_cut and self._extend()):
                    self._at += ahead
                    reason = error.msg.removesuffix(" at").removesuffix(" starting")
                    raise self.fault(
                        f"is not valid JSON ({reason}). Correct it, or give the file the ending of its real format."
                    ) from error
            except AtoError as error:
                raise self.fault(str(error)) from error
            except RecursionError as error:
                raise self.fault(TOO_DEEP) from error
            except ValueError as error:
                raise self.fault("has a number with thousands of digits. Put it in quotes.") from error


def _items(cursor: _Cursor) -> Iterator[tuple[int, Any]]:
    """The items of one list, or values that follow one another."""
    if not cursor.take("["):
        while cursor.peek():
            yield cursor.line(), cursor.value()
        return
    while not cursor.take("]"):
        yield cursor.line(), cursor.value()
        if not cursor.take(",") and cursor.peek() != "]":
            raise cursor.fault('lacks a "," or the closing "]". Correct it, or export the file again.')
    if cursor.peek():
        raise cursor.fault('goes on after the closing "]". Save one list of objects, or one object per line.')


def is_json(lines: Sequence[str]) -> bool:
    """Whether the first lines of a file with another ending start an object, a list of objects or a list of texts."""
    return re.match(r'\s*(?:(?:\[\s*)?\{\s*"[^"]*"\s*:|\[\s*"[^"]*"\s*,)', "".join(lines[:5])) is not None


def stream(source: streams.Input) -> Iterator[tuple[int, Any]]:
    """Each top-level item with the line that it starts on, in bounded memory."""
    with source.text() as file:
        yield from _items(_Cursor(file, source.path))


def read(source: streams.Input) -> Table:
    path = source.path
    items, lines = [], array("q")
    for line, item in stream(source):
        lines.append(line)
        items.append(item)
    if len(items) == 1 and (wrapped := _wrapped(items[0], path)):
        items = wrapped
    if items and all(isinstance(item, list) for item in items):
        return grid.to_table(source, enumerate(items, 1), is_sheet=True)
    has_own_lines = len(items) == len(lines) and all(map(int.__lt__, lines, lines[1:]))
    table = Table(path, [], items, lines, "line") if has_own_lines else Table(path, [], items)
    columns: Json = {}
    for index, item in enumerate(items):
        if isinstance(item, str):
            items[index] = {"text": item}
        elif not isinstance(item, dict):
            raise AtoError(f'{table.where(index)} is not an object. Write each row like {{"text": "..."}}.')
        columns.update(items[index])
    table.columns = list(columns)
    return table


def _wrapped(item: Any, path: Path) -> list[Any] | None:
    """The rows inside a file's only object, unless that is one document or task."""
    if not isinstance(item, dict) or isinstance(item.get("text"), str) or isinstance(item.get("data"), dict):
        return None
    parts = list(item.values())
    lists = {key: part for key, part in item.items() if isinstance(part, list) and part and isinstance(part[0], dict)}
    if len(lists) == 1:  # {"total": 2, "tasks": [{...}, {...}]}
        (rows,) = lists.values()
        is_document = names_text(list(item)) and not names_text(list(rows[0])) and "data" not in rows[0]
        return None if is_document else rows
    if len(lists) > 1 and not names_text(list(item)):  # {"train": [{...}], "test": [{...}]}
        keys = [set(part[0]) for part in lists.values()]
        if all(map(max(keys, key=len).issuperset, keys)):
            return _stacked(lists, path)
    if "columns" in item and isinstance(item.get("data"), list):  # pandas' "split"
        return [item["columns"], *item["data"]]
    if parts and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):  # {"text": ["a", "b"]}
        return [dict(zip(item, cells, strict=True)) for cells in zip(*parts, strict=True)]
    if not names_text(list(item)) and (found := {key: part for key, part in item.items() if isinstance(part, list)}):
        if len(found) == len(item) and all(isinstance(text, str) for part in parts for text in part):  # {"spam": ["a"]}
            return _stacked(found, path)
        if len(found) == len(item) or (len(lists) > 1 and not any(" " in part for part in parts if type(part) is str)):
            raise AtoError(
                f"{path} holds several lists of different things: {listed(list(found))}. "
                "Save the one with the documents as a file of its own."
            )
    if len(parts) > 1 and all(map(str.isdecimal, item)) and all(isinstance(part, str | None) for part in parts):
        return [{"id": key, "text": part} for key, part in item.items()]  # pandas' Series
    if not parts or not all(isinstance(part, dict) for part in parts):
        return None
    if all(part.keys() == parts[0].keys() for part in parts) and all(map(str.isdecimal, parts[0])):  # pandas' default
        return [{column: part[index] for column, part in item.items()} for index in parts[0]]
    if len(parts) > 1 and all(part.keys() & parts[0].keys() for part in parts):  # {"a1": {...}, "a2": {...}}
        return [{"key" if "id" in part else "id": key} | part for key, part in item.items()]
    return None


def _stacked(lists: dict[str, list[Any]], path: Path) -> list[Json]:
    """The items of all the lists, each with the name of its own."""
    rows = [(key, item if isinstance(item, dict) else {"text": item}) for key, part in lists.items() for item in part]
    column = added_names(["split"], list({name for _, row in rows for name in row}))["split"]
    _log.info("%s: the lists %s are read as one, and the column %s tells them apart.", path, listed([*lists]), column)
    return [row | {column: key} for key, row in rows]


def write(file: BinaryIO, path: Path, columns: Sequence[str], rows: Iterable[Json]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
    objects = (encode({column: plain(row[column]) for column in columns if column in row}) for row in rows)
    with streams.writing_text(file, path) as text:
        if path.name.lower().removesuffix(".gz").endswith(".json"):
            text.write("[")
            text.writelines(f"{',' * (index > 0)}\n{item}" for index, item in enumerate(objects))
            text.write("\n]\n")
        else:
            text.writelines(f"{item}\n" for item in objects)
