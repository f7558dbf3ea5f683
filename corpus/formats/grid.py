"""From the cells of a spreadsheet to a table: what belongs under the header."""

import logging
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice, repeat
from typing import Any

from ato.corpus.errors import AtoError
from ato.corpus.formats.headers import Line, column_names, find_header, is_filled
from ato.corpus.formats.streams import Input
from ato.corpus.spellings import numerals
from ato.corpus.tables.names import folded, names_text, quoted
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text

SAMPLE_ROWS = 200
FENCE = re.compile(r"\s*```\w*\s*")

_log = logging.getLogger(__name__)


def to_table(source: Input, lines: Iterable[Line], *, is_sheet: bool) -> Table:
    """Skip titles and empty rows, and name the cells. A sheet, unlike a text file, omits a row's last empty cells."""
    path, unit = source.path, "row" if is_sheet else "line"
    filled = (line for line in lines if _holds_something(line[1]))
    sample = list(islice(filled, SAMPLE_ROWS))
    if not sample:
        return Table(path, [], [])
    rows, header = find_header(sample) if source.header else (range(0), [None] * len(sample[0][1]))
    first = sample[rows.start][0]
    if rows.start:
        _log.info("%s: the header is taken from %s %d, and what is above it is left out.", path, unit, first)
    if len(rows) > 1:
        _log.info("%s: %ss %d to %d are all headers, not documents.", path, unit, first, sample[rows[-1]][0])
    table = Table(path, [], [], unit=unit, names_from="first row" if source.header else "nowhere")
    _fill(table, header, f"{path}, {unit} {first}", chain(sample[rows.stop :], filled), is_sheet)
    while len(table.rows) > 2 and _ends_in_total(table):
        _log.warning("%s is a total, and is left out.", table.where(len(table.rows) - 1))
        table.rows.pop()
    return table


def _holds_something(cells: Sequence[Any]) -> bool:
    """A table that was pasted from Markdown has a fence above and below it, which is no row."""
    is_fenced = bool(cells) and isinstance(cells[0], str) and FENCE.fullmatch(cells[0])
    return any(map(is_filled, cells[1:] if is_fenced else cells))


def _fill(table: Table, header: list[Any], header_place: str, lines: Iterable[Line], is_sheet: bool) -> None:
    table.numbers = numbers = array("q")
    blank, short, repeats = None if is_sheet else "", [], 0
    # Formatting alone can make a spreadsheet save thousands of empty columns, so a row holds only those that it uses.
    named = header[: _extent(header)]
    table.columns = column_names(named, header_place)
    text_place = next((place for place, name in enumerate(header) if names_text([name])), 0)
    for number, cells in lines:
        if not is_sheet and len(cells) != len(header):
            _check_width(cells, header, text_place, f"{table.path}, line {number}")
            if len(cells) < (len(named) or len(header)):
                short.append(len(numbers))
        if len(cells) > len(table.columns) and (width := _extent(cells)) > len(table.columns):
            table.columns = column_names(named + [None] * (width - len(named)), header_place)
        if len(named) > 1 and cells[: len(named)] == named:
            repeats += 1
        else:
            table.rows.append(dict(zip(table.columns, cells, strict=False)))
            numbers.append(number)
    unused = [
        column
        for column, name in zip(table.columns, chain(named, repeat(None)), strict=False)
        if not is_filled(name) and not any(is_filled(row.get(column)) for row in table.rows)
    ]
    table.columns = [column for column in table.columns if column not in unused]
    for index, row in enumerate(table.rows):
        if unused or len(row) < len(table.columns):
            table.rows[index] = {column: row.get(column, blank) for column in table.columns}
    if short:
        _log.warning("%s: fewer cells than the first row has; the last ones are read as empty.", table.where(*short))
    if repeats:
        _log.info("%s: repeats of the header are left out (%d).", table.path, repeats)


def _check_width(cells: Sequence[Any], header: Sequence[Any], text_place: int, where: str) -> None:
    if any(map(is_filled, cells[len(header) :])):
        first, title = ("header", "") if any(map(is_filled, header)) else ("first row", " Remove any title above them.")
        raise AtoError(
            f"{where} has more cells than the {len(header)} of the {first}. Put double quotes around a cell that holds "
            f"the separator, and give all rows the same number of cells.{title}"
        )
    if len(cells) <= text_place:
        raise AtoError(
            f"{where} ends before the column {quoted(header[text_place])}. "
            "Remove the line or, if it continues the one above, put double quotes around the whole cell."
        )


def _extent(cells: Sequence[Any]) -> int:
    return next((place for place in range(len(cells), 0, -1) if is_filled(cells[place - 1])), 0)


def _ends_in_total(table: Table) -> bool:
    """A row of sums or means: the word, and nothing else but numbers. Someone may also have written just "Total"."""
    last = table.rows[-1]
    word, *rest = [as_text(cell) for cell in last.values() if is_filled(cell)]
    # Beside whole numbers, "Average" may well be someone's answer.
    means = ("average", "mean") if any(re.search(r"[.,]\d*[1-9]", cell) for cell in rest) else ()
    is_named = folded(word).rstrip(":") in ("total", "totals", "grandtotal", "sum", *means)
    if not (is_named and rest and all(map(numerals.readings, rest))):
        return False
    if len(rest) + 1 == len(last):  # With no gap it looks like any other row, so only true sums give it away.
        return all(above and number == sum(above) and number not in above for number, above in _last_numbers(table))
    return not all(_is_usual(number, above, len(table.rows) - 1) for number, above in _last_numbers(table))


def _last_numbers(table: Table) -> Iterator[tuple[Decimal, list[Decimal]]]:
    """Each number of the last row, with the numbers above it."""
    *rows, last = table.rows
    for name, cell in last.items():
        for mark, number in islice(numerals.readings(as_text(cell)).items(), 1):
            above = [numerals.readings(as_text(row[name])).get(mark) for row in rows]
            yield number, [each for each in above if each is not None]


def _is_usual(number: Decimal, above: list[Decimal], rows: int) -> bool:
    """A number that other rows have too, or the next id, and neither a sum nor a count."""
    is_id = len(set(above)) == rows and number == above[-1] + 1 == above[0] + rows
    return (number in above or is_id) and number not in (sum(above), len(above))
