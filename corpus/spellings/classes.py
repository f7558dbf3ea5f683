"""Classes, one or several to a row."""

import ast
import json
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spellings import numerals
from ato.corpus.spellings.column import Column, Reading, Spelling
from ato.corpus.tables.values import as_text, plain

_LONGEST_LIST = 10_000
_CODE_MARK = r" ?[;|,] ?| "
_LEAST_LISTS = 5
_LEAST_SHARE_OF_LISTS = 0.05
_BOOLEANS = dict.fromkeys(("true", "yes", "y"), "true") | dict.fromkeys(("false", "no", "n"), "false")


def _key(name: str) -> str:
    """Case is not a difference, nor is a closing full stop, nor the zeros that a spreadsheet adds to the code 4."""
    key = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"^(-?\d+)[.,]00?$|(?<=\w)\.$", r"\1", key)


def usual_spellings(counts: Counter[str]) -> dict[str, str]:
    """Each spelling's class, named as it is most often spelled or, in a tie, most plainly."""
    keys = {name: _key(name) for name in counts}
    if set(keys.values()) <= _BOOLEANS.keys():
        keys = {name: _BOOLEANS[key] for name, key in keys.items()}
    usual: dict[str, str] = {}
    for name in sorted(counts, key=lambda name: (-counts[name], name.casefold() != keys[name])):
        usual.setdefault(keys[name], name)
    return {name: usual[key] for name, key in keys.items()}


@dataclass(frozen=True)
class ClassSpelling(Spelling):
    """Each class's value in the type that the file gave it."""

    originals: dict[str, Any]

    def write(self, label: str) -> Any:
        return self.originals.get(label, label)


@dataclass(frozen=True)
class ListSpelling(Spelling):
    """Several classes: between marks, or else as a list, which may be JSON text."""

    originals: dict[str, Any]
    mark: str
    is_text: bool

    def write(self, label: tuple[str, ...]) -> Any:
        names = sorted(label, key=int) if all(name.isdecimal() for name in label) else label
        items = [self.originals.get(name, name) for name in names]
        return self.mark.join(names) if self.mark else as_text(items) if self.is_text else items


def read_single(column: Column) -> Reading:
    for text in column.counts:
        if isinstance(column.originals[text], dict | list):
            raise column.fault(text, "is not one class. Use --kind multi for lists, or give --label a nested key.")
    names = usual_spellings(column.counts)
    originals = {name: column.originals[name] for name in sorted(set(names.values()))}
    return Reading(Scale(Kind.CLASS, tuple(originals), open=True), dict(names), ClassSpelling(originals))


def parsed(text: str) -> Any:
    """The list or object that a text spells as JSON, pandas or NumPy would, or None."""
    if text.startswith(("[", "{")) and len(text) < _LONGEST_LIST:
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            # NumPy prints no commas, and Python would join its items into one string.
            value = ast.literal_eval(re.sub(r"(?<=[\d.]) (?=\d[\d. ]*\]$)", ", ", text).replace("' '", "', '"))
            return plain(value) if isinstance(value, list | dict) else None
    return None


def as_list(text: str) -> list[Any] | None:
    return value if isinstance(value := parsed(text), list) else None


def are_lists_of_codes(column: Column) -> bool:
    """Whether cells like 2;14 or 2,14 list whole-number codes.

    2,14 is also a decimal. It is a list if no cell repeats a code, and the codes after commas also begin other cells.
    """
    if not all(re.fullmatch(r"[\d;|, ]+", text) for text in column.counts):
        return False
    lists = {text: re.split(_CODE_MARK, text) for text in column.counts}
    several = {text: codes for text, codes in lists.items() if len(codes) > 1}
    if not several or not all(re.fullmatch(r"0|[1-9]\d*", code) for codes in lists.values() for code in codes):
        return False
    if any(len(set(codes)) < len(codes) for codes in several.values()):
        return False
    firsts = {codes[0] for codes in lists.values()}
    later = Counter(code for text, codes in several.items() for code in codes[1:] * column.counts[text])
    recurring = sum(later[code] for code in firsts) / later.total()
    if not any(map(numerals.readings, several)):
        # One 4;5 among ratings is a slip.
        return column.share(several.__contains__) >= _LEAST_SHARE_OF_LISTS
    return len(later) > 1 and recurring >= 0.5 and later.total() >= _LEAST_LISTS


def joins_classes(column: Column) -> str | None:
    """A cell like "a; b", if other cells have a and b by themselves."""
    parts = {text: [part.strip() for part in re.split("[;|,]", text)] for text in column.counts}
    return next((text for text, found in parts.items() if len(found) > 1 and all(map(parts.get, found))), None)


def read_multiple(column: Column, *, split: bool) -> Reading:
    """With `split`, a cell that is not a list holds names between semicolons, bars or commas, or codes with spaces."""
    lists = {text: as_list(text) for text in column.counts}
    bare = [text for text, items in lists.items() if items is None]
    marks = ";|, " if all(re.fullmatch(r"[\d ]+", text) for text in bare) else ";|,"
    mark = next((mark for mark in marks if any(mark in text for text in bare)), ";")
    counts: Counter[str] = Counter()
    originals, names = {}, {}
    for text, items in lists.items():
        if (items is None and text.startswith(("[", "{"))) or any(
            isinstance(item, dict | list) for item in items or ()
        ):
            raise column.fault(text, 'is not a list of classes. Write it like ["a", "b"].')
        if items and all(item in (0, 1, None) for item in items) and len(set(items)) < len(items):
            raise column.fault(text, "is a 0/1 vector, but not every row has one of this length. Make them all alike.")
        if items is None:
            items = [item.strip() for item in text.split(mark)] if split else [text]
        found = {name: item for item in items if (name := " ".join(as_text(item).split()))}
        originals.update({name: name if isinstance(item, str) else item for name, item in found.items()})
        counts.update(dict.fromkeys(found, column.counts[text]))
        names[text] = list(found)
    if not counts:
        raise column.fault(next(iter(lists)), "names no class, and nor does any other row. Label some rows first.")
    usual = usual_spellings(counts)
    labels: dict[str, Label] = {text: tuple(sorted({usual[name] for name in found})) for text, found in names.items()}
    is_text = any(isinstance(column.originals[text], str) for text in lists.keys() - bare)
    originals = {name: originals[name] for name in sorted(set(usual.values()))}
    spelling = ListSpelling(originals, mark if len(bare) == len(lists) else "", is_text)
    return Reading(Scale(Kind.MULTI, tuple(originals)), labels, spelling)
