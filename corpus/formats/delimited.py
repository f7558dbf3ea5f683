"""CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from ato.corpus.errors import AtoError
from ato.corpus.formats import grid, streams
from ato.corpus.tables.names import names_text
from ato.corpus.tables.table import Row, Table
from ato.corpus.tables.values import TOO_LONG, as_text
from ato.runtime import limits

_SAMPLE_LINES = 2000
_NO_SEPARATOR = "\udfff"  # No decoded text holds it.
_HINT = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
# Apostrophes already in front count too, so that taking one away on reading always gives the original back.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*(?![-+](?:\d[\d.,]*(?:[eE][-+]?\d+)?|[.,]\d+)?\Z)[-+=@])")


def read(source: streams.Input) -> Table:
    path = source.path
    csv.field_size_limit(limits.CELL_CHARACTERS)
    with source.text() as file:
        lines = streams.lines(file, path)
        sample = list(islice(lines, _SAMPLE_LINES)) or [""]
        if sample[0].count("\0") * 4 > len(sample[0]) or sample[0].startswith(("PK\3\4", "PAR1\x15", "\x1f‹")):
            raise AtoError(f"{path} is not plain text. Save it as CSV UTF-8, or give it the ending of its format.")
        if hint := _HINT.fullmatch(sample[0]):
            separator, sample[0] = hint[1], "\n"
        else:
            marks = dict.fromkeys([_NO_SEPARATOR, _usual(path), ",", ";", "\t", "|"])
            separator = max(marks, key=lambda mark: _fit(sample, mark))
        reader = csv.reader(
            chain(sample, lines),
            delimiter=separator,
            strict=True,
            skipinitialspace=_has_spaced_header(sample, separator),
            quoting=csv.QUOTE_NONE if separator == "\t" and _has_bare_quotes(source) else csv.QUOTE_MINIMAL,
        )
        return grid.to_table(source, _numbered(path, reader), is_sheet=False)


def _usual(path: Path) -> str:
    return "\t" if path.name.lower().removesuffix(".gz").endswith(".tsv") else ","


def _first_rows(sample: Sequence[str], separator: str, *, skip_spaces: bool) -> list[grid.Line]:
    lines: list[grid.Line] = []
    reader = csv.reader(sample, delimiter=separator, skipinitialspace=skip_spaces)
    with suppress(csv.Error):
        filled = ((reader.line_num, cells) for cells in reader if any(map(grid.is_filled, cells)))
        lines.extend(islice(filled, grid.SAMPLE_ROWS))
    return lines


def _has_spaced_header(sample: Sequence[str], separator: str) -> bool:
    """Whether the file is typed like `id, text`, so that a space after the separator is no part of a cell."""
    lines = _first_rows(sample, separator, skip_spaces=False)
    header = lines[grid.header_index(lines)][1] if lines else []
    return len(header) > 1 and all(name.startswith(" ") for name in header[1:])


def _fit(sample: Sequence[str], separator: str) -> tuple[bool, float]:
    """How well a separator splits the sample: whether the header then names a text, and how many rows match it."""
    lines = _first_rows(sample, separator, skip_spaces=True)
    if not lines:
        return False, 0
    start = grid.header_index(lines)
    header, rows = lines[start][1], [cells for _, cells in lines[start + 1 :]]
    if separator == _NO_SEPARATOR:
        # One column always matches, so a real separator need only do better than chance.
        return names_text(header) and not any(re.search("[,;\t|]", cells[0]) for _, cells in lines[:start]), 0.3
    if len(header) < 2:
        return False, 0
    matching = sum(1 if len(cells) == len(header) else 0.4 * (1 < len(cells) < len(header)) for cells in rows)
    share = (matching + 1) / len(lines)
    is_named = any(names_text(cells) and len(cells) > 1 for _, cells in lines[: start + 1])
    # A first line that splits is a header even if the rows below are ragged; they are then reported.
    return is_named, share if start == 0 or is_named or share > 0.7 else 0


def _has_bare_quotes(source: streams.Input) -> bool:
    """Whether each line is one row and its quotes are just text, as in the many TSV files written with `join`."""
    width, is_bare = 0, False
    with source.text() as file:
        for line in streams.lines(file, source.path):
            tabs = line.count("\t")
            width = width or tabs
            if tabs != width and line.strip():
                return False
            if not is_bare and '"' in line:
                cells = line.rstrip("\r\n").split("\t")
                is_bare = any(cell.startswith('"') and not _QUOTED_CELL.fullmatch(cell) for cell in cells)
    return is_bare


def _numbered(path: Path, reader: Any) -> Iterator[grid.Line]:
    number = 1
    try:
        for cells in reader:
            yield number, [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell for cell in cells]
            number = reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            raise AtoError(f"{path}, line {number} has an unclosed double quote, or {TOO_LONG}") from error
        raise AtoError(
            f"{path}, line {number} has a double quote that does not close at the end of its cell. "
            'Put quotes around the whole cell, and write each quote inside it as "".'
        ) from error


def write(file: BinaryIO, path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with streams.writing_text(file, path) as text:
        writer = csv.writer(text, delimiter=_usual(path))
        writer.writerow(map(_cell, columns))
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: Any) -> str:
    """An apostrophe keeps a spreadsheet from running text that starts like a formula."""
    text = value if type(value) is str else as_text(value)
    return f"'{text}" if _FORMULA.match(text) else text
