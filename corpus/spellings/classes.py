"""Classes, one or several to a row."""

import ast
import json
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from typing import Any

from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spellings.column import Column, Reading
from ato.corpus.tables.values import as_text

_LONGEST_LIST = 10_000
_BOOLEANS = dict.fromkeys(("true", "yes", "y"), "true") | dict.fromkeys(("false", "no", "n"), "false")


def _key(name: str) -> str:
    """Case is not a difference, nor is a closing full stop, nor the zeros that a spreadsheet adds to the code 4."""
    key = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"^(-?\d+)[.,]00?$|(?<=\w)\.$", r"\1", key)


def _usual_spellings(counts: Counter[str]) -> dict[str, str]:
    """Each spelling's class, named as it is most often spelled or, in a tie, most plainly."""
    keys = {name: _key(name) for name in counts}
    if set(keys.values()) <= _BOOLEANS.keys():
        keys = {name: _BOOLEANS[key] for name, key in keys.items()}
    usual: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name.casefold() != keys[name])):
        usual.setdefault(keys[name], name)
    return {name: usual[key] for name, key in keys.items()}


def read_single(column: Column) -> Reading:
    for text in column.counts:
        if isinstance(column.originals[text], dict | list):
            raise column.fault(text, "is not one class. Use --kind multi for lists, or give --label a nested key.")
    names = _usual_spellings(column.counts)
    return Reading(Scale(Kind.CLASS, tuple(sorted(set(names.values())))), dict(names), column.originals.__getitem__)


def as_list(text: str) -> list[Any] | None:
    """The items of a list as JSON, pandas or Label Studio's CSV export spells it."""
    if text.startswith(("[", '{"choices"')) and len(text) < _LONGEST_LIST:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                # NumPy prints no commas, and Python would join its items into one string.
                value = parse(text if parse is json.loads else text.replace("' '", "', '"))
                value = value["choices"] if isinstance(value, dict) else value
                return value if isinstance(value, list) else None
    return None


def read_multiple(column: Column, *, split: bool) -> Reading:
    """With `split`, a cell that is not a list holds names between semicolons, bars or commas."""
    lists = {text: as_list(text) for text in column.counts}
    bare = [text for text, items in lists.items() if items is None]
    mark = next((mark for mark in ";|," if any(mark in text for text in bare)), ";")
    counts: Counter[str] = Counter()
    originals, names = {}, {}
    for text, items in lists.items():
        if (items is None and text.startswith(("[", "{"))) or any(
            isinstance(item, dict | list) for item in items or ()
        ):
            raise column.fault(text, 'is not a list of classes. Write it like ["a", "b"].')
        if items is None:
            items = [item.strip() for item in text.split(mark)] if split else [text]
        found = {name: item for item in items if (name := " ".join(as_text(item).split()))}
        originals.update({name: name if isinstance(item, str) else item for name, item in found.items()})
        counts.update(dict.fromkeys(found, column.counts[text]))
        names[text] = list(found)
    if not counts:
        raise column.fault(next(iter(lists)), "names no class, and nor does any other row. Label some rows first.")
    usual = _usual_spellings(counts)
    labels: dict[str, Label] = {text: tuple(sorted({usual[name] for name in found})) for text, found in names.items()}
    is_joined = len(bare) == len(lists)
    is_text = is_joined or any(isinstance(column.originals[text], str) for text in lists.keys() - bare)

    def write(label: tuple[str, ...]) -> Any:
        items = [originals[name] for name in label]
        return mark.join(label) if is_joined else as_text(items) if is_text else items

    return Reading(Scale(Kind.MULTI, tuple(sorted(set(usual.values())))), labels, write)
