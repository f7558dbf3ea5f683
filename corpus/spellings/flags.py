"""Multi-label answers with a yes or no for every tag: a 0/1 vector, an object, or a column for each tag."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spellings.classes import parsed
from ato.corpus.spellings.column import Column, Reading, Spelling
from ato.corpus.tables.values import as_text

_NO_FOR_YES = {"1": "0", "1.0": "0.0", "1,0": "0,0", "true": "false", "yes": "no", "y": "n", "x": "", "✓": ""}
_NO_FOR_YES["checked"] = "unchecked"
_IS_YES = dict.fromkeys(_NO_FOR_YES, True) | dict.fromkeys(_NO_FOR_YES.values(), False)

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FlagSpelling(Spelling):
    """A yes or a no for each tag, in the order of `tags`.

    Attributes:
        yes: One for all tags, or a dict with each tag's own.
        layout: "list", "object", "columns", or the mark between the flags of a text like 1,0,0.
    """

    tags: list[str]
    no: Any
    yes: Any
    layout: str
    is_text: bool

    def write(self, label: tuple[str, ...]) -> Any:
        yes = self.yes if isinstance(self.yes, dict) else dict.fromkeys(self.tags, self.yes)
        flags = {tag: yes[tag] if tag in label else self.no for tag in self.tags}
        if self.layout not in ("list", "object", "columns"):
            return self.layout.join(flags.values())
        value = list(flags.values()) if self.layout == "list" else flags
        return as_text(value) if self.is_text else value

    @property
    def columns(self) -> list[str]:
        return self.tags if self.layout == "columns" else []


def read_columns(columns: Sequence[Column]) -> tuple[Column, Reading]:
    """The columns as one, and its reading. A row is labelled if any of its cells is filled.

    Survey tools tick a box with its option's name, so that each column holds just one text, or a no.
    """
    ticks = [(column, text) for column in columns for text in column.counts if _is_yes(text)]
    named = [(column, text) for column, text in ticks if text.casefold() not in _IS_YES]
    names = {column.name: column.originals[text] for column, text in named}
    if named and len(names) < len(ticks):
        column, text = named[0]
        raise column.fault(
            text,
            "is not a yes or a no. Several --label columns are the tags of one multi-label answer, "
            "each with 1 or 0. For other labels, give one --label at a time.",
        )
    cells = [[column.originals[text] if text in column.counts else None for text in column.texts] for column in columns]
    tags = [column.name for column in columns]
    rows = [dict(zip(tags, row, strict=True)) if set(row) != {None} else None for row in zip(*cells, strict=True)]
    joined = Column.of(columns[0].table, ", ".join(tags), rows)
    reading = _reading(joined, {text: joined.originals[text] for text in joined.counts}, "columns")
    if None in rows and len(ticks) == sum(len(column.counts) for column in columns):
        _log.warning(
            "The %s rows with no tick count as unlabelled, so the model and its score take every row to need a tag. "
            "Where none applies, put 0 in one of the columns.",
            f"{rows.count(None):,}",
        )
    if not names:
        return joined, reading
    return joined, replace(reading, spelling=FlagSpelling(tags, "", dict.fromkeys(tags, "x") | names, "columns", False))


def read_vectors(column: Column) -> Reading | None:
    """The reading of cells that all hold a flag for each tag, or None. A vector's tags are numbered from 1.

    Beside vectors, `[]` and a vector of nulls are no label.
    """
    flags, layouts = {}, set()
    for text in column.counts:
        value = parsed(text)
        cells = value.values() if isinstance(value, dict) else value
        if cells is not None and all(cell is None for cell in cells):
            continue
        layouts.add("object" if isinstance(value, dict) else "list" if value else text[1:2])
        # 1,0 is a number, so a bare vector has three flags at least.
        if re.fullmatch(r"[01]([,;| ])[01](\1[01])+", text):
            value = list(text[::2])
        if isinstance(value, list):
            value = dict(enumerate(value, 1))
        if not isinstance(value, dict) or not all(as_text(flag).casefold() in _IS_YES for flag in value.values()):
            return None
        flags[text] = {str(tag): flag for tag, flag in value.items()}
    lengths = {len(row) for row in flags.values()}
    # Lists like [0], [1] and [0, 1] hold the codes 0 and 1.
    if len(layouts) != 1 or (layouts != {"object"} and (len(lengths) > 1 or lengths == {1})):
        return None
    return _reading(column, flags, layouts.pop())


def _reading(column: Column, flags: dict[str, dict[str, Any]], layout: str) -> Reading:
    tags = list(dict.fromkeys(tag for row in flags.values() for tag in row))
    labels: dict[str, Label] = {
        text: tuple(sorted(tag for tag, flag in row.items() if _is_yes(flag))) for text, row in flags.items()
    }
    if not any(labels.values()):
        raise column.fault(next(iter(flags)), "names no class, and nor does any other row. Label some rows first.")
    used = Counter(flag for row in flags.values() for flag in row.values() if flag is not None).most_common()
    no, yes = (next((flag for flag, _ in used if _is_yes(flag) is wanted), None) for wanted in (False, True))
    if no is None:
        no = _NO_FOR_YES.get(yes.casefold(), "") if isinstance(yes, str) else False if yes is True else 0
    return Reading(Scale(Kind.MULTI, tuple(tags)), labels, FlagSpelling(tags, no, yes, layout, column.is_text))


def _is_yes(flag: Any) -> bool:
    return _IS_YES.get(as_text(flag).casefold(), True)
