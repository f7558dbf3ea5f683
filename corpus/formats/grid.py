"""From the cells of a spreadsheet to a table: where the header is, and what belongs under it."""

import logging
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

from ato.corpus.errors import AtoError
from ato.corpus.formats.streams import Input
from ato.corpus.spellings import numerals
from ato.corpus.tables.names import folded, names_text, quoted
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text
from ato.runtime import limits

Line = tuple[int, list[Any]]
"""The number by which the user finds a row, and its cells."""

SAMPLE_ROWS = 200
_TITLE_ROWS = 20

_log = logging.getLogger(__name__)


def is_filled(cell: Any) -> bool:
    return bool(cell) and not cell.isspace() if isinstance(cell, str) else cell is not None


def header_index(lines: Sequence[Line]) -> int:
    """Which of the first filled rows is the header: the first that names the columns in use below it."""
    filled = [{place for place, cell in enumerate(cells) if is_filled(cell)} for _, cells in lines]
    top = range(min(len(lines), _TITLE_ROWS))
    named = next((index for index in top if names_text(lines[index][1])), -1)
    below = Counter(chain(*filled))
    for index in top:
        below.subtract(filled[index])
        used = {place for place, count in below.items() if 2 * count > len(lines) - index - 1}
        # pandas and R leave the first column, their row index, unnamed.
        missing = used - filled[index] - {0}
        if filled[index] == {0} and len(used) > 1:
            continue
        if index == named:
            return index
        if index < named:
            # Only above a full row, with no gap between them, is a text column's name just a value.
            is_apart = lines[named][0] - lines[index][0] > named - index and named - index < 4
            if missing or is_apart or len(filled[index]) < len(filled[named]) or len(used) < 2:
                continue
        is_data = index > 0 and any(numerals.readings(as_text(cell)) for cell in lines[index][1])
        if 2 * len(missing) < len(filled[index]) and not is_data:
            return index
    return 0


def to_table(source: Input, lines: Iterable[Line], *, is_sheet: bool) -> Table:
    """Skip titles and empty rows, and name the cells. A sheet, unlike a text file, omits a row's last empty cells."""
    path = source.path
    unit, blank = ("row", None) if is_sheet else ("line", "")
    filled = (line for line in lines if any(map(is_filled, line[1])))
    sample = list(islice(filled, SAMPLE_ROWS))
    if not sample:
        return Table(path, [], [])
    if not source.header:
        sample.insert(0, (0, [None] * max(len(cells) for _, cells in sample)))
    start = header_index(sample) if source.header else 0
    header_number, header = sample[start]
    if start:
        _log.info("%s: the header is taken from %s %d, and what is above it is left out.", path, unit, header_number)
    # Formatting alone can make a spreadsheet save thousands of empty columns.
    used = max(_extent(cells) for _, cells in sample[start:])
    header = (header + [None] * used if is_sheet else header)[:used]
    columns = column_names(header, f"{path}, {unit} {header_number}")
    table = _rows_under(header, Table(path, columns, [], unit=unit), chain(sample[start + 1 :], filled), blank)
    if len(table.rows) > 2 and _is_total(list(table.rows[-1].values())):
        _log.warning("%s is a total, and is left out.", table.where(len(table.rows) - 1))
        table.rows.pop()
    _drop_unused(table, [column for column, cell in zip(columns, header, strict=True) if not is_filled(cell)])
    return table


def _rows_under(header: list[Any], table: Table, lines: Iterable[Line], blank: str | None) -> Table:
    table.numbers = numbers = array("q")
    width, short, repeats = len(header), [], 0
    text_place = next((place for place, name in enumerate(header) if names_text([name])), 0)
    for number, cells in lines:
        if len(cells) != width:
            where = f"{table.path}, {table.unit} {number}"
            if any(map(is_filled, cells[width:])):
                raise AtoError(
                    f"{where} has more cells than the {width} of the header. "
                    "Name every column, and put double quotes around a cell that holds the separator."
                )
            if blank is not None and len(cells) <= text_place:
                raise AtoError(
                    f"{where} ends before the column {quoted(header[text_place])}. "
                    "Remove the line or, if it continues the one above, put double quotes around the whole cell."
                )
            if blank is not None and any(map(is_filled, header[len(cells) :])):
                short.append(len(numbers))
            cells = (cells + [blank] * width)[:width]
        if cells == header and width > 1:
            repeats += 1
        else:
            table.rows.append(dict(zip(table.columns, cells, strict=False)))
            numbers.append(number)
    if short:
        _log.warning("%s: fewer cells than the header has; the last ones are read as empty.", table.where(*short))
    if repeats:
        _log.info("%s: repeats of the header are left out (%d).", table.path, repeats)
    return table


def _extent(cells: Sequence[Any]) -> int:
    return next((place for place in range(len(cells), 0, -1) if is_filled(cells[place - 1])), 0)


def _is_total(cells: Sequence[Any]) -> bool:
    """A row of sums: the word, some gaps, and nothing else but numbers."""
    word, *rest = [as_text(cell) for cell in cells if is_filled(cell)]
    is_named = folded(word).rstrip(":") in ("total", "totals", "grandtotal", "sum")
    return is_named and 0 < len(rest) < len(cells) - 1 and all(map(numerals.readings, rest))


def column_names(header: Sequence[Any], where: str) -> list[str]:
    if len(header) > limits.COLUMNS:
        raise AtoError(f"{where} has more than {limits.COLUMNS:,} columns. Remove those that you do not need.")
    columns = [as_text(cell).strip() or f"column {place}" for place, cell in enumerate(header, 1)]
    for column, count in Counter(columns).items():
        if count > 1:
            raise AtoError(f"{where}: {count} columns are named {quoted(column)}. Give each its own name.")
    return columns


def _drop_unused(table: Table, unnamed: Sequence[str]) -> None:
    for column in unnamed:
        if not any(is_filled(row[column]) for row in table.rows):
            table.columns.remove(column)
            for row in table.rows:
                del row[column]
