"""A .txt file: one document a line, unless its content shows it to be a table."""

import logging
import re
from array import array

from ato.corpus.formats import conll, delimited, records, streams
from ato.corpus.tables.table import Table

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+) ?")

_log = logging.getLogger(__name__)


def read(source: streams.Input) -> Table:
    sample = delimited.first_lines(source)
    if records.is_json(sample):
        return records.read(source)
    if conll.is_conll(source, sample):
        return conll.read(source)
    has_labels = any(map(_FASTTEXT_LABEL.search, sample))
    if not has_labels and delimited.is_table(source, sample):
        return delimited.read(source)
    numbers = array("q")
    table = Table(source.path, ["text"], [], numbers, "line", "nowhere")
    with source.text() as file:
        for number, line in enumerate(streams.lines(file, source.path), 1):
            if not line.isspace():
                table.rows.append({"text": line.strip()})
                numbers.append(number)
    if has_labels:
        _take_labels_out(table)
    if not table.rows:
        return Table(source.path, [], [])
    layout = ', with fastText\'s labels in the column "label"' if has_labels else ""
    _log.info("%s is read as one document a line%s.", source.path, layout)
    return table


def _take_labels_out(table: Table) -> None:
    labels = [_FASTTEXT_LABEL.findall(row["text"]) for row in table.rows]
    is_multi = any(len(names) > 1 for names in labels)
    table.columns.append("label")
    for row, names in zip(table.rows, labels, strict=True):
        row["text"] = _FASTTEXT_LABEL.sub("", row["text"]).strip()
        row["label"] = None if not names else names if is_multi else names[0]
