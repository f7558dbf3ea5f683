"""The labels in a column, and the scale that they imply."""

import logging
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ato.corpus.codebook import Codebook, Entry
from ato.corpus.errors import AtoError
from ato.corpus.scale import Kind, Label, Scale
from ato.corpus.spellings import classes, coded, dates, flags, numerals, quantities, studio_cells
from ato.corpus.spellings.column import Column, Reading, Spelling
from ato.corpus.spellings.span_cells import holds_spans, read_spans
from ato.corpus.tables.names import listed, quoted
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import BLANKS
from ato.runtime import limits

# These may well be classes, but are never numbers or dates.
_NO_QUANTITY = frozenset({"none", "nil", "unknown", "missing", "tbd", "todo"})
_OPEN_RANGE = re.compile(r"\([-\d.]+, ?[-\d.]+\)")
_MOSTLY = 0.7
_MOST_PLACES_IN_A_CODE = 2

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Labels:
    """One label, or None, for each row.

    Attributes:
        as_codes: Numbers that nothing declares to be quantities may be class codes. This is that reading.
        unassisted: If the file says so, whether each row's label is in its `holdout.blind_sample`.
        codebook: What the team has written down about the classes.
        prelabels, prelabels_column: Another model's answer for each row, or None, and the column that holds them.
    """

    column: str
    scale: Scale
    values: list[Label | None]
    spelling: Spelling
    as_codes: "Labels | None" = None
    unassisted: list[bool] | None = None
    codebook: Codebook | None = None
    prelabels: list[Label | None] | None = None
    prelabels_column: str | None = None

    def prelabels_of(self, rows: Iterable[int]) -> list[Label | None] | None:
        return None if self.prelabels is None else [self.prelabels[row] for row in rows]

    @property
    def unlabelled_rows(self) -> list[int]:
        return [row for row, label in enumerate(self.values) if label is None]

    def write(self, label: Any) -> Any:
        """A label in the column's own type, spelling and layout."""
        return self.spelling.write(label)


def read_labels(
    table: Table,
    column: str | Sequence[str],
    kind: Kind | str | None = None,
    *,
    unlabelled: Collection[str] = (),
    keep: Collection[str] = (),
    codebook: Codebook | None = None,
) -> Labels:
    """Read a column that may be partly filled, or several that each hold one tag of a multi-label answer.

    Args:
        kind: Overrides what the values suggest.
        unlabelled: More cells that mean no label, such as -1.
        keep: Cells that are labels, though they usually mean none, such as NA.
        codebook: Declares the classes, or describes a rating's points. The column may then be empty, or not given.
    """
    if kind is not None and kind not in list(Kind):
        raise AtoError(f"{quoted(kind)} is not a kind of label. Give --kind one of: {', '.join(Kind)}.")
    names = dict.fromkeys(table.find(name, "--label") for name in ([column] if isinstance(column, str) else column))
    if len(names) <= 1 and (kind == Kind.SPANS or (kind is None and any(holds_spans(table.values(n)) for n in names))):
        name = next(iter(names), "")
        found = read_spans(table, name, BLANKS | _folded(unlabelled), codebook)
        return Labels(name or "spans", *found, codebook=codebook)
    cell = _on_one_line if kind == Kind.MULTI else lambda value: value
    columns = [Column.of(table, name, list(map(cell, table.values(name)))) for name in names]
    if len(columns) == 1 or (codebook and not columns):
        cells = columns[0] if columns else Column.of(table, "label", [None] * len(table.rows))
        return _read_one(cells, Kind(kind) if kind else None, unlabelled, keep, codebook)
    if kind not in (None, Kind.MULTI):
        raise AtoError("Several --label columns are the tags of one multi-label answer. Leave out --kind.")
    filled = [filled_cells(cells, unlabelled, keep) for cells in columns]
    if not any(cells.counts for cells in filled):
        raise AtoError(f"The columns {listed(list(names))} of {table.path} have no labels. Label some rows first.")
    joined, reading = flags.read_columns(filled)
    # The user can also name a whole row's flags as unlabelled, as in 0,0,0.
    blank = {_as_typed(text) for text in unlabelled}
    rows = zip(joined.texts, *(cells.texts for cells in columns), strict=True)
    joined = replace(joined, texts=["" if ",".join(row) in blank else text for text, *row in rows])
    return replace(_labels(joined, reading), codebook=codebook)


