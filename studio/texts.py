"""The text that a task shows its annotator."""

from collections.abc import Iterable
from html.parser import HTMLParser
from typing import Any

from ato.corpus.errors import AtoError
from ato.corpus.tables.links import is_url
from ato.corpus.tables.nested import task_value
from ato.runtime.json_types import Json
from ato.studio.config import LINKS_REFUSED, LabelConfig, TextField


def task_text(config: LabelConfig, task: Json) -> str:
    """All of the task's text fields, without markup. An address is no text, so it counts as empty."""
    return "\n".join(text for text in shown_texts(config, task) if not is_url(text))


def read_texts(config: LabelConfig, tasks: Iterable[Json]) -> dict[int, str]:
    """Texts by task id, refusing a project whose tasks hold addresses in their place."""
    config.require_text()
    texts, links = {}, 0
    for task in tasks:
        texts[task["id"]] = text = task_text(config, task)
        links += not text and any(map(is_url, shown_texts(config, task)))
    if 2 * links > len(texts):
        raise AtoError(LINKS_REFUSED)
    return texts


def shown_texts(config: LabelConfig, task: Json) -> list[str]:
    """One for each text field, addresses included."""
    data = task.get("data")
    return [_plain(field, task_value(data, field.key)) for field in config.texts] if isinstance(data, dict) else []


def _plain(field: TextField, value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(_plain(field, item) for item in value)
    if isinstance(value, dict):
        return _plain(field, value.get(field.turn_key))
    text = "" if value is None else str(value)
    if field.tag != "hypertext":
        return text
    reader = _VisibleText()
    reader.feed(text)
    reader.close()
    return " ".join(reader.pieces)


class _VisibleText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.pieces.append(data)
