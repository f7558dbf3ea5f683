"""A .txt file: one document a line, unless its content shows it to be a table."""

import logging
import re

from ato.corpus.formats import conll, delimited, grid, records, streams
from ato.corpus.tables.table import Table

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+) ?")

_log = logging.getLogger(__name__)


def read(source: streams.Input) -> Table:
    sample = delimited.first_lines(source)
    has_labels = any(map(_FASTTEXT_LABEL.search, sample))
    is_other = records.is_json(sample) or conll.is_conll(source, sample)
    if is_other or (not has_labels and delimited.is_table(source, sample)):
        return delimited.read(source)
    texts = {number: text for number, line in enumerate(source.lines(), 1) if (text := line.strip())}
    texts = {number: text for number, text in texts.items() if not grid.FENCE.fullmatch(text)}
    if not texts:
        return Table(source.path, [], [])
    table = Table(source.path, ["text"], [{"text": text} for text in texts.values()], list(texts), "line", "nowhere")
    if has_labels:
        _take_labels_out(table)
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