def _on_one_line(cell: Any) -> Any:
    """A line break between two names is a mark. One in a list, or beside a mark, is not."""
    if not isinstance(cell, str) or "\n" not in cell or re.search(r"[;|]|,\s*\n", cell):
        return cell
    is_list = classes.parsed(" ".join(cell.split())) is not None
    return cell if is_list else "; ".join(filter(str.strip, cell.splitlines()))


def _read_one(
    cells: Column, kind: Kind | None, unlabelled: Collection[str], keep: Collection[str], codebook: Codebook | None
) -> Labels:
    """The cells of a Label Studio export declare their kind by their tag."""
    cells, tag, is_text = studio_cells.unwrap(cells) or (cells, "", False)
    kind = kind or studio_cells.KINDS.get(tag)
    if codebook is None:
        is_one_class = bool(tag) and not _has_lists(cells)
        labels = _read_column(cells, kind or (Kind.CLASS if is_one_class else None), unlabelled, keep)
    elif kind in (Kind.NUMBER, Kind.DATE):
        raise AtoError(f"A codebook lists classes or a rating's points, and a {kind} has none. Leave out --codebook.")
    else:
        filled = filled_cells(cells, unlabelled, [*keep, *filter(codebook.find, cells.counts)])
        if kind is Kind.RATING:
            labels = _read_rated(cells, codebook, unlabelled, keep, is_empty=not filled.counts)
        else:
            declared = Codebook.of([*codebook.classes, *(Entry(name) for name in keep if not codebook.find(name))])
            labels = _labels(cells, coded.read(filled, declared, kind))
    spelling = studio_cells.StudioSpelling(labels.spelling, tag, is_text) if tag else labels.spelling
    return replace(labels, spelling=spelling, codebook=codebook)


def _read_rated(
    column: Column, codebook: Codebook, unlabelled: Collection[str], keep: Collection[str], is_empty: bool
) -> Labels:
    """The codebook's codes, or its names, are the points of the scale."""
    points = [entry.code or entry.name for entry in codebook.classes]
    if words := [point for point in points if not numerals.readings(point)]:
        raise AtoError(f"A rating's points are numbers, and the codebook has {quoted(words[0])}. Give each a code.")
    declared = quantities.read_numbers(Column.of(column.table, column.name, points), Kind.RATING)
    if is_empty:
        return _labels(column, replace(declared, scale=replace(declared.scale, open=False), labels={}))
    labels = _read_column(column, Kind.RATING, unlabelled, keep)
    choices: Any = tuple(sorted({*labels.scale.choices, *declared.scale.choices}))
    return replace(labels, scale=replace(labels.scale, choices=choices, open=False))


def _read_column(cells: Column, kind: Kind | None, unlabelled: Collection[str], keep: Collection[str]) -> Labels:
    filled = filled_cells(cells, unlabelled, keep)
    if not filled.counts:
        raise AtoError(
            f"The column {quoted(cells.name)} of {cells.table.path} has no labels. Label some rows first, "
            "or give the classes with --codebook."
        )
    measured = filled.without(_NO_QUANTITY - _folded(keep))
    reading = _read(filled, measured, kind)
    if unread := [text for text in cells.counts if text not in reading.labels]:
        asked = set(map(_as_typed, unlabelled)).issuperset(map(_as_typed, unread))
        way_back = (
            "" if asked or reading.scale.kind is not Kind.CLASS else " If one is a class, name it with --keep-label."
        )
        _log.info("In the column %s, these count as no label: %s.%s", quoted(cells.name), listed(unread), way_back)
    if kind is None and _may_be_codes(reading):
        return replace(_labels(cells, reading), as_codes=_labels(cells, classes.read_single(measured)))
    return _labels(cells, reading)


def _labels(cells: Column, reading: Reading) -> Labels:
    return Labels(cells.name, reading.scale, [reading.labels.get(text) for text in cells.texts], reading.spelling)


