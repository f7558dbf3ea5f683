"""The note that an answer is a model's suggestion.

It is a TextArea with no box to type in, which only a prediction can fill. Its first line names the suggestion on the
page. Its second, which is not shown, holds the suggested answers as JSON. Label Studio keeps both in the draft and in
the annotation, so they tell what was suggested even after a reload.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ato.runtime.json_types import Json
from ato.studio.controls.control import is_default, spelled
from ato.studio.controls.registry import BY_TAG

NAME = "ato_suggestion"


def is_marker(item: Json) -> bool:
    return item.get("from_name") == NAME


def marker_for(result: list[Json], to_name: str) -> list[Json]:
    """The marker of a prediction with this result; none if it suggests nothing."""
    items = [item for item in result if not is_marker(item) and not is_default(item)]
    if not items:
        return []
    names = dict.fromkeys(map(_name_of, items))
    kept = [{key: item[key] for key in ("from_name", "value") if key in item} for item in items]
    lines = [f"Suggested by a model: {', '.join(names)}", json.dumps(kept, ensure_ascii=False, separators=(",", ":"))]
    return [{"from_name": NAME, "to_name": to_name, "type": "textarea", "value": {"text": lines}}]


def suggested_items(result: Iterable[Any]) -> list[Json]:
    """The result items that the marker in an annotation tells of, if it has one."""
    for item in result:
        with suppress(AttributeError, KeyError, IndexError, TypeError, ValueError, RecursionError):
            if is_marker(item):
                return [dict(each) for each in json.loads(item["value"]["text"][1])]
    return []


def _name_of(item: Json) -> str:
    kind, value = item.get("type"), item.get("value")
    if kind in BY_TAG and isinstance(value, dict):
        return spelled(BY_TAG[kind].parts(value.get(kind)))
    return "what is marked"
