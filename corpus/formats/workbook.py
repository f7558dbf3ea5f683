"""Excel's xlsx."""

import logging
import re
import tempfile
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

from ato.corpus.errors import AtoError
from ato.corpus.formats import grid, headers
from ato.corpus.formats.archive import MOST_UNPACKED_BYTES
from ato.corpus.formats.streams import Input
from ato.corpus.tables.names import listed, names_text, quoted
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text, mended, plain
from ato.runtime.json_types import Json

MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384
MOST_CHARACTERS = 32_767
_EXACT = 10**15  # Excel keeps 15 digits of a number.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")

_log = logging.getLogger(__name__)


def read(source: Input) -> Table:
    import openpyxl

    path = source.path
    with source.seekable() as file, warnings.catch_warnings(action="ignore"):
        try:
            if sum(part.file_size for part in ZipFile(file).infolist()) > MOST_UNPACKED_BYTES:
                raise AtoError(f"{path} unpacks to more than 2 GiB. Save it as CSV.")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sheet = _main_sheet(path, book.worksheets)
            return grid.to_table(source, _filled_down(_lines(sheet), _merged(sheet)), is_sheet=True)
        except AtoError:
            raise
        except (BadZipFile, zlib.error, SyntaxError, LookupError, ValueError, TypeError, EOFError, OSError) as error:
            raise AtoError(f"{path} is damaged, has a password or is not an xlsx file. Save it again.") from error


def _main_sheet(path: Path, sheets: Sequence[Any]) -> Any:
    """The first visible sheet that names a text column, or else the first of the longest, which passes over a cover."""
    starts = {
        sheet: [cells for _, cells in islice(_lines(sheet), grid.SAMPLE_ROWS) if any(map(headers.is_filled, cells))]
        for sheet in sheets
        if sheet.sheet_state == "visible"
    }
    named = (sheet for sheet, rows in starts.items() if len(rows) > 1 and any(map(names_text, rows[:5])))
    main = next(named, None) or max(starts, key=lambda sheet: len(starts[sheet]))
    if others := [sheet.title for sheet, rows in starts.items() if rows and sheet is not main]:
        read = f"only the sheet {quoted(main.title)} is read, not {listed(others)}"
        _log.warning("%s: %s. To read another, hide the rest or save it as CSV.", path, read)
    return main


def _lines(sheet: Any) -> Iterator[headers.Line]:
    # Some programs state a wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    return ((number, [_value(cell) for cell in cells]) for number, cells in enumerate(sheet.iter_rows(), 1))


def _merged(sheet: Any) -> dict[tuple[int, int], int]:
    """The last row of each merged range, by its first row and its first column's place.

    openpyxl gives these only for a workbook that it holds in memory.
    """
    from openpyxl.utils import column_index_from_string

    ranges, text = {}, b""
    with sheet._get_source() as file:
        while block := file.read(2**20):
            text = text[-100:] + block
            for column, first, last in _MERGED.findall(text):
                ranges[int(first), column_index_from_string(column.decode()) - 1] = int(last)
    return ranges


def _filled_down(lines: Iterable[headers.Line], merged: dict[tuple[int, int], int]) -> Iterator[headers.Line]:
    """A cell that is merged down several rows is saved in the first, and holds for each that is not empty."""
    reaching: dict[int, tuple[int, Any]] = {}
    for number, cells in lines:
        reaching = {place: cell for place, cell in reaching.items() if number <= cell[0]}
        for place, (_, value) in reaching.items() if any(map(headers.is_filled, cells)) else ():
            cells += [None] * (place + 1 - len(cells))
            cells[place] = value
        if merged:
            reaching |= {at: (merged[number, at], cell) for at, cell in enumerate(cells) if (number, at) in merged}
        yield number, cells


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), value)
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return plain(value)


def write(file: BinaryIO, path: Path, columns: Sequence[str], rows: Iterable[Json]) -> None:
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    if len(columns) > MOST_COLUMNS:
        raise _too_much(path, f"{MOST_COLUMNS:,} columns")
    header = {column: column for column in columns}
    with tempfile.TemporaryDirectory() as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        try:
            with xlsxwriter.Workbook(file, options) as book:
                # A fixed date, so that the same rows give the same bytes.
                book.set_properties({"created": datetime(2000, 1, 1)})
                sheet = book.add_worksheet()
                sheet.freeze_panes(1, 0)
                for index, row in enumerate(chain([header], rows)):
                    if index == MOST_ROWS:
                        raise _too_much(path, f"{MOST_ROWS - 1:,} rows")
                    for place, column in enumerate(columns):
                        if not _put(sheet, index, place, plain(row.get(column))):
                            where = f"{quoted(column)} in row {index + 1} has more"
                            raise _too_much(path, f"{MOST_CHARACTERS:,} characters in a cell, and {where}")
        except FileCreateError as error:
            raise error.args[0] from error


def _put(sheet: Any, index: int, place: int, value: Any) -> bool:
    """Write a cell if it fits. Text goes in as a string, so it is never run as a formula."""
    if isinstance(value, bool):
        sheet.write_boolean(index, place, value)
    elif isinstance(value, float) or (isinstance(value, int) and abs(value) < _EXACT):
        sheet.write_number(index, place, value)
    elif text := mended(as_text(value)):
        if len(text.encode("utf-16-le")) > 2 * MOST_CHARACTERS:
            return False
        if text.startswith("<r>") and text.endswith("</r>"):
            # The library would take such a string for its own markup and write it unescaped.
            sheet.write_rich_string(index, place, text[0], text[1], text[2:])
        else:
            sheet.write_string(index, place, text)
    return True


def _too_much(path: Path, limit: str) -> AtoError:
    return AtoError(f"{path} is not written: xlsx holds at most {limit}. Give -o a .csv, .jsonl or .parquet file.")
