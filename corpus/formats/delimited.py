"""CSV and TSV."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from ato.corpus.errors import AtoError
from ato.corpus.formats import conll, grid, headers, records, streams
from ato.corpus.tables.names import names_text
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import TOO_LONG, as_text
from ato.runtime import limits
from ato.runtime.json_types import Json

_SAMPLE_LINES = 2000
_NO_SEPARATOR = streams.NEVER_DECODED
_BY_CHANCE = 0.3  # One column always fits, so a real separator need only do better than this.
_HINT = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_NO_TABLES = {
    r"\s*<(!doctype html|html|\?xml)": "is a web page or XML, not a table. Download it again, or export it as CSV.",
    r"version https://git-lfs\.": "is only Git LFS's pointer to the file. Run git lfs pull.",
}
# Apostrophes already in front count too, so that taking one away on reading always gives the original back.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*(?![-+](?:\d[\d.,]*(?:[eE][-+]?\d+)?|[.,]\d+)?\Z)[-+=@])")

_log = logging.getLogger(__name__)


def read(source: streams.Input) -> Table:
    sample = first_lines(source)
    if records.is_json(sample):
        return records.read(source)
    if conll.is_conll(source, sample):
        return conll.read(source)
    for start, fault in _NO_TABLES.items():
        if re.match(start, sample[0], re.IGNORECASE):
            raise AtoError(f"{source.path} {fault}")
    hint = _HINT.fullmatch(sample[0])
    separator = hint[1] if hint else _separator(source, sample)
    first = "\n" if hint else separator * _has_row_names(sample, separator) + sample[0]
    reader = csv.reader(
        chain([first], islice(source.lines(), 1, None)),
        delimiter=separator,
        strict=True,
        skipinitialspace=_is_spaced(sample[bool(hint) :], separator, source.header),
        quoting=csv.QUOTE_NONE if separator == "\t" and _has_bare_quotes(source) else csv.QUOTE_MINIMAL,
    )
    return grid.to_table(source, _numbered(source.path, reader), is_sheet=False)


def first_lines(source: streams.Input) -> list[str]:
    """Enough lines to tell the layout by."""
    csv.field_size_limit(limits.CELL_CHARACTERS)
    return list(islice(source.lines(), _SAMPLE_LINES)) or [""]


def is_table(source: streams.Input, sample: Sequence[str]) -> bool:
    """Whether lines that could be documents have a text column's name above them, or all split alike."""
    separator = _separator(source, sample)
    is_named, share = _fit(sample, separator)
    if _HINT.fullmatch(sample[0]) or (is_named and source.header and separator == _NO_SEPARATOR):
        return True
    rows = _first_rows(sample, separator, skip_spaces=False)
    if separator == "\t" or (is_named and all(len(cell.split()) < 3 for cell in rows[0][1])):
        return is_named or share > 0.7
    return (is_named or share > 0.9) and not _is_punctuation(rows, separator)


def _separator(source: streams.Input, sample: Sequence[str]) -> str:
    marks = dict.fromkeys([_NO_SEPARATOR, _usual(source.name), ",", ";", "\t", "|"])
    if source.header:
        return max(marks, key=lambda mark: _fit(sample, mark))
    return max(marks, key=lambda mark: _evenness(sample, mark))


def _evenness(sample: Sequence[str], separator: str) -> float:
    """With no header to go by: the share of rows that split alike.

    A mark that prose explains must split them all, and even then comes second to one that it does not explain.
    """
    rows = _first_rows(sample, separator, skip_spaces=True)
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    if separator == _NO_SEPARATOR or not widths:
        return _BY_CHANCE * (separator == _NO_SEPARATOR)
    share = max(widths.values()) / len(rows)
    is_prose = _is_punctuation(_first_rows(sample, separator, skip_spaces=False), separator)
    return 2 * _BY_CHANCE * (share == 1) if is_prose else share


