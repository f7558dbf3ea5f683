"""Spans that a table holds already, as results for a `Labels` control."""

from collections import defaultdict
from collections.abc import Sequence

from ato.corpus.errors import AtoError
from ato.corpus.labels import read_labels
from ato.corpus.scale import Kind, Label
from ato.corpus.spans import Span
from ato.corpus.spellings.column import Column
from ato.corpus.spellings.span_cells import PLAIN, placed
from ato.corpus.tables.names import quoted
from ato.corpus.tables.table import Table
from ato.runtime.json_types import Json
from ato.studio.config import LabelConfig
from ato.studio.controls.control import Control
from ato.studio.controls.labels import Labels
from ato.studio.spans import Layout, result_for


def read_marked(
    cells: Column, control: Control, unlabelled: Sequence[str]
) -> tuple[dict[int, Label], dict[str, list[int]]]:
    """Each row's label; and for each name that the control lacks, its rows."""
    labels, unknown = {}, defaultdict(list)
    for row, spans in enumerate(read_labels(cells.table, cells.name, Kind.SPANS, unlabelled=unlabelled).values):
        if isinstance(spans, tuple):
            strangers = {span.label for span in spans if control.naming.from_cell(span.label) is None}
            for name in strangers:
                unknown[name].append(row)
            known = PLAIN.write(span for span in spans if span.label not in strangers)
            if (label := control.from_cell(known)) is not None:
                labels[row] = label
    return labels, unknown


def span_results(
    table: Table, column: str, labels: dict[int, Label], control: Labels, config: LabelConfig, tasks: Sequence[Json]
) -> dict[int, list[Json]]:
    """A file's offsets count in the one text that the control marks."""
    if any(field.tag != "text" for field in config.texts if field.key == control.key):
        raise AtoError(
            f"The spans in {quoted(column)} count characters of plain text, and {quoted(control.name)} marks HTML "
            "or a dialogue. Show the text with a Text tag, or import Label Studio's own JSON."
        )
    pieces = [next(iter(Layout.of(config, control, task).pieces), None) for task in tasks]
    texts = [piece.text if piece else "" for piece in pieces]
    results = {}
    for row, spans in enumerate(placed(table, column, [*map(labels.get, range(len(tasks)))], texts)):
        if spans is not None:
            start = piece.start if (piece := pieces[row]) else 0
            moved = tuple(Span(start + span.start, start + span.end, span.label) for span in spans)
            results[row] = result_for(config, control, moved, tasks[row])
    return results
