"""Values under nested keys, named with dots as Label Studio names them."""

from collections.abc import Iterator, Mapping
from typing import Any

UNDEFINED = "$undefined$"
"""Where Label Studio keeps a text that was imported before the project had a label config."""


def lookup(data: Any, key: str) -> Any:
    """The value under `key`, which may be dotted (`review.body`, `turns.0`), or None."""
    if isinstance(data, list):
        head, dot, rest = key.partition(".")
        item = data[int(head)] if head.isdecimal() and int(head) < len(data) else None
        return lookup(item, rest) if dot else item
    if not isinstance(data, dict):
        return None
    if key in data:
        return data[key]
    # A key may hold dots of its own, so each dot is tried as the step down.
    cut = key.find(".")
    while cut >= 0:
        if key[:cut] in data and (value := lookup(data[key[:cut]], key[cut + 1 :])) is not None:
            return value
        cut = key.find(".", cut + 1)
    return None


def task_value(data: Mapping[str, Any], key: str) -> Any:
    """What a tag with `value="$key"` shows of a task's data, or None."""
    value = lookup(data, key)
    return data.get(UNDEFINED) if value is None else value


def dotted_keys(data: Mapping[str, Any]) -> Iterator[str]:
    """The name of every value that is not itself an object."""
    for key, value in data.items():
        if isinstance(value, dict):
            yield from (f"{key}.{inner}" for inner in dotted_keys(value))
        else:
            yield key
