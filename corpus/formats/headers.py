"""Which of a spreadsheet's first rows name its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any

from ato.corpus.errors import AtoError
from ato.corpus.spellings import numerals
from ato.corpus.tables.names import folded, names_text, quoted
from ato.corpus.tables.values import BLANKS, as_text
from ato.runtime import limits

Line = tuple[int, list[Any]]
"""The number by which the user finds a row, and its cells."""

_TITLE_ROWS = 20
_QUALTRICS_IDS = re.compile(r"""\{["']ImportId["']""")
_SURVEYMONKEY_KINDS = ("Response", "Open-Ended Response")
FIGURE = re.compile(r"\W{0,2}\d")
_LONGEST_BLANK = len("unknown")  # What people type among figures where they have none.
_LONGEST_UNIT = 12
_FEWEST_VALUES = 5


def is_filled(cell: Any) -> bool:
    return bool(cell) and not cell.isspace() if isinstance(cell, str) else cell is not None


def find_header(lines: Sequence[Line]) -> tuple[range, list[Any]]:
    """Which of the first filled rows make up the header, and its cells. Survey tools write two or three such rows."""
    start = header_index(lines)
    for index, (_, cells) in enumerate(lines[1 : start + 3], 1):
        if any(isinstance(cell, str) and _QUALTRICS_IDS.match(cell) for cell in cells):
            start = min(start, index - 1)
            return range(start, index + 1), lines[start][1]
        if index <= start + 1 and not is_filled(cells[0]) and any(cell in _SURVEYMONKEY_KINDS for cell in cells):
            return range(index - 1, index + 1), _with_options(lines[index - 1][1], cells)
    header, *rows = (cells for _, cells in lines[start:])
    if len(rows) < 2:
        return range(start, start + 1), header
    has_second = _is_rule(rows[0]) or _gives_units(rows[0], rows[1:]) or _words_the_questions(header, rows[0], rows[1:])
    return range(start, start + 1 + has_second), header


def _is_rule(row: Sequence[Any]) -> bool:
    """The dashes that Markdown and database clients draw under a header."""
    cells = [as_text(cell).strip(" :") for cell in row if is_filled(cell)]
    return len(cells) > 1 and all(re.fullmatch("-{2,}", cell) for cell in cells)


def _gives_units(row: Sequence[Any], below: Sequence[Sequence[Any]]) -> bool:
    """Units such as "kg" above figures, and above the other columns no more than a dash or a word in brackets."""
    above_figures = []
    for place, cell in ((place, as_text(cell).strip()) for place, cell in enumerate(row) if is_filled(cell)):
        values = [value for value in _column(below, place) if value.casefold() not in BLANKS]
        above_figures.append(bool(values) and all(map(FIGURE.match, values)))
        is_unit = not FIGURE.match(cell) and len(cell) <= _LONGEST_UNIT and cell.casefold() not in BLANKS
        if not (cell == "-" or re.fullmatch(r"[(\[].{1,20}[)\]]", cell) or (is_unit and above_figures[-1])):
            return False
        if cell in values:
            return False
    return any(above_figures)


def _column(rows: Sequence[Sequence[Any]], place: int) -> list[str]:
    return [as_text(cells[place]) for cells in rows if place < len(cells) and is_filled(cells[place])]


def _with_options(questions: Sequence[Any], options: Sequence[Any]) -> list[Any]:
    """SurveyMonkey writes a question once, over the first of its columns, and the options in the row below."""
    names, question = [], ""
    for cell, option in zip_longest(questions, options):
        question = as_text(cell).strip() or question
        is_option = is_filled(option) and option not in _SURVEYMONKEY_KINDS
        names.append(f"{question} - {option}" if is_option else cell)
    return names


def _words_the_questions(header: Sequence[Any], row: Sequence[Any], below: Sequence[Sequence[Any]]) -> bool:
    """Whether the row under the header describes the columns: it fits none that has a pattern, and breaks two."""
    sure, likely = 0, 0
    for place, (name, cell) in enumerate(zip(map(as_text, header), map(as_text, row), strict=False)):
        values = _column(below, place)
        if not is_filled(cell) or not values:
            continue
        is_figures = all(map(FIGURE.match, values))
        if cell in values or (is_figures and FIGURE.match(cell)):
            return False
        is_answer = is_figures or 2 * len(set(values)) <= len(values)
        if is_answer and re.fullmatch(r"Q\d[\w.]*", name) and re.fullmatch(r"\S+( \S+){2,}\?", cell):
            sure += 2
        elif folded(cell) == folded(name) or (
            is_figures and len(values) >= _FEWEST_VALUES and len(cell) > _LONGEST_BLANK
        ):
            sure += 1
        elif 2 * len(set(values)) <= len(values) and len(cell.split()) > 1 + max(len(one.split()) for one in values):
            likely += 1
    return sure > 0 and sure + likely > 1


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


def column_names(header: Sequence[Any], where: str) -> list[str]:
    if len(header) > limits.COLUMNS:
        raise AtoError(f"{where} has more than {limits.COLUMNS:,} columns. Remove those that you do not need.")
    columns = [as_text(cell).strip() or f"column {place}" for place, cell in enumerate(header, 1)]
    for column, count in Counter(columns).items():
        if count > 1:
            raise AtoError(
                f"{where}: {count} columns are named {quoted(column)}. "
                "Give each its own name or, if this row is no header, add --no-header."
            )
    return columns