def _is_punctuation(rows: Sequence[headers.Line], separator: str) -> bool:
    """Whether most rows that have the mark use it as prose does, with a space after it each time."""
    spaced = [all(cell.startswith(" ") for cell in cells[1:]) for _, cells in rows if len(cells) > 1]
    return separator != "\t" and 2 * sum(spaced) > len(spaced)


def _usual(name: str) -> str:
    return "\t" if name.lower().removesuffix(".gz").endswith((".tsv", ".txt")) else ","


def _first_rows(sample: Sequence[str], separator: str, *, skip_spaces: bool) -> list[headers.Line]:
    lines: list[headers.Line] = []
    reader = csv.reader(sample, delimiter=separator, skipinitialspace=skip_spaces)
    with suppress(csv.Error):
        filled = ((reader.line_num, cells) for cells in reader if any(map(headers.is_filled, cells)))
        lines.extend(islice(filled, grid.SAMPLE_ROWS))
    return lines


def _has_row_names(sample: Sequence[str], separator: str) -> bool:
    """R's write.table starts each row with its number in quotes, and gives that column no cell in the header."""
    if len(sample) < 2 or not re.match(rf'"\d+"{re.escape(separator)}', sample[1]):
        return False
    header, *rows = (cells for _, cells in _first_rows(sample, separator, skip_spaces=False) or [(0, [])])
    # The sample may end inside its last row.
    return {len(cells) for cells in rows[:-1]} == {len(header) + 1} and any(cells[-1] for cells in rows)


def _is_spaced(sample: Sequence[str], separator: str, has_header: bool) -> bool:
    """Whether the file is typed like `id, text`, so that a space after the separator is no part of a cell."""
    lines = _first_rows(sample, separator, skip_spaces=False)
    if not has_header:
        return _is_punctuation(lines, separator)
    header = lines[headers.header_index(lines)][1] if lines else []
    return len(header) > 1 and all(name.startswith(" ") for name in header[1:])


def _fit(sample: Sequence[str], separator: str) -> tuple[bool, float]:
    """How well a separator splits the sample: whether the header then names a text, and how many rows match it."""
    lines = _first_rows(sample, separator, skip_spaces=True)
    if not lines:
        return False, 0
    start = headers.header_index(lines)
    header, rows = lines[start][1], [cells for _, cells in lines[start + 1 :]]
    if separator == _NO_SEPARATOR:
        return names_text(header) and not any(re.search("[,;\t|]", cells[0]) for _, cells in lines[:start]), _BY_CHANCE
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
    for line in source.lines():
        tabs = line.count("\t")
        width = width or tabs
        if tabs != width and line.strip():
            return False
        if not is_bare and '"' in line:
            cells = line.rstrip("\r\n").split("\t")
            is_bare = any(cell.startswith('"') and not _QUOTED_CELL.fullmatch(cell) for cell in cells)
    return is_bare


def _numbered(path: Path, reader: Any) -> Iterator[headers.Line]:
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


def write(file: BinaryIO, path: Path, columns: Sequence[str], rows: Iterable[Json]) -> None:
    guarded = 0

    def cell(value: Any) -> str:
        """An apostrophe keeps a spreadsheet from running text that starts like a formula."""
        nonlocal guarded
        text = value if type(value) is str else as_text(value)
        if not _FORMULA.match(text):
            return text
        guarded += 1
        return f"'{text}"

    with streams.writing_text(file, path) as text:
        writer = csv.writer(text, delimiter=_usual(path.name))
        writer.writerow(map(cell, columns))
        writer.writerows([cell(row.get(column)) for column in columns] for row in rows)
    if guarded:
        _log.warning(
            "%s: an apostrophe was put in front of %s starting like a formula (=, +, - or @), so that no spreadsheet "
            "runs the text. ato takes it off on reading, but other programs do not. For exact text, "
            "write .jsonl, .parquet or .xlsx.",
            path,
            f"{guarded:,} cell{'s' * (guarded > 1)}",
        )
