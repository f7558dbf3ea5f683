"""Results go to standard output, messages to standard error."""

import json
import unicodedata
from collections.abc import Iterable, Sequence

import typer


def result(data: object, lines: Iterable[str], as_json: bool) -> None:
    """Print `data` for a program or `lines` for a person."""
    typer.echo(json.dumps(data, allow_nan=False) if as_json else "\n".join(map(_printable, lines)))


def message(text: str) -> None:
    typer.echo(_printable(text), err=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """Lines with aligned columns."""
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells]


def _printable(line: str) -> str:
    """Users' text must not move the cursor or break the line."""
    return "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in line)
