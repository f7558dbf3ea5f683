"""Any supported file or folder as a table."""

import logging
from pathlib import Path
from types import ModuleType

from ato.corpus.errors import AtoError
from ato.corpus.formats import archive, folder
from ato.corpus.formats.endings import reader_of
from ato.corpus.formats.streams import Input
from ato.corpus.tables.names import printable
from ato.corpus.tables.table import Table
from ato.corpus.tables.values import is_sendable, mended
from ato.runtime import progress

_log = logging.getLogger(__name__)


def open_input(path: Path | str, encoding: str | None = None, header: bool = True) -> tuple[Input, ModuleType]:
    """What there is to read at a path, and the module of its format."""
    path = Path(path)
    if not path.exists():
        raise AtoError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        return Input(path, encoding), folder
    source = Input(path, encoding, header, archive.find_table(path) if path.suffix.lower() == ".zip" else None)
    return source, reader_of(path, source.name)


def read_table(path: Path | str, *, encoding: str | None = None, header: bool = True) -> Table:
    """Read at least one row. Every value is fit to send to Label Studio as JSON.

    Args:
        encoding: That of a text file which is not UTF-8 and has no byte-order mark, such as "cp1252".
        header: False if the first row is data. The columns are then "column 1", "column 2" and so on.
    """
    return read_input(*open_input(path, encoding, header))


def read_input(source: Input, reader: ModuleType) -> Table:
    with progress.step(f"Reading {printable(source.path.name)}"):
        table: Table = reader.read(source)
        _mend(table)
    if not table.rows:
        fault = "has a header but no rows" if table.columns else "is empty"
        raise AtoError(f"{source.path} {fault}. Give a file with one row for each document.")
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