def filled_cells(cells: Column, unlabelled: Collection[str], keep: Collection[str]) -> Column:
    """Without the cells that mean no label."""
    named = set(map(_as_typed, unlabelled))
    blank = _folded([text for text in cells.counts if _as_typed(text) in named]) if named else set()
    return cells.without((BLANKS - _classes_in_disguise(cells) - _folded(keep)) | blank)


def _folded(texts: Collection[str]) -> set[str]:
    return {text.strip().casefold() for text in texts}


def _as_typed(text: str) -> str:
    """A cell as it may be typed after a flag: -1 stands for -1.0 too, and [0,0] for [0, 0]."""
    return "".join(text.casefold().split()).removesuffix(".0")


def _may_be_codes(reading: Reading) -> bool:
    """Bare numbers like 41, or the 2.3 of a codebook. With only two values, both readings give the same."""
    spelling = reading.spelling
    if not isinstance(spelling, quantities.NumberSpelling) or spelling.before or spelling.after:
        return False
    return 2 < len(set(reading.labels.values())) <= limits.CLASSES and spelling.places <= _MOST_PLACES_IN_A_CODE


def _classes_in_disguise(cells: Column) -> set[str]:
    """Beside EU and AS, NA is a place; beside a plus, a minus is a verdict."""
    if len(cells.counts) > 2 and all(re.fullmatch("[A-Z]{2}", text) for text in cells.counts):
        return {"na"}
    return {"-", "--"} if "+" in cells.counts else set()


def _read(filled: Column, measured: Column, kind: Kind | None) -> Reading:
    if kind in (None, Kind.MULTI) and (vectors := flags.read_vectors(filled)):
        return vectors
    if kind is None and classes.are_lists_of_codes(filled):
        _log.info("The column %s is read as lists of codes. --kind number reads 2,5 as a decimal.", quoted(filled.name))
        kind = Kind.MULTI
    kind_or_guess = kind or _guess(filled, measured)
    if kind_or_guess is Kind.CLASS:
        if kind is None and (joined := classes.joins_classes(filled)):
            _log.warning("%s is read as one class. If it names several, give --kind multi.", quoted(joined))
        return classes.read_single(filled)
    if kind_or_guess is Kind.MULTI:
        return classes.read_multiple(filled, split=kind is not None)
    if not measured.counts:
        raise filled.fault(next(iter(filled.counts)), f"is not a {kind}. Give another --kind.")
    return quantities.read_dates(measured) if kind_or_guess is Kind.DATE else quantities.read_numbers(measured, kind)


def _guess(filled: Column, measured: Column) -> Kind:
    """A column of mostly numbers is one of numbers, so that a typing slip is reported and not made a class."""
    if _has_lists(filled):
        return Kind.MULTI
    if _are_dates_in_digits(measured):
        return Kind.DATE
    bare = quantities.without_unit(measured.sample)
    if measured.share(lambda text: numerals.readings(bare[text])) >= _MOSTLY:
        return Kind.CLASS if any(re.fullmatch(r"0\d+", text) for text in measured.counts) else Kind.NUMBER
    return Kind.DATE if measured.share(dates.looks_like_date) >= _MOSTLY else Kind.CLASS


def _has_lists(cells: Column) -> bool:
    """Beside (10,20], the [0,10] of R's `cut` is a range. So is (0, 10), unless other cells are lists."""
    if any(re.fullmatch(r"\([-\d].*,.*\]|\[[-\d].*,.*\)", text) for text in cells.counts):
        return False
    return any(classes.as_list(text) is not None for text in cells.counts if not _OPEN_RANGE.fullmatch(text))


def _are_dates_in_digits(cells: Column) -> bool:
    """20240131 or, in a column that says it holds dates, a spreadsheet's 45322."""
    if (
        re.search(r"(?<![a-z])(date|datum)(?![a-z])", cells.name.lower())
        and cells.share(quantities.is_serial_date) == 1
    ):
        return True
    return cells.share(lambda text: re.fullmatch(r"[12]\d{7}", text) and dates.looks_like_date(text)) == 1
