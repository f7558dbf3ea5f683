"""`ato export`: a row for each annotation."""

from contextlib import closing
from pathlib import Path

from ato.analysis.annotations import COLUMNS, STUDY_COLUMNS
from ato.corpus.writing import write_table
from ato.projects.annotations.history import History
from ato.projects.annotations.sources import Source


def export(source: Source, output: Path, n_topics: int | None = None, seed: int = 0, with_text: bool = True) -> int:
    """Write the rows and count them."""
    with closing(History(source, n_topics, seed)) as history:
        left_out = (*(() if history.is_study else STUDY_COLUMNS), *(() if with_text else ("text",)))
        plain = [name for name in COLUMNS if name not in left_out]
        each = {f"label_{name}": name for name in history.controls} if len(history.controls) > 1 else {}
        rows = (
            {name: getattr(row, name) for name in plain} | {column: row.answers.get(each[column]) for column in each}
            for row in history
        )
        after_label = plain.index("label") + 1
        return write_table(output, [*plain[:after_label], *each, *plain[after_label:]], rows)
