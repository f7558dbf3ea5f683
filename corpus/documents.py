"""The documents of a table: which column is the text."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ato.corpus.errors import AtoError
from ato.corpus.tables.first_row import WORD, first_row_is, reads_as_a_document
from ato.corpus.tables.names import SURE_TEXT_NAMES, TEXT_NAMES, folded, listed, quoted
from ato.corpus.tables.nested import UNDEFINED
from ato.corpus.tables.reading import read_table
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import as_text, is_url

_SAMPLE_ROWS = 1000
_MOST_CHECKED = 500
_CLEAR_LEAD = 2.5

_log = logging.getLogger(__name__)


@dataclass
class Documents:
    """One text for each row of `table`. The column names may be dotted: read them with `table.values`.

    Attributes:
        texts: What a model reads, in which a bare URL counts as empty.
        shown: What an annotator reads.
    """

    table: Table
    text_column: str
    texts: list[str]
    shown: list[str]

    def __repr__(self) -> str:
        return f"<Documents: {len(self.texts):,} texts from the column {self.text_column!r} of {self.table.path}>"


def read_documents(
    path: Path | str, text: str | None = None, *, encoding: str | None = None, header: bool = True
) -> Documents:
    """Read a file and find its texts. Empty ones are reported and kept.

    Args:
        text: The name of their column, if it is not found by itself.
        encoding: That of a text file which is not UTF-8 and has no byte-order mark, such as "cp1252".
        header: False if the first row is data. The columns are then "column 1", "column 2" and so on.
    """
    return documents_of(read_table(path, encoding=encoding, header=header), text, header)


def documents_of(table: Table, text: str | None = None, header: bool = True) -> Documents:
    """The same for a table that has been read."""
    if text is not None and header and _names_the_first_line(text, table):
        if reads_as_a_document(text, table):
            text = None
        else:
            rows = [{text: row["text"]} for row in table.rows[1:]]
            table = Table(table.path, [text], rows, table.numbers[1:], table.unit)
            _log.info("%s: as --text says, the first line is a header.", table.path)
    column = _text_column(table) if text is None else _named_column(table, text)
    values = table.values(column)
    # A project whose label config came after some of its tasks has the text under two keys.
    for spare in (field for field in table.fields if _leaf(field) == UNDEFINED):
        values = [other if value is None else value for value, other in zip(values, table.values(spare), strict=True)]
    texts = [value if type(value) is str else _text(value, table, index) for index, value in enumerate(values)]
    empty = [index for index, text in enumerate(texts) if not text or text.isspace()]
    links = [index for index, text in enumerate(texts) if is_url(text)]
    if len(empty) == len(texts):
        raise AtoError(f"The column {quoted(column)} of {table.path} is empty. {_which_column(table)}")
    if 2 * len(links) > len(texts) - len(empty):
        raise AtoError(
            f"The column {quoted(column)} of {table.path} holds URLs, which ato does not fetch. "
            f"Use a column with the texts themselves. {_which_column(table)}"
        )
    if empty:
        _log.warning("%s: the text is empty. Such rows are kept.", table.where(*empty))
    if links:
        _log.warning("%s: the text is only a URL. Such rows are kept, and count as empty.", table.where(*links))
    modelled = ["" if is_url(text) else text for text in texts] if links else texts
    return Documents(table, column, modelled, texts)


def _leaf(field: str) -> str:
    return folded(field.rpartition(".")[2])


def _names_the_first_line(text: str, table: Table) -> bool:
    is_lines = table.names_from == "nowhere" and table.columns == ["text"] and len(table.rows) > 1
    return is_lines and folded(text) == folded(table.rows[0]["text"]) and not table.matches(text)


def _named_column(table: Table, name: str) -> str:
    if not table.matches(name):
        raise AtoError(f"{table.path} has no column {quoted(name)}. {_which_column(table)}")
    column = table.find(name, "--text")
    _check_header(table, column, is_chosen=True)
    return column


def _check_header(table: Table, column: str, is_chosen: bool) -> None:
    """No document is taken for the header without a word. A column that the user has chosen is taken on trust."""
    verdict = first_row_is(_sample(table), column)
    if verdict == "document" and not is_chosen:
        raise AtoError(
            f"{table.path} seems to have no header: it starts with {quoted(column)}. "
            "Add --no-header or, if that is the column's name, give it to --text."
        )
    if verdict == ("document" if is_chosen else "either"):
        _log.warning(
            "%s: the first row, with %s, is taken as the header. If it is a document, add --no-header.",
            table.path,
            quoted(column),
        )


def _which_column(table: Table) -> str:
    """Advice that works: only the columns that would be accepted."""
    usable = [field for field in table.fields[:_MOST_CHECKED] if _holds_texts(table.values(field))]
    if usable:
        return f"Give --text one of: {listed(usable)}."
    return f"Its columns are {listed(table.fields)}. Add one that holds each document as plain text."


def _holds_texts(values: Sequence[Any]) -> bool:
    filled = [value for value in values if as_text(value).strip() and value != []]
    has_words = any(WORD.search(as_text(value), 0, 2000) for value in filled)
    return has_words and all(map(_is_flat, filled)) and 2 * sum(map(is_url, filled)) <= len(filled)


def _is_flat(value: Any) -> bool:
    return all(isinstance(item, str) for item in value) if isinstance(value, list) else not isinstance(value, dict)


def _text(value: Any, table: Table, index: int) -> str:
    if not _is_flat(value):
        raise AtoError(f"{table.where(index)} has a list or an object in place of the text. {_which_column(table)}")
    return "\n".join(value) if isinstance(value, list) else as_text(value)


def _text_column(table: Table) -> str:
    """The column named `text`, or else the wordiest."""
    fields = table.fields
    if all(isinstance(row.get("data"), dict) for row in table.rows):
        fields = [field for field in fields if field.startswith("data.") or field in SURE_TEXT_NAMES]
    sure = sorted((field for field in fields if _leaf(field) in SURE_TEXT_NAMES), key=lambda field: field.count("."))
    rivals = [field for field in sure if field.count(".") == sure[0].count(".") and _leaf(field) != UNDEFINED]
    if sure and len(rivals) < 2:
        _check_header(table, column := (rivals or sure)[0], is_chosen=False)
        return column
    return _wordiest(table, fields)


def _wordiest(table: Table, fields: Sequence[str]) -> str:
    """Of the columns with nearly the most words, the only one, or the only one with a name that texts often have."""
    sample = _sample(table)
    sampled = set(sample.fields)
    words = {field: _mean_words(sample.values(field)) for field in fields if field in sampled}
    ranked = sorted(words, key=words.__getitem__, reverse=True)
    if not ranked or not words[ranked[0]]:
        links = [field for field in words if any(map(is_url, sample.values(field)))]
        note = f" ({listed(links)} holds URLs, which ato does not fetch)" if links else ""
        raise AtoError(f"{table.path} has no column of text{note}. {_which_column(table)}")
    leaders = [field for field in ranked if words[field] * _CLEAR_LEAD > words[ranked[0]]]
    named = [field for field in leaders if _leaf(field) in TEXT_NAMES]
    if len(named or leaders) > 1:
        maybe = any(first_row_is(sample, field) == "document" for field in leaders)
        raise AtoError(
            f"{table.path} has several columns that could be the text. Give --text one of: {listed(leaders)}."
            + " If those are documents and not names, add --no-header." * maybe
        )
    column = (named or leaders)[0]
    _check_header(table, column, is_chosen=False)
    if not named and words[column] < 2 and len(fields) > 1:
        raise AtoError(f"{table.path} has no column of running text. {_which_column(table)}")
    _log.info("The text is taken from the column %s; --text names another.", quoted(column))
    return column


def _sample(table: Table) -> Table:
    return replace(table, rows=table.rows[:: len(table.rows) // _SAMPLE_ROWS + 1], numbers=())


def _mean_words(values: Sequence[Any]) -> float:
    """Words for each row. A value counts once, so that a long class name is not taken for prose."""
    texts = {value for value in values if isinstance(value, str) and not is_url(value)}
    return sum(len(WORD.findall(text, 0, 2000)) for text in texts) / len(values)
