"""The classes that a team labels with, and what it has written down about each."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Scale
from ato.corpus.spellings.classes import as_list
from ato.corpus.tables.codebooks import read_rows
from ato.corpus.tables.names import quoted
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text
from ato.runtime import limits

STEP = " > "


@dataclass(frozen=True)
class Entry:
    """One class, or one group of classes.

    Attributes:
        parents: The names of the groups that it is in, the widest first.
        label: What an answer holds. Unless given, it is the name, or the path where several classes share a name.
    """

    name: str
    code: str = ""
    description: str = ""
    examples: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()
    label: str = ""

    @property
    def parent(self) -> str:
        return self.parents[-1] if self.parents else ""

    @property
    def path(self) -> tuple[str, ...]:
        return (*self.parents, self.name)


@dataclass(frozen=True)
class Codebook:
    """Build one with `of`, `from_names` or `read_codebook`.

    Attributes:
        classes: What can be chosen, in the codebook's order.
        groups: The parents that have an entry of their own. They cannot be chosen.
    """

    classes: tuple[Entry, ...]
    groups: tuple[Entry, ...] = ()

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> Self:
        """An entry that another names as its parent is a group."""
        entries = list(entries)
        above = {entry.parents[:depth] for entry in entries for depth in range(1, len(entry.path))}
        classes = [entry for entry in entries if entry.path not in above]
        uses = Counter(_key(entry.name) for entry in classes)
        labels = [
            entry.label or (entry.name if uses[_key(entry.name)] == 1 else STEP.join(entry.path)) for entry in classes
        ]
        return cls(
            tuple(replace(entry, label=label) for entry, label in zip(classes, labels, strict=True)),
            tuple(entry for entry in entries if entry.path in above),
        )

    @classmethod
    def from_names(cls, names: Iterable[str]) -> Self:
        return cls.of(Entry(name) for name in dict.fromkeys(names))

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(entry.label for entry in self.classes)

    def scale(self, multi: bool = False) -> Scale:
        return Scale(Kind.MULTI if multi else Kind.CLASS, self.labels)

    def find(self, cell: Any) -> Entry | None:
        """The one class that a cell spells by its label, name, code or path, in any letter case or spacing."""
        text = as_text(cell).strip()
        for spelling, index in zip((text, _key(text)), self._indices, strict=True):
            if found := index.get(spelling):
                return found[0] if len(found) == 1 else None
        return None

    def find_all(self, cell: Any) -> tuple[list[Entry], list[str]]:
        """The classes that a cell spells or lists, and its parts that are no class. A name may hold a comma itself."""
        if whole := self.find(cell):
            return [whole], []
        text = as_text(cell).strip()
        parts = as_list(text)
        if parts is None:
            mark = next((mark for mark in ";|\n," if mark in text), ";")
            parts = self._joined(text.split(mark), mark)
        found = {part: self.find(part) for part in map(as_text, parts) if part.strip()}
        unknown = [part.strip() for part, entry in found.items() if not entry]
        return list(dict.fromkeys(filter(None, found.values()))), unknown

    def _joined(self, pieces: list[str], mark: str) -> list[str]:
        """Pieces put together again wherever that gives a class, the longest first."""
        longest = 1 + self._most_marks
        parts, start = [], 0
        while start < len(pieces):
            runs = (mark.join(pieces[start:end]) for end in range(min(start + longest, len(pieces)), start, -1))
            parts.append(next(filter(self.find, runs), pieces[start]))
            start += parts[-1].count(mark) + 1
        return parts

    @cached_property
    def _most_marks(self) -> int:
        return max((len(re.findall("[,;|]", STEP.join(entry.path))) for entry in self.classes), default=0)

    @cached_property
    def _indices(self) -> list[dict[str, list[Entry]]]:
        """By exact and by loose spelling. A label wins over another class's code, and a code over a name."""
        indices = []
        for spell in (str, _key):
            index: dict[str, list[Entry]] = {}
            for column in zip(*map(_spellings, self.classes), strict=True):
                found = defaultdict(list)
                for entry, spelling in zip(self.classes, column, strict=True):
                    if spelling:
                        found[spell(spelling)].append(entry)
                index = found | index
            indices.append(dict(index))
        return indices


def read_codebook(path: Path | str | Table) -> Codebook:
    """A table with a name, and perhaps a code, a description, examples and a parent; or a name on each line."""
    source, name = (path, path.path) if isinstance(path, Table) else (Path(path), path)
    return checked_codebook([(where, Entry(**fields)) for where, fields in read_rows(source)], str(name))


