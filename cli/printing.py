"""Results go to standard output, messages to standard error."""

import json
import logging
from collections.abc import Iterable, Sequence

import typer

from ato.corpus.tables.names import printable
from ato.runtime.json_types import Json


class LogFormatter(logging.Formatter):
    """A log line quotes users' text too. A traceback below it keeps its lines."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


def result(data: object, lines: Iterable[str], as_json: bool) -> None:
    """Print `data` for a program or `lines` for a person."""
    typer.echo(json.dumps(data, allow_nan=False) if as_json else "\n".join(map(printable, lines)))


def message(text: str) -> None:
    typer.echo(printable(text), err=True)


def by_label(scores: Json | None) -> list[str]:
    """A table of the spans' held-out scores, from `Quality.by_label`."""
    if not scores:
        return []

    def cell(own: Json, name: str, spans: int) -> str:
        return "{:.2f} ({:.2f} to {:.2f})".format(own[name], *own["intervals"][name]) if spans else "-"

    rows = (
        [
            label,
            own["marked"],
            own["predicted"],
            cell(own, "precision", own["predicted"]),
            cell(own, "recall", own["marked"]),
        ]
        for label, own in scores.items()
    )
    return ["", *table(["label", "marked", "predicted", "precision (95%)", "recall (95%)"], rows), ""]


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Lines with aligned columns."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells]
