"""Any supported file or folder as a table."""

import logging
from pathlib import Path

from ato.corpus.errors import AtoError
from ato.corpus.formats import delimited, folder
from ato.corpus.formats.endings import format_of
from ato.corpus.formats.streams import Input
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import is_sendable, mended
from ato.runtime import progress

_log = logging.getLogger(__name__)


def read_table(path: Path | str, *, encoding: str | None = None, header: bool = True) -> Table:
    """Read at least one row. Every value is fit to send to Label Studio as JSON."""
    path = Path(path)
    if not path.exists():
        raise AtoError(f"{path} does not exist. Check the path.")
    # Excel saves its tab-separated and Unicode formats as .txt.
    reader = folder if path.is_dir() else delimited if path.suffix.lower() == ".txt" else format_of(path)
    with progress.step(f"Reading {path.name}"):
        table: Table = reader.read(Input(path, encoding, header))
        _mend(table)
    if not table.rows:
        fault = "has a header but no rows" if table.columns else "is empty"
        raise AtoError(f"{path} {fault}. Give a file with one row for each document.")
    return table


def _mend(table: Table) -> None:
    broken = []
    for index, row in enumerate(table.rows):
        try:
            if not is_sendable(row):
                table.rows[index] = mended(row)
                broken.append(index)
        except AtoError as error:
            raise AtoError(f"{table.where(index)} {error}") from error
    if broken:
        table.columns = mended(table.columns)
        _log.warning("%s: a lone surrogate or NUL character is replaced by U+FFFD.", table.where(*broken))
