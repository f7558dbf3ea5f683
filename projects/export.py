"""`ato export`: a row for each annotation."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from ato.analysis.annotations import COLUMNS, SPAN_COLUMNS, STUDY_COLUMNS, Annotation
from ato.corpus.scale import Kind
from ato.corpus.tables.names import added_names
from ato.corpus.writing import write_table
from ato.projects.annotations.history import History
from ato.projects.annotations.judging import Judged
from ato.projects.annotations.sources import Source

FINAL_COLUMNS = ("final_label", "final_source", "final_confidence", "disputed")
LONGEST_KEY = 100
"""Without the text, a column with longer values is left out too: it may be a document, and cannot be an id."""

log = logging.getLogger(__name__)


def export(source: Source, output: Path, n_topics: int | None = None, seed: int = 0, with_text: bool = True) -> int:
    """Write the rows and count them."""
    with closing(History(source, n_topics, seed, with_columns=True)) as history:
        for sentence in history.untold:
            log.warning("%s", sentence)
        left_out = (*(() if history.is_study else STUDY_COLUMNS), *(() if with_text else ("text",)))
        if all(control.scale.kind is not Kind.SPANS for control in history.questions.controls.values()):
            left_out += SPAN_COLUMNS
        plain = [name for name in COLUMNS if name not in left_out]
        each = {f"label_{name}": name for name in history.controls} if len(history.controls) > 1 else {}
        judged = Judged(history) if history.is_checked else None
        controls = [name for name in history.controls if judged and name in judged.consensus]
        final = [column + f"_{name}" * (name != controls[0]) for name in controls for column in FINAL_COLUMNS]
        shown = {text.key for text in source.config.texts}
        kept = [
            name for name, size in history.columns.items() if with_text or (size <= LONGEST_KEY and name not in shown)
        ]
        own = added_names(kept, {*COLUMNS, *each, *final}, "data_")
        rows = (
            {name: getattr(row, name) for name in plain}
            | {column: row.answers.get(name) for column, name in each.items()}
            | dict(zip(final, _final(row, judged, controls) if judged else (), strict=True))
            | {column: row.columns.get(name) for name, column in own.items()}
            for row in history
        )
        after_label = plain.index("label") + 1
        return write_table(output, [*plain[:after_label], *each, *plain[after_label:], *final, *own.values()], rows)


def _final(row: Annotation, judged: Judged, controls: Sequence[str]) -> Iterator[object]:
    for name in controls:
        if (verdict := judged.verdict(row, name)) is None:
            yield from [None] * len(FINAL_COLUMNS)
        else:
            confidence = verdict.confidence and round(verdict.confidence, 3)
            yield from (
                judged.controls[name].cell(verdict.label),
                verdict.source.value,
                confidence,
                verdict.is_disputed,
            )
