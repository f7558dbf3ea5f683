"""Which of a file's tasks a project already holds."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from typing import Any

from ato.corpus.tables.names import folded
from ato.corpus.tables.values import as_text
from ato.runtime.json_types import Json
from ato.studio.config import LabelConfig
from ato.studio.texts import shown_texts

ID_NAMES = ("id", "docid", "documentid", "uid", "uuid", "guid")
_CODE = re.compile(r"[\w-]+")
_folded = lru_cache(maxsize=1024)(folded)


def already_there(config: LabelConfig, tasks: list[Json], existing: Iterable[Json]) -> list[bool]:
    """A document is its id and its text; other columns may have been edited since.

    Copies are counted, so a text that the file holds three times and the project twice is added once. Where either
    side has no id, the text alone decides.
    """
    id_name = _id_name(tasks)
    held = Counter(_identity(config, task, id_name) for task in existing)
    there = [False] * len(tasks)
    if not held:
        return there
    identities = [_identity(config, task, id_name) for task in tasks]
    for index, identity in enumerate(identities):
        there[index] = _take(held, identity)
    by_text = Counter(text for _, text in held.elements())
    for index, (code, text) in enumerate(identities):
        if not there[index] and by_text[text]:
            there[index] = (not code or _take(held, ("", text))) and _take(by_text, text)
    return there


def _take(counts: Counter[Any], key: Any) -> bool:
    if counts[key] < 1:
        return False
    counts[key] -= 1
    return True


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


def _identity(config: LabelConfig, task: Json, id_name: str | None) -> tuple[str, bytes]:
    code = next((as_text(value) for name, value in task["data"].items() if _folded(name) == id_name), "")
    # Saving a file again changes line ends and stray spaces.
    text = " ".join(" ".join(shown_texts(config, task)).split())
    return code.strip(), blake2b(text.encode(errors="replace"), digest_size=16).digest()
