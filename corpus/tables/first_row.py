"""Whether the row that was taken as a table's header is really its first document."""

import re
from collections import Counter
from typing import Literal

from ato.corpus.formats.headers import FIGURE
from ato.corpus.tables.names import names_text
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import BLANKS, as_text

# Chinese, Japanese and Thai put no spaces between words, which are about two letters long.
WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|(?<!\S)[^\w\s]?[^\W\d_]{2,}")


def first_row_is(table: Table, text_column: str) -> Literal["header", "document", "either"]:
    """A short text looks like a name, so the other columns are asked too."""
    if table.names_from != "first row":
        return "header"
    columns = {name: _filled(table, name) for name in table.columns if not re.fullmatch(r"column \d+", name)}
    if _are_numbered(list(columns)):
        return "header"
    has_value = any(_is_like(name, values) for name, values in columns.items())
    has_name = names_text([text_column]) or any(_names_figures(name, values) for name, values in columns.items())
    if has_name:
        return "either" if has_value else "header"
    return "document" if has_value or reads_as_a_document(text_column, table) else "either"


def reads_as_a_document(name: str, table: Table) -> bool:
    """A survey's question is a fair name for a column, unless the cells below are questions too."""
    if name.endswith(("?", ":", "？")):
        values = _filled(table, name if name in table.columns else table.columns[0])
        return 2 * sum(value.endswith(name[-1]) for value in values) > len(values)
    words = len(WORD.findall(name))
    return words >= (5 if len(table.columns) > 1 else 4) or (words >= 2 and name.endswith((".", "!", "。")))


def _filled(table: Table, column: str) -> list[str]:
    return [text for value in table.values(column) if (text := as_text(value).strip()).casefold() not in BLANKS]


def _are_numbered(names: list[str]) -> bool:
    """As pandas names the columns of a table that had no header."""
    return bool(names) and names == list(map(str, range(len(names))))


def _is_like(name: str, values: list[str]) -> bool:
    """One of the values, or an id, a number or a date of their pattern."""
    patterns = Counter(_pattern(value) for value in values if len(value) < 100)
    return name in values or (_pattern(name) != name and 5 * patterns[_pattern(name)] > len(values))


def _pattern(text: str) -> str:
    return re.sub(r"-?\d+([.,]\d+)?", "\0", text)


def _names_figures(name: str, values: list[str]) -> bool:
    is_word = name.casefold() not in BLANKS and not FIGURE.match(name)
    return is_word and sum(bool(FIGURE.match(value)) for value in values) > 0.9 * len(values)
