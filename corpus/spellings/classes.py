"""Classes, one or several to a row."""

import ast
import json
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spellings import numerals
from ato.corpus.spellings.column import Column, Reading, Spelling
from ato.corpus.tables.names import listed
from ato.corpus.tables.values import as_text, plain

_LONGEST_LIST = 10_000
_CODE_MARK = r" ?[;|,] ?| "
_LEAST_LISTS = 5
_LEAST_TO_JOIN = 3
_LEAST_SHARE_OF_LISTS = 0.05
_BOOLEANS = dict.fromkeys(("true", "yes", "y"), "true") | dict.fromkeys(("false", "no", "n"), "false")

_log = logging.getLogger(__name__)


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
    """The list or object that a text spells as JSON, Python, NumPy or R would, or None."""
    if text in ("set()", "character(0)"):
        return []
    if text.startswith(("[", "{", "(", "c(")) and len(text) < _LONGEST_LIST:
        with suppress(ValueError, RecursionError):
            return json.loads(text)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            # NumPy prints no commas, and Python would join its items into one string.
            text = re.sub(r"(?<=[\d.]) (?=\d[\d. ]*\]$)", ", ", text).replace("' '", "', '")
            value = ast.literal_eval(text.removeprefix("c"))
            value = sorted(value, key=str) if isinstance(value, set) else value
            return plain(value) if isinstance(value, list | tuple | dict) else None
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


def usual_mark(cells: Iterable[str], marks: str = ";|,") -> str:
    """The first of `marks` that any cell has, with the space that mostly follows it."""
    text = "\n".join(cells)
    mark = next((mark for mark in marks if mark in text), ";")
    return next((one for one in (f" {mark} ", f"{mark} ") if 2 * text.count(one) > text.count(mark)), mark)


def _split(counts: dict[str, int], mark: str) -> dict[str, list[str]]:
    """Each cell's names. Another mark splits too where it stands between names that other cells have."""
    cells = {text: [name.strip() for name in text.split(mark.strip() or mark)] for text in counts}
    known = {_key(name) for names in cells.values() for name in names}

    def parts(name: str) -> list[str]:
        found = re.split(" ?[;|,] ?", name)
        return found if known.issuperset(map(_key, found)) else [name]

    cells = {text: [part for name in names for part in parts(name)] for text, names in cells.items()}
    return _rejoined(cells, counts) if mark == ", " else cells


def _rejoined(cells: dict[str, list[str]], counts: dict[str, int]) -> dict[str, list[str]]:
    """Forms put commas between options that may hold commas. Pieces that never occur apart are one option."""
    uses = Counter(name for text, names in cells.items() for name in names * counts[text])
    pairs = Counter(pair for text, names in cells.items() for pair in [*pairwise(names)] * counts[text])
    joined: dict[str, list[str]] = {}
    for text, names in cells.items():
        joined[text] = names[:1]
        for one, other in pairwise(names):
            if uses[one] == pairs[one, other] == uses[other] >= _LEAST_TO_JOIN and not other.isdecimal():
                joined[text][-1] += f", {other}"
            else:
                joined[text].append(other)
    if options := sorted({name for names in joined.values() for name in names} - uses.keys()):
        _log.warning(
            "Each is read as one name, as its pieces never occur apart: %s. --codebook settles it.", listed(options)
        )
    return joined


def read_multiple(column: Column, *, split: bool) -> Reading:
    """With `split`, a cell that is not a list holds names between semicolons, bars or commas, or codes with spaces."""
    lists = {text: as_list(text) for text in column.counts}
    bare = {text: column.counts[text] for text, items in lists.items() if items is None}
    mark = usual_mark(bare, ";|, " if all(re.fullmatch(r"[\d ]+", text) for text in bare) else ";|,")
    parts = _split(bare, mark) if split else {}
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
            items = parts.get(text, [text])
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
