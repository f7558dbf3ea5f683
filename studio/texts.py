"""The text that a task shows its annotator."""

from collections.abc import Iterable
from html.parser import HTMLParser
from typing import Any, Self

from ato.corpus.errors import AtoError
from ato.corpus.tables.nested import lookup, task_value
from ato.corpus.tables.values import is_url
from ato.runtime.json_types import Json
from ato.studio.config import EVERY, LINKS_REFUSED, LabelConfig, TextField

_ITEM_KEYS = {"list": ["title", "body", "html"], "chat": ["content"]}
# The last few open tasks of a sound project may happen to be empty.
_ENOUGH_TASKS = 5


def task_text(config: LabelConfig, task: Json) -> str:
    """All of the task's text fields, without markup. An address is no text, so it counts as empty."""
    return "\n".join(text for text in shown_texts(config, task) if not is_url(text))


def read_texts(config: LabelConfig, tasks: Iterable[Json]) -> dict[int, str]:
    """Texts by task id, refusing a project whose tasks hold addresses, or nothing at all, in their place."""
    first = config.require_text()
    texts, links, lacking = {}, 0, 0
    for task in tasks:
        texts[task["id"]] = text = task_text(config, task)
        if not text.strip():
            links += any(map(is_url, shown_texts(config, task)))
            lacking += not any(_pieces(field, shown_value(task.get("data"), field.key)) for field in config.texts)
    if 2 * links > len(texts):
        raise AtoError(LINKS_REFUSED)
    if lacking == len(texts) >= _ENOUGH_TASKS:
        key = f"{first.key}.{EVERY}.{first.turn_key}" if first.tag == "paragraphs" else first.key
        raise AtoError(f"No task has a text under {key!r}, where the label config looks. Correct the config's key.")
    return texts


def shown_texts(config: LabelConfig, task: Json) -> list[str]:
    """One for each text field, addresses included."""
    data = task.get("data")
    return [_plain(field, "\n".join(_pieces(field, shown_value(data, field.key)))) for field in config.texts]


def shown_value(data: Any, key: str) -> Any:
    """What a tag with this key shows of a task's data, or None. In a Repeater it is a list of what each copy shows."""
    start, every, rest = key.partition(f".{EVERY}")
    value = task_value(data, start) if isinstance(data, dict) else lookup(data, start)
    if not every:
        return value
    return [shown_value({"item": item}, f"item{rest}") for item in value] if isinstance(value, list) else None


def _pieces(field: TextField, value: Any) -> list[str]:
    if isinstance(value, dict):
        keys = value if field.tag == "table" else _ITEM_KEYS.get(field.tag, [field.turn_key])
        value = [value.get(key) for key in keys]
    if isinstance(value, list):
        return [piece for item in value for piece in _pieces(field, item)]
    return [] if value is None else [str(value)]


def _plain(field: TextField, text: str) -> str:
    if field.tag not in ("hypertext", "list"):
        return text
    return " ".join(VisibleText().read(text).pieces)


class VisibleText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def read(self, html: str) -> Self:
        self.feed(html)
        self.close()
        return self

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.pieces.append(data)
