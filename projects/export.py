"""`ato export`: a row for each annotation."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from ato.analysis.annotations import COLUMNS, SPAN_COLUMNS, STUDY_COLUMNS
from ato.corpus.scale import Kind
from ato.corpus.writing import write_table
from ato.projects.annotations.history import History
from ato.projects.annotations.sources import Source

LONGEST_KEY = 100
"""Without the text, a column with longer values is left out too: it may be a document, and cannot be an id."""


def export(source: Source, output: Path, n_topics: int | None = None, seed: int = 0, with_text: bool = True) -> int:
    """Write the rows and count them."""
    with closing(History(source, n_topics, seed, with_columns=True)) as history:
        left_out = (*(() if history.is_study else STUDY_COLUMNS), *(() if with_text else ("text",)))
        if all(control.scale.kind is not Kind.SPANS for control in history.questions.controls.values()):
            left_out += SPAN_COLUMNS
        plain = [name for name in COLUMNS if name not in left_out]
        each = {f"label_{name}": name for name in history.controls} if len(history.controls) > 1 else {}
        shown = {text.key for text in source.config.texts}
        kept = [
            name for name, size in history.columns.items() if with_text or (size <= LONGEST_KEY and name not in shown)
        ]
        own = _unused_names(kept, taken={*COLUMNS, *each})
        rows = (
            {name: getattr(row, name) for name in plain}
            | {column: row.answers.get(name) for column, name in each.items()}
            | {column: row.columns.get(name) for column, name in own.items()}
            for row in history
        )
        after_label = plain.index("label") + 1
        return write_table(output, [*plain[:after_label], *each, *plain[after_label:], *own], rows)


def _unused_names(names: Sequence[str], taken: set[str]) -> dict[str, str]:
    """The owner's columns by their names in the export, where `data_` goes before one that ato uses itself."""
    columns: dict[str, str] = {}
    for name in names:
        column = name
        while column in taken or column in columns or (column != name and column in names):
            column = f"data_{column}"
        columns[column] = name
    return columns