def checked_codebook(rows: list[tuple[str, Entry]], source: str) -> Codebook:
    """The codebook of entries as people type them, each after the place where it is found.

    A parent may be given by its name or its code, or in the name, as "Parent > Name". Rows of one class are joined.
    """
    if len(rows) > limits.CLASSES:
        raise AtoError(f"{source} has more than {limits.CLASSES:,} classes. Give a list of classes, not of documents.")
    entries: dict[tuple[str, ...], Entry] = {}
    codes: dict[tuple[tuple[str, ...], str], Entry] = {}
    for where, entry in _with_ancestors(rows):
        key = tuple(map(_key, entry.path))
        if first := entries.get(key):
            if first.code and entry.code and _key(first.code) != _key(entry.code):
                raise AtoError(
                    f"{where}: {quoted(entry.name)} has the codes {quoted(first.code)} and {quoted(entry.code)}. "
                    "Give each class a name of its own."
                )
            described = " ".join(dict.fromkeys(filter(None, (first.description, entry.description))))
            examples = tuple(dict.fromkeys(first.examples + entry.examples))
            entry = replace(first, code=first.code or entry.code, description=described, examples=examples)
        entries[key] = entry
        if entry.code and (other := codes.setdefault((key[:-1], _key(entry.code)), entry)).name != entry.name:
            raise AtoError(
                f"{where}: the code {quoted(entry.code)} stands for both {quoted(other.name)} and "
                f"{quoted(entry.name)}. Give each class a code of its own."
            )
    if not entries:
        raise AtoError(f"{source} names no class. Give at least one.")
    return Codebook.of(entries.values())


def _with_ancestors(rows: list[tuple[str, Entry]]) -> list[tuple[str, Entry]]:
    """Each entry with all its parents, spelled as they first are. It comes with at most the nearest one."""
    # A top-level row is the likelier parent, where a class below it has the same name.
    ranked = sorted((entry for _, entry in rows), key=lambda entry: not entry.parents)
    known = {_key(entry.name): entry for entry in ranked} | {_key(entry.code): entry for entry in ranked if entry.code}
    spelled: dict[str, str] = {}

    def path_of(entry: Entry, where: str, below: tuple[Entry, ...]) -> tuple[str, ...]:
        if entry in below or len(below) > limits.NESTING:
            raise AtoError(f"{where}: the parents of {quoted(below[0].name)} go round in a circle. Remove one.")
        above = known.get(_key(entry.parent)) if entry.parents else None
        # "Other" under "Other" is in a group of that name, not in itself.
        is_row = above is not None and _key(above.parent) != _key(entry.parent)
        start = path_of(above, where, (*below, entry)) if above and is_row else _steps(entry.parent)
        return (*(spelled.setdefault(_key(step), step) for step in start), *_steps(entry.name))

    paths = [path_of(entry, where, ()) for where, entry in rows]
    return [
        (where, replace(entry, name=path[-1], parents=path[:-1]))
        for (where, entry), path in zip(rows, paths, strict=True)
    ]


def _steps(name: str) -> tuple[str, ...]:
    """The sign in "age > 65" is part of the name."""
    return tuple(filter(None, re.split(rf"{STEP}(?=[^\W\d])", name)))


def _spellings(entry: Entry) -> tuple[str, ...]:
    both = f"{entry.code} {entry.name}", f"{entry.name} {entry.code}"
    return entry.label, entry.code, entry.name, STEP.join(entry.path), *(text * bool(entry.code) for text in both)


def _key(text: str) -> str:
    """Without case, spacing and the punctuation between words. A spreadsheet saves the code 04 as 4 or 4.0."""
    key = unicodedata.normalize("NFKC", text).casefold().strip().replace("\N{MINUS SIGN}", "-")
    if number := re.fullmatch(r"(?:\+|(-))?0*(\d+)(?:[.,]00?)?", key):
        return (number[1] or "") + number[2]
    key = re.sub(r"(?<=\w)\.$", "", key)
    key = re.sub(r"(?<=\d)[\s_\-–—:/]+(?=\d)", "\0", key)
    key = re.sub(r"[\s_\u200b\ufeff'’\"“”()]+", "", key)
    return re.sub(r"(?<=\w)(?:[-–—:/>,]+|\.(?!\d))(?=\w)", "", key) or text
