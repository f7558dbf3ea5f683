"""A table that `ato finish` wrote, in which a model gave some of the labels."""

import logging
import re

from ato.corpus.consensus.ballots import Source
from ato.corpus.tables.names import quoted
from ato.corpus.tables.table import Table

log = logging.getLogger(__name__)


def source_column(table: Table, label: str) -> str | None:
    """The column that says who gave each label, if the table is such a one."""
    names = {re.sub("^(ato_)+", "", name): name for name in table.columns}
    stem = re.sub("^(ato_)+", "", label).removesuffix("label")
    if not label.endswith("label") or not {f"{stem}source", f"{stem}confidence"} <= names.keys():
        return None
    source = names[f"{stem}source"]
    return source if set(Source) & set(map(str, table.values(source))) else None


def model_labelled_rows(table: Table, label: str) -> set[int]:
    """They must not pass for people's, so the caller leaves their labels out."""
    if (source := source_column(table, label)) is None:
        return set()
    if rows := {row for row, cell in enumerate(table.values(source)) if cell == Source.MODEL}:
        log.warning(
            "%s says that a model gave %s of the labels, so those rows count as unlabelled. Where a person has "
            "checked one, change its source to person.",
            *(quoted(source), f"{len(rows):,}"),
        )
    return rows
