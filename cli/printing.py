"""Results go to standard output, messages to standard error."""

import json
import logging
from collections.abc import Iterable, Sequence

import typer

from ato.corpus.tables.names import printable


class LogFormatter(logging.Formatter):
    """A log line quotes users' text too. A traceback below it keeps its lines."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


def result(data: object, lines: Iterable[str], as_json: bool) -> None:
    """Print `data` for a program or `lines` for a person."""
    typer.echo(json.dumps(data, allow_nan=False) if as_json else "\n".join(map(printable, lines)))


def message(text: str) -> None:
    typer.echo(printable(text), err=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Lines with aligned columns."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells]
