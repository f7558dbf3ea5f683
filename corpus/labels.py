"""The labels in a column, and the scale that they imply."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spellings import classes, dates, numerals, quantities
from ato.corpus.spellings.column import Column, Reading
from ato.corpus.tables.names import listed, quoted
from ato.corpus.tables.table import Table

_NO_LABEL = frozenset(
    {"n/a", "n.a.", "na", "nan", "nat", "null", "<na>", "#n/a", "\\n", "-", "--", "–", "—", "?", ".", "(blank)"}
    | {"unlabelled", "unlabeled", "#value!", "#ref!", "#div/0!"}
)
# These may well be classes, but are never numbers or dates.
_NO_QUANTITY = frozenset({"none", "nil", "unknown", "missing", "tbd", "todo"})
_MOSTLY = 0.7

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labels:
    """One label, or None, for each row.

    Attributes:
        write: Gives a label the column's own type and spelling.
        write_estimate: The same for an expected value, which need not be a valid label.
    """

    column: str
    scale: Scale
    values: list[Label | None]
    write: Callable[[Any], Any]
    write_estimate: Callable[[float], Any]


def read_labels(table: Table, column: str, kind: Kind | str | None = None) -> Labels:
    """Read a column that may be partly filled. `kind` overrides what its values suggest."""
    if kind is not None and kind not in list(Kind):
        raise AtoError(f"{quoted(kind)} is not a kind of label. Give --kind one of: {', '.join(Kind)}.")
    cells = Column.of(table, table.find(column, "--label"))
    filled = cells.without(_NO_LABEL - _classes_in_disguise(cells))
    measured = filled.without(_NO_QUANTITY)
    if not filled.counts:
        raise AtoError(f"The column {quoted(cells.name)} of {table.path} has no labels. Label some rows first.")
    reading = _read(filled, measured, Kind(kind) if kind else None)
    if unread := [text for text in cells.counts if text not in reading.labels]:
        _log.info("In the column %s, these count as no label: %s.", quoted(cells.name), listed(unread))
    values = [reading.labels.get(text) for text in cells.texts]
    return Labels(cells.name, reading.scale, values, reading.write, reading.write_estimate)


def _classes_in_disguise(cells: Column) -> set[str]:
    """Beside EU and AS, NA is a place; beside a plus, a minus is a verdict."""
    if len(cells.counts) > 2 and all(re.fullmatch("[A-Z]{2}", text) for text in cells.counts):
        return {"na"}
    return {"-", "--"} if "+" in cells.counts else set()


def _read(filled: Column, measured: Column, kind: Kind | None) -> Reading:
    kind_or_guess = kind or _guess(filled, measured)
    if kind_or_guess is Kind.CLASS:
        return classes.read_single(filled)
    if kind_or_guess is Kind.MULTI:
        return classes.read_multiple(filled, split=kind is not None)
    if not measured.counts:
        raise filled.fault(next(iter(filled.counts)), f"is not a {kind}. Give another --kind.")
    return quantities.read_dates(measured) if kind_or_guess is Kind.DATE else quantities.read_numbers(measured, kind)


def _guess(filled: Column, measured: Column) -> Kind:
    """A column of mostly numbers is one of numbers, so that a typing slip is reported and not made a class."""
    if any(classes.as_list(text) is not None for text in filled.counts):
        return Kind.MULTI
    if _are_dates_in_digits(measured):
        return Kind.DATE
    bare = quantities.without_unit(measured)
    if measured.share(lambda text: numerals.readings(bare[text])) >= _MOSTLY:
        return Kind.CLASS if any(re.fullmatch(r"0\d+", text) for text in measured.counts) else Kind.NUMBER
    return Kind.DATE if measured.share(dates.looks_like_date) >= _MOSTLY else Kind.CLASS


def _are_dates_in_digits(cells: Column) -> bool:
    """20240131 or, in a column that says it holds dates, a spreadsheet's 45322."""
    if (
        re.search(r"(?<![a-z])(date|datum)(?![a-z])", cells.name.lower())
        and cells.share(quantities.is_serial_date) == 1
    ):
        return True
    return cells.share(lambda text: re.fullmatch(r"[12]\d{7}", text) and dates.looks_like_date(text)) == 1
